import type { Effect } from "../../api/types";
import type { Tone } from "../../ui/Badge";

/** How each thing that a policy can do to a tool is shown. */
export const EFFECTS: Record<Effect, { tone: Tone; word: string }> = {
  allowed: { tone: "good", word: "Allowed" },
  asks: { tone: "warn", word: "Asks approval" },
  conditions: { tone: "info", word: "Has conditions" },
  limited: { tone: "info", word: "Limited" },
  roles: { tone: "info", word: "Some roles only" },
  redacted: { tone: "info", word: "Redacted" },
  marks: { tone: "info", word: "Marks the caller" },
  denied: { tone: "bad", word: "Denied" },
  hidden: { tone: "plain", word: "Hidden" },
  not_listed: { tone: "plain", word: "Not listed" },
};
