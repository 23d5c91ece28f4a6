import type { ComponentType } from "preact";
import { AccessPage } from "../pages/access/AccessPage";
import { ActivityPage } from "../pages/activity/ActivityPage";
import { ApprovalsPage } from "../pages/approvals/ApprovalsPage";
import { GrantsPage } from "../pages/grants/GrantsPage";
import { LimitsPage } from "../pages/limits/LimitsPage";
import { PolicyPage } from "../pages/policy/PolicyPage";
import type { PageProps } from "../pages/props";
import { ServersPage } from "../pages/servers/ServersPage";
import type { IconName } from "../ui/Icon";

export const PAGES: { name: IconName; View: ComponentType<PageProps> }[] = [
  { name: "approvals", View: ApprovalsPage },
  { name: "activity", View: ActivityPage },
  { name: "limits", View: LimitsPage },
  { name: "servers", View: ServersPage },
  { name: "policy", View: PolicyPage },
  { name: "access", View: AccessPage },
  { name: "grants", View: GrantsPage },
];
