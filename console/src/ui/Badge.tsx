import type { ComponentChildren } from "preact";
import type { Category, LoggedOutcome, Outcome, Severity } from "../api/types";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export const SEVERITY_TONES: Record<Severity, Tone> = {
  Low: "plain",
  Medium: "info",
  High: "warn",
  Critical: "bad",
};
export const OUTCOME_LOOKS: Record<LoggedOutcome, [Tone, string]> = {
  allowed: ["good", "Allowed"],
  denied: ["bad", "Denied"],
  pending: ["warn", "Held for approval"],
  would_deny: ["info", "Would be denied"],
  would_ask: ["info", "Would be held"],
};

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function OutcomeBadge({ outcome, shadow = false }: { outcome: Outcome; shadow?: boolean }) {
  const inShadow = outcome === "denied" ? "would_deny" : "would_ask";
  const [tone, word] = OUTCOME_LOOKS[shadow && outcome !== "allowed" ? inShadow : outcome];
  return <Badge tone={tone}>{word}</Badge>;
}

export function RiskBadge({ category, severity }: { category: Category; severity: Severity }) {
  return (
    <span class={`badge risk ${SEVERITY_TONES[severity]}`}>
      {category} · {severity}
    </span>
  );
}
