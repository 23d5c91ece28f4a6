// A call gets one judgement and is charged once, whichever way it comes: the proxy, `check`, `test` or `replay`.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { relayTo } from "./faults/relay.js";
import { pending, records } from "./support/audit.js";
import { ALLOW_ALL, until, Workspace } from "./support/callgate.js";
import {
  call,
  error,
  events,
  framed,
  modern,
  nextMessage,
  notification,
  request,
  result,
  text,
} from "./support/client.js";
import { passed } from "./support/limits.js";
import { event, onCall, recorder } from "./support/recorder.js";
import { redis } from "./support/redis.js";
import { guarded } from "./support/setup.js";
import { administer, daemon, grant } from "./support/team.js";

/** Its window outlasts any test. */
const limit = (max) => `rate_limit: {max: ${max}, window: 1h, scope: global}`;
const IS_MARKED = "when: [{path: caller.marks, op: contains, value: tainted}]";
const NO_CALLS = "methods: {deny: [tools/call]}\n";

/** Only the store's later step has this word, as the name of a mark or of a rule. */
const LATER = "later-step";
const SEVERAL_STEPS = {
  "a mark": (rule) => `tools: {other: {${limit(100)}}, read: {${rule}, marks: [${LATER}]}}\n`,
  "a file in shadow mode": (rule) =>
    `include: [trial.yaml]\ntools: {other: {${limit(100)}}, read: {${rule}}}\n`,
};

/** A server, and a Redis whose replies can be held back. `flags` put callgate in front of both. */
async function withHeldStore(t) {
  const workspace = new Workspace(t);
  workspace.write(
    "trial.yaml",
    `mode: shadow\ndefault: allow\ntools: {read: {name: ${LATER}, ${limit(100)}}}\n`,
  );
  const { port, dsn } = await redis(workspace);
  const relay = await relayTo(workspace, port);
  const flags = [
    "--state-dsn",
    `redis://127.0.0.1:${relay.port}`,
    "--state-timeout",
    "60s",
    "--threads",
    "1",
  ];
  const store = {
    dsn,
    /** Resolves when the word is next sent to Redis, whose replies wait from then until release(). */
    holdAt(word) {
      let sent = "";
      relay.onRequest = (piece) => {
        sent += piece;
        if (!sent.includes(word) || relay.pace) return;
        const released = new Promise((resolve) => (store.letGo = resolve));
        relay.pace = () => released;
      };
      return until(() => sent.includes(word));
    },
    /** The store answers in order, so a few calls that it must count come after all that was owed. */
    async release(send) {
      relay.onRequest = relay.pace = undefined;
      store.letGo();
      for (let round = 0; round < 3; round++) await send(call("other", {}, `other ${round}`));
    },
  };
  return { workspace, store, flags, server: await recorder(workspace) };
}

const reads = (server) => server.calls.filter((x) => x.message.params.name === "read").length;

/** callgate closes its own side when it has seen the client go. */
async function leaveBetweenSteps(gate, store) {
  const socket = gate.connect().resume();
  const isHeld = store.holdAt(LATER);
  socket.write(framed(call("read")));
  await isHeld;
  await once(socket.end(), "close");
}

