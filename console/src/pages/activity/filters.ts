// What the activity page shows, which is kept in its address.
import type { Code, Kind, LoggedOutcome } from "../../api/types";
import { link } from "../../state/route";
import { sentence } from "../../text/format";

export const OUTCOMES: LoggedOutcome[] = ["allowed", "denied", "pending", "would_deny", "would_ask"];
export const KINDS: Record<Kind, string> = {
  tool: "Tool calls",
  resource: "Resources",
  prompt: "Prompts",
  auth: "401s and 403s",
  other: "Other methods",
};
export const CODES: Code[] = [
  "hidden",
  "not_listed",
  "denied",
  "condition_failed",
  "limit_exceeded",
  "approval_pending",
  "approval_denied",
  "definition_changed",
  "paused",
  "state_unavailable",
  "unauthenticated",
  "forbidden",
];

export function nameOfCode(code: Code) {
  if (code === "unauthenticated") return "401 Not authenticated";
  return code === "forbidden" ? "403 Forbidden" : sentence(code);
}

export function readFilters(query: URLSearchParams) {
  const text = (name: string) => query.get(name) ?? undefined;
  return {
    since: text("since"),
    until: text("until"),
    server: text("server"),
    caller: text("caller"),
    tool: text("tool"),
    kind: (Object.keys(KINDS) as Kind[]).find((each) => each === text("kind")),
    outcome: OUTCOMES.find((each) => each === text("outcome")),
    code: CODES.find((each) => each === text("code")),
    before: text("before"),
  };
}

export type Filters = ReturnType<typeof readFilters>;

/** A change of filter starts again from the newest page. */
export const linkWith = (filters: Filters, change: Partial<Record<keyof Filters, string>>) =>
  link("activity", undefined, { ...filters, before: undefined, ...change });
