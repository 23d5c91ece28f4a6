import type { Effect } from "../../api/types";

/** What else the policy does to a tool's calls. Whether one gets through is for the forecast to say. */
export const TRAITS: Partial<Record<Effect, string>> = {
  asks: "Has an approval rule",
  conditions: "Has conditions",
  limited: "Limited",
  roles: "Some roles only",
  redacted: "Redacted",
  marks: "Marks the caller",
};
