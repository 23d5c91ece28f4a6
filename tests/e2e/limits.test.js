// Limits through the running proxy, on each store.
import assert from "node:assert/strict";
import { test } from "node:test";
import { freePort, until, Workspace } from "./support/callgate.js";
import { call, error, modern, result, text } from "./support/client.js";
import { capped, load, passed } from "./support/limits.js";
import { event, recorder } from "./support/recorder.js";
import { STORES } from "./support/redis.js";

for (const [name, choose] of Object.entries(STORES)) {
  async function setUp(t, policy, answer) {
    const workspace = new Workspace(t);
    const flags = await choose(workspace);
    const server = await recorder(workspace, answer);
    const start = (url = server.url) => workspace.proxy(policy, url, ...flags, "--state-timeout", "20s");
    return { workspace, flags, server, start, gate: await start() };
  }

  test(`${name}: two processes under load admit exactly max calls`, async (t) => {
    const { gate, start, server } = await setUp(t, capped(300));
    const loads = [await start(), gate].map((each) => load(each, "read"));
    await until(() => loads.every(({ outcomes }) => outcomes.includes("limit_exceeded")), 60);
    await Promise.all(loads.map((each) => each.stop()));
    const allowed = loads.flatMap((each) => each.outcomes).filter((code) => code === "allowed");
    assert.deepEqual([allowed.length, server.calls.length], [300, 300]);
  });

  test(`${name}: kill -9 under load lets no call too many through`, async (t) => {
    const { gate, start, server } = await setUp(t, capped(400));
    const loops = 8;
    for (const mark of [50, 150, 250]) {
      const victims = [await start(), await start()];
      const loads = victims.map((each) => load(each, "read", loops));
      await until(() => server.calls.length >= mark, 60);
      await Promise.all([
        ...victims.map((each) => each.process.stop("SIGKILL")),
        ...loads.map((each) => each.stop()),
      ]);
    }
    const rest = load(gate, "read");
    await until(() => rest.outcomes.includes("limit_exceeded"), 60);
    await rest.stop();
    // Only a call that was charged and not yet sent can be lost.
    assert.ok(
      server.calls.length <= 400 && server.calls.length >= 400 - 6 * loops,
      `${server.calls.length} calls`,
    );
  });

  test(`${name}: a charge is given back only if the server cannot have acted`, async (t) => {
    const answers = {
      params: (x) => x.send(error(-32602)),
      streamed: (x) => x.stream(event(error(-32601))).end(),
      header: (x) => x.send(error(-32020, null), 400),
      internal: (x) => x.send(error(-32603)),
      isError: (x) => x.send(result({ ...text("failed"), isError: true })),
      page: (x) => x.send("no", 400),
      lost: (x) => x.socket.destroy(),
      gateway: (x) => x.send(error(-32600, null), 502),
      otherId: (x) => x.stream(event(error(-32602, 2))).end(),
    };
    const { gate, workspace, flags } = await setUp(t, capped(99), (x) =>
      answers[x.message.params.arguments.how](x),
    );
    const used = {};
    for (const how of Object.keys(answers)) {
      await gate.post(call("read", { how }));
      used[how] = JSON.parse(workspace.run("status", "--json", ...flags).stdout).counters[0]?.used ?? 0;
    }
    assert.deepEqual(used, {
      params: 0,
      streamed: 0,
      header: 0,
      internal: 1,
      isError: 2,
      page: 3,
      lost: 4,
      gateway: 5,
      otherId: 6,
    });
  });

  test(`${name}: count_errors keeps an error's charge, but not that of an unsent call`, async (t) => {
    const { start, workspace } = await setUp(t, capped(1, ", count_errors: true"));
    const port = await freePort();
    const gate = await start(`http://127.0.0.1:${port}/mcp`);
    assert.equal((await gate.post(call("read"))).status, 502);
    await recorder(workspace, (x) => x.send(error(-32602)), { port });
    assert.equal(await passed(gate, 2), 1);
  });

  test(`${name}: an error on a resumed stream is given back, and a provoked one is not`, async (t) => {
    const { gate } = await setUp(t, capped(2), (x) => {
      if (x.method === "tools/call") x.stream(`id: e${x.id}\ndata:\n\n`).end();
      else if (x.verb === "GET") x.stream(event(error(-32602, 1))).end();
      else if (x.message.result) x.send(error(-32600, x.id), 400);
      else x.plainly();
    });
    const session = await gate.initialize();
    await gate.post(call("read", {}, 1), session);
    await gate.post(undefined, { ...session, "Last-Event-ID": "e1" }, { method: "GET" });
    await gate.post(call("read", {}, 2), session);
    await gate.post(result({}, 2), session);
    assert.equal((await gate.post(call("read", {}, 3), session)).decision, undefined);
    assert.equal((await gate.post(call("read", {}, 4), session)).decision.code, "limit_exceeded");
  });

  test(`${name}: one charge covers ten rounds of one call, on any process`, async (t) => {
    const asking = (x) =>
      x.send(result({ resultType: "input_required", requestState: `after ${x.id}` }, x.id));
    const { gate, start, server } = await setUp(t, capped(1), asking);
    const gates = [gate, await start()];
    const round = async (id, params) =>
      (await gates[id % 2].post(...modern("tools/call", { name: "read", ...params }, id))).decision?.code;
    assert.equal(await round(1, { arguments: { a: 1, b: 2 } }), undefined);
    assert.equal(await round(2, { arguments: { a: 1, b: 3 }, requestState: "after 1" }), "limit_exceeded");
    assert.equal(await round(2, { arguments: { a: 1, b: 2 }, inputResponses: {} }), "limit_exceeded");
    for (let id = 2; id <= 11; id++)
      await round(id, { arguments: { b: 2, a: 1 }, requestState: `after ${id - 1}` });
    assert.equal(await round(12, { arguments: { a: 1, b: 2 }, requestState: "after 1" }), "limit_exceeded");
    assert.equal(server.calls.length, 10);
  });

  test(`${name}: a session's limit follows it to another process`, async (t) => {
    const { gate, start } = await setUp(t, capped(2).replace("global", "session"));
    const [first, second] = [await gate.initialize(), await gate.initialize()];
    const other = await start();
    assert.deepEqual(
      [
        await passed(gate, 1, first),
        await passed(other, 3, first),
        await passed(other, 3, second),
        await passed(gate, 3),
      ],
      [1, 1, 2, 2],
    );
  });

  test(`${name}: status shows a counter, and reset clears it`, async (t) => {
    const { gate, workspace, flags } = await setUp(t, capped(2));
    await passed(gate, 2);
    const { decision } = await gate.post(call("read"));
    assert.ok(decision.retryAfterSeconds > 3500 && decision.retryAfterSeconds <= 3600);
    assert.match(workspace.run("status", ...flags).stdout, /read +cap +all +2 +2 +3600s +\S+Z \(in /);
    for (const wrong of [
      ["--counter", "cop"],
      ["--counter", "cap", "--server", "other"],
      ["--counter", "cap", "--caller", "other"],
    ])
      assert.equal(workspace.run("reset", ...wrong, ...flags).status, 1);
    assert.equal(workspace.run("reset", "--counter", "read.cap", ...flags).status, 0);
    assert.equal(await passed(gate, 3), 2);
  });
}
