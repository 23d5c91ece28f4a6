// The shipped alerts and dashboard, checked by promtool and against the real metrics.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import YAML from "yaml";
import { metricsOf, ROOT, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { collector } from "./support/collector.js";
import { recorder } from "./support/recorder.js";
import { bearer, daemon } from "./support/team.js";

const ALERTS = path.join(ROOT, "packaging/monitoring/alerts.yaml");
const [{ rules }] = YAML.parse(fs.readFileSync(ALERTS, "utf8")).groups;
const { panels } = JSON.parse(
  fs.readFileSync(path.join(ROOT, "packaging/monitoring/dashboard.json"), "utf8"),
);
const queries = panels.flatMap((panel) => panel.targets.map((target) => target.expr));
const promtool = (words, input) => execFileSync("promtool", words, { input, encoding: "utf8" });

test("the metrics are well formed, and have all that the alerts and the dashboard name", async (t) => {
  const workspace = new Workspace(t);
  await collector(workspace);
  const policy = workspace.write("p.yaml", "tools: {read: {}, pay: {action: require_approval}}");
  const team = await daemon(workspace, {
    approvals: { hold: "0s" },
    admin: { listen: "127.0.0.1:0", token: "root" },
    servers: { one: { url: (await recorder(workspace)).url, policy } },
  });
  for (const tool of ["read", "pay"]) await team.at("one").post(call(tool));
  const page = await metricsOf(team.process, bearer("root"));
  promtool(["check", "metrics"], page);
  for (const name of [...queries, ...rules.map((rule) => rule.expr)].join().match(/callgate_\w+/g))
    assert.match(page, new RegExp(`^${name}[ {]`, "m"));

  const asRules = queries.map((query, n) => ({
    record: `panel${n}`,
    expr: query.replaceAll("$__rate_interval", "5m"),
  }));
  const file = workspace.write(
    "panels.yaml",
    YAML.stringify({ groups: [{ name: "panels", rules: asRules }] }),
  );
  assert.match(promtool(["check", "rules", file]), new RegExp(`${panels.length} rules found`));
});

test("every alert fires in its trouble, and none on a good day", (t) => {
  const series = {
    store_up: ["1+0", "0+0"],
    audit_up: ["1+0", "0+0"],
    upstream_up: ["1+0", "0+0"],
    last_reload_ok: ["1+0", "0+0"],
    upstream_failures_total: ["3+0", "0+1"],
    calls_uncounted_total: ["3+0", "0+1"],
    spans_dropped_total: ["3+0", "0+1"],
    auth_failures_total: ["0+1", "0+100"],
    approvals_pending: ["0+0", "1+0"],
    shadow_mode: ["0+0", "1+0"],
    'calls_total{outcome="denied"}': ["0+10", "0+200"],
    'calls_total{outcome="allowed"}': ["0+100", "0+100"],
  };
  const tests = [0, rules.length].map((value, day) => ({
    interval: "1m",
    input_series: Object.entries(series).map(([name, values]) => ({
      series: `callgate_${name}`,
      values: `${values[day]}x1500`,
    })),
    promql_expr_test: [
      {
        expr: 'count(ALERTS{alertstate="firing"}) or vector(0)',
        eval_time: "1450m",
        exp_samples: [{ labels: "{}", value }],
      },
    ],
  }));
  const file = new Workspace(t).write("test.yaml", YAML.stringify({ rule_files: [ALERTS], tests }));
  assert.match(promtool(["test", "rules", file]), /SUCCESS/);
});
