import type { Decision, RequestState } from "../../api/types";
import { Badge, OutcomeBadge, type Tone } from "../../ui/Badge";

const STATES: Record<RequestState["state"], [Tone, string]> = {
  pending: ["warn", "Waiting"],
  approved: ["good", "Held, approved"],
  denied: ["bad", "Held, denied"],
  expired: ["plain", "Held, expired"],
  ended: ["plain", "No longer waiting"],
  unknown: ["plain", "Held for approval"],
};

/** A held call is shown by what has become of its request since. */
export function DecisionBadge({ record, request }: { record: Decision; request?: RequestState }) {
  if (!request) return <OutcomeBadge {...record} />;
  const [tone, word] = STATES[request.state];
  return <Badge tone={tone}>{word}</Badge>;
}
