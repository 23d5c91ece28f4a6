// Starting, refusing to start, and stopping.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { records } from "./support/audit.js";
import { READ_ONLY, until, Workspace } from "./support/callgate.js";
import { call, modern, RawClient, readReply } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const UPSTREAM = ["--upstream", "http://127.0.0.1:1/mcp"];

test("a wrong command line exits 2 and says what to do", (t) => {
  const workspace = new Workspace(t);
  const usual = ["-c", workspace.write("p.yaml", READ_ONLY), "--port", "0"];
  for (const [args, says] of [
    [UPSTREAM, /give -c POLICY/],
    [usual, /--upstream/],
    [[...usual, "--upstrem", "x"], /did you mean --upstream/],
    [[...usual, "--upstream", "example.com"], /http or https/],
    [[...usual, ...UPSTREAM, "--timeout", "soon"], /--timeout cannot be "soon"/],
    [[...usual, ...UPSTREAM, "--header", "Bearer hunter2"], /Name: value/],
    [[...usual, ...UPSTREAM, "--header", "A: b\r\nC: hunter2"], /line break/],
    [[...usual, ...UPSTREAM, "--pass-header", "Transfer-Encoding"], /--pass-header cannot be/],
  ]) {
    const { status, stderr } = workspace.run(...args);
    assert.equal(status, 2, stderr);
    assert.match(stderr, says);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

test("it does not start on a bad policy, a missing secret or an open door", (t) => {
  const workspace = new Workspace(t);
  const refusal = (policy, ...flags) => {
    const { status, stderr } = workspace.run(
      "-c",
      workspace.write("p.yaml", policy),
      "--port",
      "0",
      ...UPSTREAM,
      ...flags,
    );
    assert.equal(status, 1, stderr);
    return stderr;
  };
  assert.match(
    refusal("defualt: deny\ntools: {a: {action: dney}}"),
    /p\.yaml:1:1: .*"default".*p\.yaml:2:21: .*"deny"/s,
  );
  assert.match(refusal(READ_ONLY, "--header", "A: ${UNSET}"), /UNSET/);
  assert.match(refusal(READ_ONLY, "--bind", "0.0.0.0"), /CALLGATE_TOKEN.*--allow-anonymous/);
  assert.match(
    refusal(READ_ONLY, "--trusted-proxy", "127.0.0.1"),
    /--trusted-proxy says that a proxy stands in front.*CALLGATE_TOKEN/,
  );
  workspace.env.CALLGATE_TOKEN = "";
  assert.match(refusal(READ_ONLY), /CALLGATE_TOKEN is empty/);
});

test("flags can come from the environment, and the command line wins", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  Object.assign(workspace.env, {
    CALLGATE_POLICY: workspace.write("p.yaml", READ_ONLY),
    CALLGATE_UPSTREAM: server.url,
    CALLGATE_TRANSPORT: "http",
    CALLGATE_PORT: "tcp://callgate:8080",
    CALLGATE_HEADER: "A: 1\nB: 2",
    CALLGATE_NAME: "loser",
  });
  const [, url] = await workspace.spawn(["--name", "winner"]).logs(/as winner.*listening on (\S+)/s);
  await new RawClient(url).post(call("read"));
  assert.deepEqual([server.seen[0].headers.a, server.seen[0].headers.b], ["1", "2"]);
});

test("SIGTERM lets calls finish, and ends the streams that never would", async (t) => {
  const answer = (x) => x.method === "tools/call" || x.stream();
  const { gate, server } = await guarded(t, READ_ONLY, answer, "--drain-timeout", "1m");
  const idle = gate.raw("");
  const stream = await gate.open(undefined, {}, { method: "GET" });
  const subscription = await gate.open(...modern("subscriptions/listen", { notifications: {} }, 8));
  const slow = gate.post(call("read"));
  await until(() => server.calls.length === 1);

  const exited = gate.process.stop();
  assert.deepEqual([await idle, (await readReply(stream)).events], ["", []]);
  assert.equal(
    (await readReply(subscription)).last.result._meta["io.modelcontextprotocol/subscriptionId"],
    8,
  );
  await assert.rejects(gate.post(call("read")), /ECONNREFUSED/);
  server.calls[0].plainly();
  assert.match((await slow).text, /done/);
  assert.equal(await exited, 0);
});

test("a call that outlasts the drain is answered with an error", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, () => {});
  const slow = gate.post(call("read", {}, 3));
  await until(() => server.calls.length === 1);
  assert.equal(await gate.process.stop(), 0);
  const reply = await slow;
  assert.deepEqual([reply.status, reply.last.id], [503, 3]);
});

for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
  test(`${signal} at any moment of a stop leaves the audit log whole, and the status 0`, async (t) => {
    const { gate, server, workspace } = await guarded(t, READ_ONLY);
    const piped = await workspace.piped(READ_ONLY, server.url).initialize();
    for (const [proxy, beginToStop] of [
      [gate.process, () => gate.process.stop()],
      [piped.process, () => piped.input.end()],
    ]) {
      beginToStop();
      while (proxy.child.kill(signal)) await nextTurn();
      assert.equal(await proxy.exited, 0);
    }
    assert.equal(records(workspace, "stop").length, 2);
  });
}

test("a log that nobody reads does not stop the calls", async (t) => {
  const { gate } = await guarded(t, READ_ONLY);
  gate.process.child.stderr.pause();
  for (let round = 0; round < 1200; round++) await gate.post(call("x".repeat(200)));
  assert.match((await gate.post(call("read"))).text, /done/);
  gate.process.child.stderr.resume();
  await until(async () => (await gate.post(call("x"))) && /log lines were dropped/.test(gate.process.log));
});