for (const [cause, policyWith] of Object.entries(SEVERAL_STEPS)) {
  test(`${cause}: a client that leaves between two steps of the store is refunded once`, async (t) => {
    const { workspace, store, flags, server } = await withHeldStore(t);
    const gate = await workspace.proxy(policyWith(limit(3)), server.url, ...flags);
    assert.equal(await passed(gate, 2), 2);
    await leaveBetweenSteps(gate, store);
    await store.release((message) => gate.post(message));
    await passed(gate, 4);
    assert.equal(reads(server), 3, "calls that a limit of 3 let through");
  });

  test(`${cause}: a call that is cancelled on stdio between two steps is refunded once`, async (t) => {
    const { workspace, store, flags, server } = await withHeldStore(t);
    const client = await workspace.piped(policyWith(limit(3)), server.url, ...flags).initialize();
    for (const id of [1, 2]) await client.ask(call("read", {}, id));
    const isHeld = store.holdAt(LATER);
    client.tell(call("read", {}, 3));
    await isHeld;
    client.tell(notification("notifications/cancelled", { requestId: 3 }));
    await client.ask(request("ping", {}, "ping"));
    await store.release((message) => client.ask(message));
    for (const id of [4, 5, 6, 7]) await client.ask(call("read", {}, id));
    assert.equal(reads(server), 3, "calls that a limit of 3 let through");
  });

  test(`${cause}: an approval runs its call once, though a client left between two steps`, async (t) => {
    const { workspace, store, flags, server } = await withHeldStore(t);
    const policy = policyWith("action: require_approval");
    const gate = await workspace.proxy(policy, server.url, ...flags, "--approval-hold", "0s");
    const { approvalId } = (await gate.post(call("read"))).decision;
    assert.equal(workspace.run("approvals", "approve", approvalId, "--state-dsn", store.dsn).status, 0);
    await leaveBetweenSteps(gate, store);
    // The retry takes the approval if it is back already, and a second refund would bring it back again.
    const isAsking = store.holdAt("the-retry");
    const retry = gate.post(
      request("tools/call", { name: "read", arguments: {}, _meta: { is: "the-retry" } }),
    );
    await isAsking;
    await store.release((message) => gate.post(message));
    await retry;
    await passed(gate, 2);
    assert.equal(reads(server), 1, "runs of a call that was approved once");
  });
}

test("a held call is refused if tools/call is denied by the time that it is approved", async (t) => {
  const policy = "tools: {read: {action: require_approval}}\n";
  const { workspace, server, gate } = await guarded(t, policy, undefined, "--approval-hold", "100s");
  const reply = gate.post(call("read"));
  const [{ id }] = await pending(workspace);
  // An append leaves no moment at which the file is empty.
  fs.appendFileSync(workspace.path("policy.yaml"), NO_CALLS);
  await gate.process.logs(/reloaded/);
  assert.equal((await gate.post(call("read", { is: "new" }))).decision.rule, "methods.deny");
  await workspace.runAside("approvals", "approve", id);
  const { decision } = await reply;
  assert.equal(server.calls.length, 0, "calls that reached the server");
  assert.equal(decision.rule, "methods.deny");
});

function assertCasesPass(workspace, policy, cases) {
  const files = [workspace.write("p.yaml", policy), workspace.write("cases.yaml", JSON.stringify(cases))];
  const { status, stdout, stderr } = workspace.run("test", "-c", ...files);
  assert.equal(status, 0, `${policy}\n${stdout}${stderr}`);
}

test("check refuses a call when tools/call is denied", (t) => {
  const workspace = new Workspace(t);
  const { status, stdout } = workspace.run(
    "check",
    "-c",
    workspace.write("p.yaml", ALLOW_ALL + NO_CALLS),
    "read",
    "--json",
  );
  const { outcome, rule } = JSON.parse(stdout);
  assert.deepEqual([status, outcome, rule], [1, "denied", "methods.deny"]);
});

test("test refuses a call when tools/call is denied", (t) => {
  assertCasesPass(new Workspace(t), ALLOW_ALL + NO_CALLS, [
    { tool: "read", expect: "denied", rule: "methods.deny" },
  ]);
});

test("in shadow mode a denied tools/call passes, and is recorded as it would have been", async (t) => {
  const { workspace, server, gate } = await guarded(t, `mode: shadow\n${ALLOW_ALL}${NO_CALLS}`);
  assert.equal((await gate.post(call("read"))).decision, undefined);
  assert.equal(server.calls.length, 1);
  assert.deepEqual(
    records(workspace, "decision").map(({ shadow, outcome, rule }) => [shadow, outcome, rule]),
    [[true, "denied", "methods.deny"]],
  );
});

