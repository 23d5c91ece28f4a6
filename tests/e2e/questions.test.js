// The recipes of docs/guides/questions.md, run as they stand, and the API's routes for them.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import YAML from "yaml";
import { administered } from "./support/api.js";
import { records } from "./support/audit.js";
import { BINARY, ROOT, until, Workspace } from "./support/callgate.js";
import { call, error, result, text } from "./support/client.js";
import { onCall, recorder } from "./support/recorder.js";
import { administer, daemon, grant, writeConfig } from "./support/team.js";

const PAGE = fs.readFileSync(`${ROOT}/docs/guides/questions.md`, "utf8");
const failing = onCall((x) => x.send(result({ ...text("no such order"), isError: true }, x.id)));
const asJson = async (workspace, ...words) => JSON.parse(await administer(workspace, ...words, "--json"));

function shell(workspace, line) {
  const PATH = `${path.dirname(BINARY)}:${process.env.PATH}`;
  const env = { ...workspace.env, PATH, CALLGATE_SERVER_CONFIG: "callgate.yaml" };
  return new Promise((resolve) => {
    execFile("sh", ["-c", `${line} 2>&1`], { env, cwd: workspace.folder }, (_, output) => resolve(output));
  });
}

/** An ellipsis stands for anything, and a run of white space for any other. */
const patternOf = (shown) =>
  new RegExp(
    shown
      .trim()
      .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
      .replace(/\s*…[\s…]*/g, "[^]*")
      .replace(/\s+/g, "\\s+"),
  );

