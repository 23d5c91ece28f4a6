// What the activity page shows, which is kept in its address.
import type { Code, Outcome } from "../../api/types";
import { link } from "../../state/route";

export const OUTCOMES: Outcome[] = ["allowed", "denied", "pending"];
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
];

export function readFilters(query: URLSearchParams) {
  const text = (name: string) => query.get(name) ?? undefined;
  return {
    since: text("since"),
    until: text("until"),
    server: text("server"),
    caller: text("caller"),
    tool: text("tool"),
    outcome: OUTCOMES.find((each) => each === text("outcome")),
    code: CODES.find((each) => each === text("code")),
    before: text("before"),
  };
}

export type Filters = ReturnType<typeof readFilters>;

/** A change of filter starts again from the newest page. */
export const linkWith = (filters: Filters, change: Partial<Record<keyof Filters, string>>) =>
  link("activity", undefined, { ...filters, before: undefined, ...change });