const SMALL = "conditions: [{path: args.n, op: lte, value: 1}]";
const ONE_SMALL_CALL = [
  { tool: "read", args: { n: 2 }, times: 2, expect: "condition_failed" },
  { tool: "read", args: { n: 1 }, expect: "allowed" },
  { tool: "read", args: { n: 1 }, expect: "limit_exceeded" },
];
const WITHOUT_TRACE = {
  "a refused call leaves no mark or charge": [
    `tools: {read: {marks: [tainted], rules: [{${SMALL}}, {${limit(1)}}]}, send: {action: deny, ${IS_MARKED}}}\n`,
    [
      ONE_SMALL_CALL[0],
      { tool: "send", expect: "allowed" },
      ...ONE_SMALL_CALL.slice(1),
      { tool: "send", expect: "denied" },
    ],
  ],
  "a refused call is not charged by an enforced file": [
    `include: [capped.yaml]\ntools: {read: {${SMALL}}}\n`,
    ONE_SMALL_CALL,
  ],
  "a call that nobody approves leaves no mark or charge": [
    `tools: {read: {marks: [tainted], rules: [{action: require_approval}, {${limit(1)}}]}, send: {action: deny, ${IS_MARKED}}}\n`,
    [
      { tool: "read", times: 2, expect: "pending" },
      { tool: "send", expect: "allowed" },
      { tool: "read", approved: true, expect: "allowed" },
      { tool: "read", approved: true, expect: "limit_exceeded" },
      { tool: "send", expect: "denied" },
    ],
  ],
};

for (const [name, [policy, cases]] of Object.entries(WITHOUT_TRACE)) {
  test(`test in shadow mode, as when enforced: ${name}`, (t) => {
    const workspace = new Workspace(t);
    workspace.write("capped.yaml", `${ALLOW_ALL}tools: {read: {${limit(1)}}}\n`);
    assertCasesPass(workspace, policy, cases);
    assertCasesPass(workspace, `mode: shadow\n${policy}`, cases);
  });
}

const QUESTION = request(
  "elicitation/create",
  { message: "Sure?", requestedSchema: { type: "object", properties: {} } },
  0,
);
const isAnswer = (x) => x.verb === "POST" && !x.method;

