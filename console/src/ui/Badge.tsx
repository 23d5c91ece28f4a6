import type { ComponentChildren } from "preact";
import type { Category, Outcome, Severity } from "../api/types";
import { sentence } from "../text/format";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export const SEVERITY_TONES: Record<Severity, Tone> = {
  Low: "plain",
  Medium: "info",
  High: "warn",
  Critical: "bad",
};
const OUTCOME_TONES: Record<Outcome, Tone> = { allowed: "good", denied: "bad", pending: "warn" };

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function OutcomeBadge({ outcome, shadow = false }: { outcome: Outcome; shadow?: boolean }) {
  if (shadow && outcome !== "allowed")
    return <Badge tone="info">Would {outcome === "denied" ? "deny" : "ask"}</Badge>;
  return <Badge tone={OUTCOME_TONES[outcome]}>{sentence(outcome)}</Badge>;
}

export function RiskBadge({ category, severity }: { category: Category; severity: Severity }) {
  return (
    <span class={`badge risk ${SEVERITY_TONES[severity]}`}>
      {category} · {severity}
    </span>
  );
}
