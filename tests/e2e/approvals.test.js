// Calls that wait for a person.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { pending, records } from "./support/audit.js";
import { freePort, until, Workspace } from "./support/callgate.js";
import {
  call,
  events,
  framed,
  HELLO,
  modern,
  nextMessage,
  notification,
  readReply,
  request,
  result,
} from "./support/client.js";
import { connect, INFO, V2, words } from "./support/connect.js";
import { CLASSIC, MODERN } from "./support/official.js";
import { recorder } from "./support/recorder.js";
import { STORES } from "./support/redis.js";
import { guarded } from "./support/setup.js";

const asking = (more = "") =>
  `default: allow\ntools:\n  wipe: {name: careful, action: require_approval${more}}\n`;
const NO_HOLD = ["--approval-hold", "0s"];
const decisionOf = async (gate, args, headers) => (await gate.post(call("wipe", args), headers)).decision;

for (const [store, choose] of Object.entries(STORES)) {
  for (const front of ["http", "stdio", "sse"]) {
    test(`${store}: an official client's call on ${front} is held, approved from another process, and completes`, async (t) => {
      const workspace = new Workspace(t);
      const [flags, client] = [await choose(workspace), new Client(INFO)];
      await connect(workspace, client, {
        front,
        back: "stdio",
        server: [...CLASSIC, "stdio"],
        policy: asking(),
        flags,
      });
      const answer = words(client, "wipe");
      const [{ id }] = await pending(workspace, flags);
      assert.equal(await words(client, "cancellations"), "0");
      assert.equal(
        workspace.run("approvals", "approve", id.slice(0, 6), "--note", "go on", ...flags).status,
        0,
      );
      assert.equal(await answer, "wiped");
      const decided = records(workspace, "approval").find((record) => record.outcome === "approved");
      const allowed = records(workspace, "decision").find((record) => record.approved_by);
      assert.deepEqual([decided.note, allowed.approval_id, allowed.approved_by], ["go on", id, decided.by]);
    });
  }
}

test("an approval covers one call once, comes back if that is never sent, and yields to the policy", async (t) => {
  const workspace = new Workspace(t);
  const port = await freePort();
  const gate = await workspace.proxy(asking(), `http://127.0.0.1:${port}/mcp`, ...NO_HOLD);
  const { approvalId } = await decisionOf(gate, { a: 1, b: 2 });
  workspace.run("approvals", "approve", approvalId);
  assert.equal((await gate.post(call("wipe", { a: 1, b: 2 }))).status, 502);
  const server = await recorder(workspace, undefined, { port });
  assert.notEqual((await decisionOf(gate, { a: 1, b: 3 })).approvalId, approvalId);
  await Promise.all(Array.from({ length: 8 }, () => decisionOf(gate, { b: 2, a: 1 })));
  assert.equal(server.calls.length, 1);
  assert.match(workspace.run("approvals", "approve", approvalId).stderr, /already used/);

  const holding = await workspace.proxy(asking(), server.url, "--name", "holding");
  const held = decisionOf(holding);
  const [{ id }] = await pending(workspace, ["--server", "holding"]);
  workspace.write("policy.yaml", "default: deny\n");
  await holding.process.logs(/reloaded/);
  workspace.run("approvals", "approve", id);
  assert.equal((await held).code, "not_listed");
});

test("an approval covers no other call that only a double or a mended string would make the same", async (t) => {
  const { gate } = await guarded(t, asking(), undefined, ...NO_HOLD);
  const idOf = async (members) =>
    (await gate.post(JSON.stringify(call("wipe", "ARGS")).replace('"ARGS"', `{${members}}`))).decision
      .approvalId;
  const values = [
    "9007199254740992",
    "9007199254740993.0",
    "0.1",
    "0.10000000000000000001",
    "0",
    "1e-999",
    '"\\ud800"',
    '"\\udc01"',
    '"\\ufffd"',
  ];
  const ids = new Set();
  for (const value of values) {
    const id = await idOf(`"a":${value},"b":1`);
    assert.equal(await idOf(`"b":1.0,"a":${value}`), id);
    ids.add(id);
  }
  assert.equal(ids.size, values.length);
});