for (const verb of ["POST", "GET"]) {
  test(`without sessions, a refused question on a ${verb}'s stream is answered with the usual headers`, async (t) => {
    const policy = `${ALLOW_ALL}methods: {deny: [elicitation/create]}\n`;
    const answer = (x) => (isAnswer(x) ? x.plainly() : x.stream(event(QUESTION)));
    const { server, gate } = await guarded(t, policy, answer, "--pass-header", "X-Tenant");
    const own = { authorization: "Bearer mine", "mcp-protocol-version": "2025-11-25", "x-tenant": "north" };
    const stream = await (verb === "POST"
      ? gate.open(call("read"), own)
      : gate.open(undefined, { ...own, Accept: "text/event-stream" }, { method: "GET" }));
    const { message, headers } = await until(() => server.seen.find(isAnswer));
    stream.destroy();
    assert.deepEqual([message.id, message.error.code], [0, -32601]);
    const usual = {
      ...own,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    assert.deepEqual(Object.fromEntries(Object.keys(usual).map((name) => [name, headers[name]])), usual);
  });
}

for (const areNamed of [true, false]) {
  test(`without sessions, one ${areNamed ? "caller's" : "anonymous client's"} answer does not end another's wait`, async (t) => {
    const workspace = new Workspace(t);
    const server = await recorder(
      workspace,
      onCall((x) => x.stream(event(QUESTION))),
    );
    const config = {
      servers: { one: { url: server.url, timeout: "2s" } },
      ...(areNamed && { auth: { grants: true } }),
    };
    const gate = (await daemon(workspace, config)).at("one");
    const callers = areNamed ? [await grant(workspace, "ann"), await grant(workspace, "bob")] : [{}, {}];
    const streams = [];
    for (const headers of callers) {
      streams.push(events(await gate.open(call("read"), headers)));
      assert.equal((await nextMessage(streams.at(-1))).id, 0);
    }
    const finish = async (place) => {
      await gate.post(result({ action: "accept", content: {} }, 0), callers[place]);
      server.calls[place].response.end(event(result(text("done"))));
      return nextMessage(streams[place]);
    };
    assert.deepEqual(await finish(0), result(text("done")));
    // The second person thinks for longer than the server may be silent.
    await sleep(3000);
    assert.deepEqual(await finish(1), result(text("done")));
  });
}

/** A daemon with the caller ann. `outcomes` calls tools in turn, and `replay` stops the daemon first. */
async function withHistory(t, policy, answer) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, answer);
  workspace.write("p.yaml", policy);
  const team = await daemon(workspace, {
    auth: { grants: true },
    approvals: { hold: "0s" },
    servers: { one: { url: server.url, policy: "p.yaml" } },
  });
  const ann = await grant(workspace, "ann");
  let sent = 0;
  async function outcomes(caller, ...tools) {
    const all = [];
    for (const tool of tools) {
      // No two calls are alike, so none is a retry.
      const { decision, last } = await team.at("one").post(call(tool, { n: ++sent }), caller);
      all.push(decision?.code ?? last.error?.code ?? "allowed");
    }
    return all;
  }
  async function replay(next, ...flags) {
    await team.process.stop();
    const where = [
      "-c",
      workspace.write("next.yaml", next),
      "--state-dir",
      workspace.path(".local/state/callgate"),
    ];
    const { status, stdout, stderr } = workspace.run("replay", ...where, "--strict", "--json", ...flags);
    assert.ok(stdout, stderr);
    const { unchanged, changes, unjudged } = JSON.parse(stdout);
    return {
      status,
      unchanged,
      unjudged,
      changes: changes.map((each) => [each.rule, each.was, each.would_be]),
    };
  }
  /** The comment gives the policy another hash, so that it must really be tried. */
  async function assertUnchanged(unchanged, ...flags) {
    const report = await replay(`${policy}# The same again.\n`, ...flags);
    assert.deepEqual(report, { status: 0, unchanged, unjudged: [], changes: [] });
  }
  return { workspace, server, ann, outcomes, replay, assertUnchanged };
}

for (const name of ["credentials", "auth"]) {
  test(`replay sees a refusal by a rule that is named ${name}`, async (t) => {
    const { ann, outcomes, replay } = await withHistory(
      t,
      `tools: {free: {}, read: {name: ${name}, action: deny}}\n`,
    );
    assert.deepEqual(await outcomes(ann, "free", "read"), ["allowed", "denied"]);
    assert.deepEqual((await replay(ALLOW_ALL)).changes, [[name, "denied", "allowed"]]);
  });
}

const ONE_READ = `tools: {read: {name: cap, ${limit(1)}}}\n`;

test("replay of the same policy refunds what the server turned away", async (t) => {
  const answer = onCall((x) =>
    x.message.params.arguments.n <= 2 ? x.send(error(-32602, x.id)) : x.plainly(),
  );
  const { ann, outcomes, assertUnchanged } = await withHistory(t, ONE_READ, answer);
  assert.deepEqual(await outcomes(ann, "read", "read", "read", "read"), [
    -32602,
    -32602,
    "allowed",
    "limit_exceeded",
  ]);
  await assertUnchanged(4);
});

test("replay of the same policy refunds what never reached the server", async (t) => {
  const { server, ann, outcomes, assertUnchanged } = await withHistory(t, ONE_READ);
  server.stop();
  assert.deepEqual(await outcomes(ann, "read", "read"), [-32603, -32603]);
  await assertUnchanged(2);
});

test("replay of the same policy applies a grant's own refusals and limits", async (t) => {
  const { workspace, ann, outcomes, assertUnchanged } = await withHistory(
    t,
    `tools: {send: {}, read: {${limit(2)}}}\n`,
  );
  const own = workspace.write("own.yaml", `tools: {send: {action: deny}, read: {${limit(1)}}}\n`);
  const bob = await grant(workspace, "bob", "--policy", own);
  assert.deepEqual(await outcomes(bob, "send", "read", "read"), ["denied", "allowed", "limit_exceeded"]);
  assert.deepEqual(await outcomes(ann, "send", "read", "read"), ["allowed", "allowed", "limit_exceeded"]);
  await assertUnchanged(6);
});