test("each recipe prints what the manual shows", async (t) => {
  const workspace = new Workspace(t);
  for (const [, content, name] of PAGE.matchAll(/^```yaml\n(# (\S+)\n.*?)^```/gms))
    workspace.write(name, content);
  const config = YAML.parse(fs.readFileSync(workspace.path("callgate.yaml"), "utf8"));
  config.servers.billing.url = (await recorder(workspace, failing)).url;
  const team = await daemon(workspace, config);
  await grant(workspace, "ann", "--server", "billing", "--role", "lead");
  await team
    .at("billing")
    .post(call("refund", { amount: 20 }), await grant(workspace, "bob", "--server", "billing"));
  await until(() => records(workspace, "result").length > 0);

  const steps = [...PAGE.matchAll(/^\$ (.*)\n((?:(?!\$ |```).*\n)*)/gm)];
  assert.ok(steps.length > 10);
  for (const [, line, shown] of steps) {
    const output = await shell(workspace, line);
    assert.match(output, patternOf(shown), `${line}\n${output}`);
  }
  assert.match(
    fs.readFileSync(workspace.path("tighter.yaml"), "utf8"),
    /^# billing[^]*roles: \[lead\], action: require_approval/,
  );
});

test("the routes give the commands' answers", async (t) => {
  const policy = "tools: {read: {rate_limit: 1/month}, wipe: {roles: [lead]}}\n";
  const { workspace, gate, api } = await administered(t, policy, { auth: { grants: true }, answer: failing });
  await gate.post(call("read"), await grant(workspace, "bob"));
  await until(() => records(workspace, "result").length > 0);

  assert.deepEqual((await api.get("/access")).rows, await asJson(workspace, "access"));
  assert.deepEqual(
    (await api.get("/records?tool=read")).records.map((record) => record.ended ?? record.outcome),
    ["allowed", "tool_error"],
  );
  const check = (tool) => api.ok("POST", "/servers/one/policy/check", { tool, caller: "bob", live: true });
  assert.deepEqual([(await check("read")).code, (await check("wipe")).code], ["limit_exceeded", "hidden"]);
  await api.as("watcher").refuses(403, /admin/, "PUT", "/grants/bob", { roles: ["lead"] });
  await api.ok("PUT", "/grants/bob", { roles: ["lead"] });
  assert.equal((await check("wipe")).outcome, "allowed");
  assert.ok((await api.ok("POST", "/grants/bob/rotate", { overlap: "0s" })).token);

  const { wider } = await api.ok("POST", "/servers/one/policy/diff", { text: policy.replace("1/", "2/") });
  assert.equal(wider[0].example.tool, "read");
  assert.match((await api.ok("POST", "/servers/one/policy/learn", {})).text, /hide: \["?wipe"?\]|- "?wipe/);
});

test("check reads the daemon's pauses, marks and grants, and charges nothing", async (t) => {
  const policy = `tools:
  read: {marks: [private]}
  send: {action: deny, when: [{path: caller.marks, op: contains, value: private}]}
  once: {rate_limit: 1/month}
`;
  const { workspace, gate } = await administered(t, policy, { auth: { grants: true } });
  const ann = await grant(workspace, "ann");
  await grant(workspace, "bob", "--policy", workspace.write("own.yaml", "tools: {send: {}}"));
  const flags = ["--server-config", "callgate.yaml", "--json", "--caller"];
  const check = async (...words) =>
    JSON.parse((await workspace.runAside("check", ...flags, ...words)).stdout).code ?? "allowed";
  assert.deepEqual(
    [await check("ann", "once"), await check("ann", "once"), await check("bob", "once")],
    ["allowed", "allowed", "not_listed"],
  );
  await gate.post(call("read"), ann);
  assert.deepEqual([await check("ann", "send"), await check("bob", "send")], ["denied", "allowed"]);
  await administer(workspace, "pause", "--caller", "bob");
  assert.equal(await check("bob", "send"), "paused");
  assert.deepEqual(
    (await asJson(workspace, "access", "--caller", "bob")).map((row) => row.tool),
    ["send"],
  );
});

test("results are kept as asked, bounded and less their secrets", async (t) => {
  const answers = {
    fine: (id) => result(text("done"), id),
    failed: (id) => result({ ...text("bad key AKIAIOSFODNN7ABCDEFG"), isError: true }, id),
    broken: (id) => error(-32000, id),
    large: (id) => result({ ...text("x ".repeat(50_000)), isError: true }, id),
  };
  const answer = onCall((x) => x.send(answers[x.message.params.name](x.id)));
  const { workspace, gate } = await administered(t, "default: allow\n", {
    audit: { results: "errors" },
    answer,
  });
  for (const tool of Object.keys(answers)) await gate.post(call(tool));
  await until(() => records(workspace, "result").length === 4);
  assert.deepEqual(
    records(workspace, "result").map(
      (each) => each.result?.content[0].text ?? each.error?.code ?? each.result_omitted,
    ),
    [undefined, "bad key [masked]", -32000, true],
  );
  assert.match(
    await administer(workspace, "audit", "show", "--tool", "failed", "--format", "csv"),
    /failed.*tool_error.*masked/,
  );
  const joined = JSON.parse(await administer(workspace, "audit", "show", "--tool", "broken", "--json"));
  assert.deepEqual([joined.outcome, joined.ended, joined.error_code], ["allowed", "error", -32000]);
});

test("a request that is turned away is in the log of its caller and server", async (t) => {
  const workspace = new Workspace(t);
  const { url } = await recorder(workspace);
  const team = await daemon(workspace, {
    auth: { grants: true },
    servers: { wiki: { url }, payroll: { url } },
  });
  const ann = await grant(workspace, "ann", "--server", "wiki");
  await team.at("payroll").post(call("read"), ann);
  await administer(workspace, "grants", "revoke", "ann");
  await until(async () => (await team.at("payroll").post(call("read"), ann)).status === 401);
  const shown = () =>
    administer(workspace, "audit", "show", "--caller", "ann", "--server", "payroll", "--json");
  await until(async () => /"status":403[^]*"status":401/.test(await shown()));
});

test("servers that include one file share its budget", async (t) => {
  const workspace = new Workspace(t);
  const { url } = await recorder(workspace);
  workspace.write("money.yaml", "budgets: {spend: {window: month, max: 500}}\n");
  const servers = {};
  for (const name of ["shop", "bank"]) {
    const policy = `include: [money.yaml]\ntools: {${name}_pay: {charge: [{budget: spend, increment_from: args.amount}]}}\n`;
    servers[name] = { url, policy: workspace.write(`${name}.yaml`, policy) };
  }
  const team = await daemon(workspace, { servers });
  const pay = async (name, amount) =>
    (await team.at(name).post(call(`${name}_pay`, { amount }))).decision?.code;
  assert.deepEqual(
    [await pay("shop", 300), await pay("bank", 300), await pay("bank", 200)],
    [undefined, "limit_exceeded", undefined],
  );
  assert.match(await administer(workspace, "status", "--server", "bank"), /spend .* 500 +500 +month/);
  await administer(workspace, "reset", "--counter", "spend");
  assert.equal(await pay("shop", 500), undefined);
});

test("validate needs no secrets, and points out what cannot be meant", async (t) => {
  const workspace = new Workspace(t);
  workspace.write(
    "p.yaml",
    "default: deny\ntools: {wipe: {roles: [laed]}, tag: {conditions: [{path: args.tags, op: in, value: [a]}]}}",
  );
  const headers = { Authorization: "Bearer ${TOKEN}", "X-Key": "${file:missing}" };
  writeConfig(workspace, {
    auth: { grants: true },
    servers: { one: { url: "${URL}", headers, policy: "p.yaml" } },
  });
  assert.equal(workspace.run("validate", "--strict", "callgate.yaml").status, 0);
  assert.equal(workspace.run("validate", "--need-secrets", "callgate.yaml").status, 1);
  await grant(workspace, "ann", "--role", "lead");
  assert.match(
    workspace.run("validate", "callgate.yaml").stderr,
    /no grant has the role "laed"; did you mean "lead"/,
  );
  const tools = [{ name: "tag", inputSchema: { type: "object", properties: { tags: { type: "array" } } } }];
  const list = workspace.write("tools.json", JSON.stringify({ tools }));
  assert.match(workspace.run("validate", "-c", "p.yaml", "--from", list).stderr, /args\.tags\[\*\]/);
});