test("a call whose client has left or cancelled is never sent", async (t) => {
  const { gate, server, workspace } = await guarded(t, asking());
  const [session, ending] = [await gate.initialize(), await gate.initialize()];
  const cancel = (headers) => gate.post(notification("notifications/cancelled", { requestId: 1 }), headers);
  const piped = await workspace.piped(asking(), server.url).initialize();
  const socket = gate.connect();
  socket.write(framed(call("wipe", { n: 5 })));
  const replies = [session, ending, {}].map((headers, n) => gate.post(call("wipe", { n }), headers));
  piped.tell(call("wipe", { n: 4 }));
  const requests = await until(async () => (await pending(workspace)).length === 5 && pending(workspace));
  socket.destroy();
  piped.input.end();
  await Promise.all([cancel(session), gate.post(undefined, ending, { method: "DELETE" }), cancel()]);
  assert.equal((await piped.next()).result._meta["callgate/decision"].code, "approval_pending");
  for (const { id } of requests) workspace.run("approvals", "approve", id);
  assert.deepEqual(
    (await Promise.all(replies)).map((reply) => reply.text),
    ["", "", ""],
  );
  await gate.process.stop();
  assert.deepEqual(server.calls, []);
});

test("a limit refuses before anyone is asked, and requests are capped in number and size", async (t) => {
  const policy = `${asking()}  once: {action: require_approval, rate_limit: {max: 1, window: 1h, scope: global}}`;
  const { gate, workspace } = await guarded(
    t,
    policy,
    undefined,
    ...NO_HOLD,
    "--approval-max-pending",
    "2",
    "--approval-max-size",
    "1KiB",
  );
  workspace.run("approvals", "approve", (await gate.post(call("once"))).decision.approvalId);
  const codes = [];
  for (const message of [
    call("once"),
    call("once", { a: 1 }),
    call("wipe", { s: "x".repeat(2000) }),
    ...[1, 2, 3].map((n) => call("wipe", { n })),
  ])
    codes.push((await gate.post(message)).decision?.code);
  assert.deepEqual(codes, [
    undefined,
    "limit_exceeded",
    "denied",
    "approval_pending",
    "approval_pending",
    "limit_exceeded",
  ]);
});

test("the approver sees all of a call, and its arguments are erased when it is decided or expires", async (t) => {
  const policy = `${asking()}  brief: {action: require_approval, approval_timeout: 1s}`;
  const { gate, workspace } = await guarded(t, policy, undefined, ...NO_HOLD);
  const { approvalId } = await decisionOf(gate, {
    file: "confidential\u202Etxt.exe\x1b[2K",
    long: `${"x".repeat(9000)}end`,
  });
  await gate.post(call("brief", { file: "confidential" }));
  const shown = workspace.run("approvals", "show", approvalId).stdout;
  assert.match(shown, /"file": "confidential\\u202etxt.exe\\u001b\[2K",\n {2}"long": "x{9000}end"/);
  assert.doesNotMatch(shown + workspace.run("approvals", "list").stdout, /[\p{Cf}]|(?!\n)\p{Cc}/u);
  workspace.run("approvals", "deny", approvalId, "--note", "wrong file");
  const state = workspace.path(".local/state/callgate");
  const holdsThem = (name) =>
    name.startsWith("state.db") && fs.readFileSync(`${state}/${name}`).includes("confidential");
  await until(() => !fs.readdirSync(state).some(holdsThem));
  assert.equal(workspace.run("approvals", "approve", approvalId).status, 1);
});

