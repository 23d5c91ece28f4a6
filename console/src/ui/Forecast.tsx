// What the running admission says that calls of a tool would get.
import type { Code, Forecast } from "../api/types";
import { Badge, OutcomeBadge, type Tone } from "./Badge";
import { RulePlace } from "./RulePlace";
import { Untrusted } from "./Untrusted";

const REFUSALS: Partial<Record<Code, [Tone, string]>> = {
  hidden: ["plain", "Hidden"],
  not_listed: ["plain", "Not listed"],
  limit_exceeded: ["bad", "Limit used up"],
  definition_changed: ["bad", "Definition changed"],
  paused: ["bad", "Paused"],
  approval_pending: ["warn", "Asks approval"],
};
const LIST = new Intl.ListFormat("en");

export function lookOf({ code, depends_on: facts }: Forecast): [Tone, string] {
  if (code !== null) return REFUSALS[code] ?? ["bad", "Denied"];
  return facts.length > 0 ? ["info", `Depends on the ${LIST.format(facts)}`] : ["good", "Allowed"];
}

export function ForecastBadges({ forecast }: { forecast: Forecast }) {
  const [tone, word] = lookOf(forecast);
  return (
    <>
      <Badge tone={tone}>{word}</Badge>{" "}
      {forecast.shadow && <OutcomeBadge shadow outcome={forecast.shadow.outcome} />}
    </>
  );
}

/** What the agent would be told, and by which rule. */
export function ForecastReason({ forecast }: { forecast: Forecast }) {
  const ruling = forecast.shadow ?? forecast;
  if (ruling.message === null) return null;
  return (
    <p>
      {forecast.shadow && "The call would run. Enforced, a rule in shadow mode would say: "}
      <Untrusted text={ruling.message} />{" "}
      <small class="muted">
        <RulePlace {...ruling} />
      </small>
    </p>
  );
}
