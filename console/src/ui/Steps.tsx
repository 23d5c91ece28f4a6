import type { Step } from "../api/types";
import { sentence } from "../text/format";
import { Badge, type Tone } from "./Badge";
import { RulePlace } from "./RulePlace";
import { Untrusted } from "./Untrusted";

const TONES: Record<Step["effect"], Tone> = {
  passes: "good",
  skipped: "plain",
  refuses: "bad",
  asks: "warn",
};

/** Each rule that took part in a decision. */
export function Steps({ steps }: { steps: Step[] }) {
  if (steps.length === 0) return null;
  return (
    <ol class="steps" aria-label="Steps">
      {steps.map(({ effect, rule, why, ...where }, at) => (
        <li key={at}>
          <Badge tone={TONES[effect]}>{sentence(effect)}</Badge>
          <div>
            <strong>
              <Untrusted text={rule} />
            </strong>
            <p>
              <Untrusted text={why} />
            </p>
            <p class="muted">
              <RulePlace {...where} />
            </p>
          </div>
        </li>
      ))}
    </ol>
  );
}