test("expire ends a held call, and watch asks about each request", async (t) => {
  const { gate, workspace } = await guarded(t, asking());
  const expired = decisionOf(gate);
  workspace.run("approvals", "expire", (await pending(workspace))[0].id);
  assert.equal((await expired).code, "approval_denied");
  const watch = workspace.spawn(["approvals", "watch"], { stdio: "pipe" });
  watch.child.stdin.end("what?\napprove\na bit much\nd not today\n");
  assert.equal(await decisionOf(gate, { n: 1 }), undefined);
  assert.match((await gate.post(call("wipe", { n: 2 }))).text, /A person refused this call: not today/);
  gate.post(call("wipe", { n: 3 }));
  assert.equal(await watch.exited, 0);
});

const ELICITS = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } };
for (const front of ["http", "stdio", "sse"]) {
  test(`ask: client on ${front}, in a session`, async (t) => {
    const [client, questions] = [new Client(INFO, ELICITS), []];
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({
      action: questions.push(params.message) === 1 ? "accept" : "decline",
      content: { approve: true },
    }));
    await connect(new Workspace(t), client, {
      front,
      back: "http",
      server: [...CLASSIC, "http"],
      policy: asking(", ask: client"),
    });
    assert.equal(await words(client, "wipe", { disk: "a" }), "wiped");
    assert.match(await words(client, "wipe", { disk: "a" }), /A person refused/);
    assert.match(questions[0], /"wipe" with \{\n {2}"disk": "a"/);
  });

  if (front === "sse") continue;
  test(`ask: client on ${front}, in 2026-07-28, for a call that the server asks about too`, async (t) => {
    const [client, questions] = [new v2.Client(INFO, ELICITS), []];
    client.setRequestHandler(
      "elicitation/create",
      ({ params }) => (
        questions.push(params.message),
        {
          action: "accept",
          content: params.requestedSchema.properties.approve ? { approve: true } : { name: "the desk" },
        }
      ),
    );
    const policy = asking(", ask: client").replace("wipe", "confirm");
    await connect(new Workspace(t), client, {
      transports: V2,
      front,
      back: "http",
      server: [...MODERN, "http"],
      policy,
    });
    assert.equal(await words(client, "confirm"), "confirmed by the desk");
    assert.deepEqual(
      questions.map((question) => question.slice(0, 8)),
      ["callgate", "Who?"],
    );
  });
}

test("only the client that was asked can answer, and one that cannot be asked uses the queue", async (t) => {
  const { gate, server, workspace } = await guarded(
    t,
    asking(", ask: client"),
    undefined,
    "--approval-hold",
    "3s",
  );
  const open = async () => ({
    "Mcp-Session-Id": (
      await gate.post(request("initialize", { ...HELLO, capabilities: { elicitation: {} } }))
    ).headers["mcp-session-id"],
  });
  const [session, other, unable] = [await open(), await open(), await gate.initialize()];
  const queued = gate.open(call("wipe", { n: 1 }), unable);
  const stream = events(await gate.open(call("wipe"), session));
  const question = await nextMessage(stream);
  const accept = { action: "accept", content: { approve: true } };
  // A form that was accepted with nothing in it, or with a mere word, is no answer.
  for (const content of [undefined, {}, { approve: "true" }])
    await gate.post(result({ action: "accept", content }, question.id), session);
  await gate.post(result(accept, question.id), other);
  await gate.post(result(accept, question.id.replace(/\w+$/, "0".repeat(32))), session);
  await gate.post(
    ...modern("tools/call", {
      name: "wipe",
      requestState: question.id,
      inputResponses: { "callgate/approval": accept },
    }),
  );
  assert.equal((await nextMessage(stream)).params.requestId, question.id);
  assert.equal((await nextMessage(stream)).result._meta["callgate/decision"].code, "approval_pending");
  assert.deepEqual(
    [(await readReply(await queued)).events, server.seen.filter((x) => x.message.result), server.calls],
    [[], [], []],
  );
  await gate.post(result(accept, question.id), session);
  assert.equal(await decisionOf(gate, {}, session), undefined);
  assert.match(records(workspace, "decision").at(-1).approved_by, /the client of anonymous/);
});
