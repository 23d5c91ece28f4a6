// Shadow mode, `learn` and `replay`.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { records } from "./support/audit.js";
import { ALLOW_ALL, freePort, until, Workspace } from "./support/callgate.js";
import { call, request } from "./support/client.js";
import { connect, INFO } from "./support/connect.js";
import { EVERYTHING } from "./support/official.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";
import { bearer } from "./support/team.js";

const replay = (workspace, policy) =>
  JSON.parse(workspace.run("replay", "-c", workspace.write("next.yaml", policy), "--json").stdout);

test("shadow, learn, replay, enforce: the recorded work passes, and a new tool does not", async (t) => {
  const workspace = new Workspace(t);
  const start = async (policy) => {
    const client = new Client(INFO);
    const flags = ["--name", "demo", "--audit-arguments", "full"];
    await connect(workspace, client, {
      front: "stdio",
      back: "stdio",
      server: [...EVERYTHING, "stdio"],
      policy,
      flags,
    });
    return client;
  };
  const work = async (client) => {
    for (let n = 0; n < 12; n++) {
      for (const [name, args] of [
        ["echo", { message: n % 2 ? "ping" : "pong" }],
        ["get-sum", { a: n, b: 1 }],
      ])
        assert.ok(!(await client.callTool({ name, arguments: args })).isError);
    }
    await client.getPrompt({ name: "simple-prompt" });
    assert.doesNotMatch(
      JSON.stringify(await client.callTool({ name: "get-resource-links", arguments: { count: 1 } })),
      /withheld/,
    );
    await client.subscribeResource({ uri: "demo://resource/dynamic/text/7" });
  };
  const watched = await start("mode: shadow\ndefault: deny\nprompts: {allow: []}\nresources: {allow: []}\n");
  await work(watched);
  await watched.callTool({ name: "*" });
  await watched.close();

  assert.equal(workspace.run("learn", "-o", "learnt.yaml").status, 0);
  assert.equal(workspace.run("validate", "--strict", "-c", "learnt.yaml").status, 0);
  const learnt = fs.readFileSync(workspace.path("learnt.yaml"), "utf8");
  assert.match(learnt, /rate_limit: 24\/minute, scope: grant\} {2}# one caller's peak was 12/);
  const { unchanged, changes } = replay(workspace, learnt);
  assert.deepEqual([unchanged, changes.map((change) => change.of)], [28, [{ "*": 1 }]]);

  const enforced = await start(learnt);
  await work(enforced);
  assert.deepEqual(
    (await enforced.listTools()).tools.map((tool) => tool.name),
    ["echo", "get-resource-links", "get-sum"],
  );
  for (const [name, args] of [["get-env"], ["echo", { message: "else" }]])
    assert.ok((await enforced.callTool({ name, arguments: args })).isError);
  await assert.rejects(enforced.getPrompt({ name: "args-prompt" }), { code: -31001 });
});

test("learn leaves out what never reached the server", async (t) => {
  const workspace = new Workspace(t);
  const gate = await workspace.proxy(ALLOW_ALL, `http://127.0.0.1:${await freePort()}/mcp`);
  await gate.post(call("wipe"));
  await gate.post(request("prompts/get", { name: "greeting" }));
  await gate.post(request("resources/read", { uri: "demo://secret" }));
  await until(() => records(workspace, "result").filter((record) => record.ended === "unsent").length === 3);
  const draft = workspace.run("learn").stdout;
  assert.match(draft, /tools:\n {2}# "wipe" is left out: the server took no call/);
  assert.doesNotMatch(draft, /greeting|secret/);
});

test("shadow mode refuses, holds and hides nothing, and says so everywhere", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.CALLGATE_ADMIN_TOKEN = "a";
  const server = await recorder(workspace);
  const policy =
    "default: deny\nhide: [wipe]\ntools: {read: {rate_limit: {max: 1, window: 1h, scope: global}}, pay: {action: require_approval, marks: [m]}}\n";
  const gate = await workspace.proxy(policy, server.url, "--shadow", "--admin", "0");
  for (const tool of ["read", "read", "wipe", "pay"]) await gate.post(call(tool));
  assert.equal(server.calls.length, 4);
  assert.deepEqual((await gate.post(request("tools/list"))).tools, ["read", "wipe"]);
  assert.deepEqual(
    records(workspace, "decision").map((record) => [record.shadow, record.outcome, record.code]),
    [
      [true, "allowed", null],
      [true, "denied", "limit_exceeded"],
      [true, "denied", "hidden"],
      [true, "pending", "approval_pending"],
    ],
  );
  assert.match(workspace.run("status").stdout, /Marked: anonymous is m/);
  assert.equal(workspace.run("approvals", "list", "--json").stdout, "[]\n");
  await gate.process.logs(/SHADOW MODE[^]*SHADOW: let through "wipe"/);
  const [, url] = await gate.process.logs(/metrics are at (\S+)/);
  assert.match(
    await (await fetch(url, { headers: bearer("a") })).text(),
    /code="hidden",shadow="true"\} 1[^]*shadow_mode\S* 1/,
  );
});

test("a file in shadow mode can be tried beside one that is enforced", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write(
    "trial.yaml",
    "mode: shadow\ndefault: deny\ntools: {read: {rate_limit: {max: 1, window: 1h, scope: global}}}\n",
  );
  const gate = await workspace.proxy(
    "default: allow\ninclude: trial.yaml\ntools: {read: {rate_limit: {max: 2, window: 1h, scope: global}}}\n",
    server.url,
  );
  for (let n = 0; n < 3; n++) await gate.post(call("read"));
  assert.equal(server.calls.length, 2);
  assert.deepEqual(
    records(workspace, "decision").map((record) => [record.shadow, record.outcome]),
    [
      [true, "allowed"],
      [true, "denied"],
      [false, "denied"],
    ],
  );
});

test("replay groups changes by rule, simulates limits and marks, and names what it cannot judge", async (t) => {
  const { workspace, gate } = await guarded(
    t,
    `${ALLOW_ALL}hide: [wipe]\n`,
    undefined,
    "--audit-arguments",
    "args.amount",
  );
  for (const amount of [5, 50, 500]) await gate.post(call("pay", { amount, to: "ann" }));
  for (const tool of ["send", "read", "read", "read", "send", "wipe"]) await gate.post(call(tool));
  await gate.post(call("mail", { to: "ann" }));
  await gate.post(call("mail"));
  const result = replay(
    workspace,
    `default: allow
tools:
  pay: {name: small, conditions: [{path: args.amount, op: lte, value: 100}]}
  read: {name: twice, marks: [m], rate_limit: {max: 2, window: 1h, scope: global}}
  send: {name: marked, action: require_approval, when: [{path: caller.marks, op: contains, value: m}]}
  mail: {action: deny, when: {args.to: eve}}
`,
  );
  assert.deepEqual(
    result.changes.map(({ rule, was, would_be, calls }) => [rule, was, would_be, calls]),
    [
      ["hide", "denied", "allowed", 1],
      ["marked", "allowed", "pending", 1],
      ["small", "allowed", "denied", 1],
      ["twice", "allowed", "denied", 1],
    ],
  );
  assert.deepEqual(
    result.unjudged.map(({ path, of }) => [path, of]),
    [["args.to", { mail: 1 }]],
  );
  const { status, stdout } = workspace.run("replay", "-c", "next.yaml", "--strict");
  assert.equal(status, 1);
  assert.match(stdout, /11 calls to \S+: 6 unchanged, 4 changed, 1 not judged/);
});