test("replay of the same policy charges nothing for calls that were never approved", async (t) => {
  const policy = `tools: {pay: {action: require_approval}, read: {}, "*": {${limit(1)}}}\n`;
  const { ann, outcomes, assertUnchanged } = await withHistory(t, policy);
  assert.deepEqual(await outcomes(ann, "pay", "pay"), ["approval_pending", "approval_pending"]);
  assert.deepEqual(await outcomes(ann, "read", "read"), ["allowed", "limit_exceeded"]);
  await assertUnchanged(4);
});

test("replay of the same policy follows a reset of a counter", async (t) => {
  const { workspace, ann, outcomes, assertUnchanged } = await withHistory(t, ONE_READ);
  assert.deepEqual(await outcomes(ann, "read", "read"), ["allowed", "limit_exceeded"]);
  await administer(workspace, "reset", "--counter", "cap");
  assert.deepEqual(await outcomes(ann, "read", "read"), ["allowed", "limit_exceeded"]);
  await assertUnchanged(4);
});

test("replay of the same policy follows a reset of marks", async (t) => {
  const policy = `tools: {read: {marks: [tainted]}, send: {action: deny, ${IS_MARKED}}}\n`;
  const { workspace, ann, outcomes, assertUnchanged } = await withHistory(t, policy);
  assert.deepEqual(await outcomes(ann, "read", "send"), ["allowed", "denied"]);
  await administer(workspace, "reset", "--marks", "--caller", "ann");
  assert.deepEqual(await outcomes(ann, "send", "read", "send"), ["allowed", "allowed", "denied"]);
  await assertUnchanged(5);
});

test("replay of the same policy for one caller counts what others took of a global limit", async (t) => {
  const { workspace, ann, outcomes, assertUnchanged } = await withHistory(t, ONE_READ);
  assert.deepEqual(await outcomes(ann, "read"), ["allowed"]);
  assert.deepEqual(await outcomes(await grant(workspace, "bob"), "read"), ["limit_exceeded"]);
  await assertUnchanged(1, "--caller", "bob");
});

test("replay of the same policy refunds nothing that the proxy kept", async (t) => {
  const answer = onCall((x) => x.send(error(-32600, null), 500));
  const { ann, outcomes, assertUnchanged } = await withHistory(t, ONE_READ, answer);
  assert.deepEqual(await outcomes(ann, "read", "read"), [-32600, "limit_exceeded"]);
  await assertUnchanged(2);
});

test("replay of the same policy charges nothing for what a revoked grant's policy refused", async (t) => {
  const { workspace, ann, outcomes, replay } = await withHistory(t, ONE_READ);
  const bob = await grant(workspace, "bob", "--policy", workspace.write("own.yaml", "default: deny\n"));
  assert.deepEqual([await outcomes(bob, "read"), await outcomes(ann, "read")], [["not_listed"], ["allowed"]]);
  await administer(workspace, "grants", "revoke", "bob");
  const { unchanged, unjudged, changes } = await replay(`${ONE_READ}# The same again.\n`);
  assert.deepEqual([unchanged, unjudged.map(({ path }) => path), changes], [1, ["the grant's policy"], []]);
});

test("replay takes a call for a free round only after the server asked for input", async (t) => {
  const answer = onCall((x) =>
    x.message.params.requestState
      ? x.plainly()
      : x.send(result({ resultType: "input_required", requestState: "given" }, x.id)),
  );
  const { workspace, gate } = await guarded(t, ALLOW_ALL, answer);
  for (const requestState of [undefined, "given", "made up"])
    await gate.post(...modern("tools/call", { name: "read", requestState }));
  const next = workspace.write("next.yaml", ONE_READ);
  const report = JSON.parse(workspace.run("replay", "-c", next, "--json").stdout);
  assert.deepEqual([report.unchanged, report.changes.map(({ calls }) => calls)], [2, [1]]);
});
