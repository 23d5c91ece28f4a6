import type { components } from "./schema";

type Schemas = components["schemas"];

export type Activity = Schemas["Activity"];
export type Approval = Schemas["Approval"];
export type Category = Schemas["Category"];
export type Code = Schemas["Code"];
export type Counter = Schemas["Limits"]["counters"][number];
export type Decision = Schemas["Decision"];
export type Diagnostic = Schemas["Diagnostic"];
export type Effect = Schemas["Treatment"]["effects"][number];
export type Explanation = Schemas["Explanation"];
export type Grant = Schemas["Grant"];
export type Level = Schemas["User"]["level"];
export type Mark = Schemas["Limits"]["marks"][number];
export type Outcome = Schemas["Outcome"];
export type Overview = Schemas["Overview"];
export type PolicyFile = Schemas["PolicyFile"];
export type Problem = Schemas["Problem"];
export type Replay = Schemas["Replay"];
export type ScanRecord = NonNullable<Schemas["Tools"]["record"]>;
export type Server = Schemas["Server"];
export type Severity = Schemas["Severity"];
export type Step = Schemas["Step"];
export type Tool = Schemas["Tools"]["tools"][number];
export type User = Schemas["User"];
export type Verdict = Schemas["Verdict"];
export type WholeApproval = Schemas["WholeApproval"];
