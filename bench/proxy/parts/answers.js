import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { BINARY } from "../../../tests/e2e/support/callgate.js";
import { makeGrants, WITH_GRANTS } from "../rig/credentials.js";
import { verdict } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { guardedTool } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";

/** `expected` is how many lines it must print at least. */
function timed(what, expected, ...words) {
  const script = 'TIMEFORMAT="%U %S"; { time "$@"; } | wc -l';
  const { stdout, stderr } = spawnSync("bash", ["-c", script, "bash", BINARY, ...words], {
    encoding: "utf8",
  });
  assert.ok(Number(stdout) >= expected, `${what} printed ${stdout.trim()} lines: ${stderr}`);
  const [user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return [what, (user + system).toFixed(2), verdict("under 2", user + system < 2)];
}

function policyOf(count, toolOf = (number) => guardedTool(`^[a-z]+-${number}$`)) {
  const tools = Array.from({ length: count }, (_, number) => [`tool_${number}`, toolOf(number)]);
  return { default: "deny", tools: Object.fromEntries(tools) };
}

async function access(rig, { scale }) {
  const { url } = await startFixedServer(rig);
  const others = Object.fromEntries(Array.from({ length: 49 }, (_, number) => [`s${number}`, url]));
  const gate = await startGate(rig, { url }, { ...WITH_GRANTS, policy: policyOf(20), others });
  const pairs = 50 * (await makeGrants(gate, 5000 * scale)).length;
  const words = ["access", "--json", "--server-config", gate.configFile];
  return [
    timed(
      "`access` to one tool, with 5,000 grants that each open 50 servers",
      pairs,
      ...words,
      "--tool",
      "tool_1",
    ),
    timed("The same to all 20 tools of each, which is 5 million rows", 20 * pairs, ...words),
  ];
}

function diff(rig, { scale }) {
  const count = 500 * scale;
  const file = (name, toolOf) => rig.write(name, JSON.stringify(policyOf(count, toolOf)));
  const old = file("old.yaml");
  const rewritten = file("new.yaml", (number) => guardedTool(`^[a-z0-9]+_${number}$`));
  return [
    timed("`diff` of two equal policies of 500 tools", 1, "diff", old, old),
    timed("The same where every tool's rules have changed", 4 * count, "diff", old, rewritten),
  ];
}

export default {
  title: "Answering an operator",
  method: ["Each figure is the CPU time of one run. Each tool has two conditions and a limit."],
  columns: ["Command", "Seconds", "Target"],
  cases: { access, diff },
};
