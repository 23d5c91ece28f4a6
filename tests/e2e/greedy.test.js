// Slow and greedy clients meet their limits, while every call of a well-behaved one is served.
import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until, Workspace } from "./support/callgate.js";
import { call, encode, HELLO, postHead, request, statusesIn, text } from "./support/client.js";
import { UNTIDY } from "./support/official.js";
import { onCall, recorder } from "./support/recorder.js";
import { daemon, grant } from "./support/team.js";

const CROWD = 20;
const several = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const padded = (size) => call("read", { padding: "x".repeat(size) });

/** A daemon that a greedy caller and a bystander share. */
async function shared(t, limits, answer) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, answer);
  const servers = { one: { url: server.url }, local: { command: UNTIDY } };
  const team = await daemon(workspace, { auth: { grants: true }, limits, servers });
  const [greedy, polite] = [await grant(workspace, "greedy"), await grant(workspace, "polite")];
  const gate = team.at("one");
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  workspace.defer(() => agent.destroy());

  const head = (length) =>
    postHead(`Authorization: ${greedy.Authorization}\r\nContent-Length: ${length}\r\n\r\n`, "/mcp/one");

  /** A greedy client's socket, which collects what it gets in `received`. */
  function connect(bytes) {
    const socket = Object.assign(gate.connect(), { received: "" });
    socket.on("error", () => {}).on("data", (data) => (socket.received += data));
    socket.write(bytes);
    workspace.defer(() => socket.destroy());
    return socket;
  }

  /** Calls before, throughout and after `misbehave`, on new connections unless it is to `keepAlive`. */
  async function besideBystander(misbehave, { message = call("read"), keepAlive = false } = {}) {
    const expectService = async () => {
      const reply = await gate.post(message, polite, { agent: keepAlive && agent });
      assert.deepEqual(reply.last?.result, text("done"), reply.text);
    };
    await expectService();
    let isOver = false;
    const keepCalling = async () => {
      while (!isOver) await expectService().then(() => sleep(10));
    };
    await Promise.all([keepCalling(), misbehave(expectService).finally(() => (isOver = true))]);
    await expectService();
  }

  const framed = (message) => head(encode(message).length) + encode(message);
  return { team, server, greedy, polite, head, framed, connect, besideBystander };
}

const allClosed = (sockets) => until(() => sockets.every((socket) => socket.destroyed), 60);
const allAnswered = (sockets) => until(() => sockets.every((socket) => socket.received), 60);
const statusesOf = (sockets) => sockets.flatMap((socket) => statusesIn(socket.received));

/** Never silent for long, so only a limit on the whole can end it. */
function trickle(socket) {
  const timer = setInterval(() => socket.write("x"), 50);
  return socket.on("close", () => clearInterval(timer));
}

test("headers and bodies that trickle are cut off", async (t) => {
  const limits = { header_timeout: "2s", client_timeout: "2s" };
  const { head, connect, besideBystander } = await shared(t, limits);
  await besideBystander(async () => {
    const inHeaders = several(CROWD, () => trickle(connect("POST /mcp/one HTTP/1.1\r\nX-Slow: ")));
    const inBody = several(CROWD, () => trickle(connect(head(10_000))));
    await allClosed([...inHeaders, ...inBody]);
    assert.deepEqual([statusesOf(inHeaders), statusesOf(inBody)], [[], Array(CROWD).fill(408)]);
  });
});

test("clients that never read hold their server back, and are let go", async (t) => {
  const piece = `data: ${encode({ jsonrpc: "2.0", method: "x", params: { s: "x".repeat(60_000) } })}\n\n`;
  const poured = [];
  const pour = (x) => {
    const stream = x.stream();
    let bytes = 0;
    const fill = () => {
      do bytes += piece.length;
      while (stream.write(piece));
    };
    stream.on("drain", fill).on("close", () => poured.push(bytes));
    fill();
  };
  const answer = onCall((x) => (x.message.params.name === "endless" ? pour(x) : x.plainly()));
  const { framed, connect, besideBystander } = await shared(t, { client_timeout: "2s" }, answer);
  await besideBystander(async () => {
    const deaf = several(4, () => connect(framed(call("endless"))).pause());
    await until(() => poured.length === deaf.length, 60);
    // The kernel's buffers on the way take some megabytes.
    assert.ok(Math.max(...poured) < 64e6, `the server wrote ${poured} bytes`);
  });
});

test("oversized bodies and headers are refused", async (t) => {
  const { framed, connect, besideBystander } = await shared(t, { max_body: "64KiB", max_header: "8KiB" });
  await besideBystander(async () => {
    const endless = framed(padded(1e6))
      .replace(/Content-Length: \d+/, "Transfer-Encoding: chunked")
      .replace("\r\n\r\n", "\r\n\r\nfffff\r\n");
    const longHeader = framed(call("read")).replace("Host:", `X-Long: ${"x".repeat(9000)}\r\nHost:`);
    const sockets = [framed(padded(1e6)), endless, longHeader].map((bytes) =>
      several(CROWD, () => connect(bytes)),
    );
    await allClosed(sockets.flat());
    assert.deepEqual(
      sockets.map(statusesOf),
      [413, 413, 431].map((status) => Array(CROWD).fill(status)),
    );
  });
});

test("a caller that hoards connections gets only its share", async (t) => {
  const limits = { per_caller: { connections: 8 } };
  const { framed, connect, besideBystander } = await shared(t, limits);
  await besideBystander(async (expectService) => {
    const sockets = several(8 + CROWD, () => connect(framed(call("read"))));
    await allAnswered(sockets);
    assert.deepEqual(statusesOf(sockets).sort(), [...Array(8).fill(200), ...Array(CROWD).fill(429)]);
    await expectService();
  });
});

test("when strangers take all connections, a client that has one keeps it", async (t) => {
  const { connect, besideBystander } = await shared(t, { max_connections: 8, header_timeout: "2m" });
  const crowdIn = async (expectService) => {
    const sockets = several(7 + CROWD, () => connect(""));
    await until(() => sockets.filter((socket) => socket.destroyed).length >= CROWD - 7, 60);
    await expectService();
  };
  await besideBystander(crowdIn, { keepAlive: true });
});

test("a caller that leaves large bodies unfinished leaves room for another's", async (t) => {
  const { framed, connect, besideBystander } = await shared(t, { max_buffered: "4MiB" });
  const hoard = async (expectService) => {
    // Three fit in its share, which is a quarter. Fewer stay if two threads refuse one each at the same time.
    const sockets = several(3 + CROWD, () => connect(framed(padded(300_000)).slice(0, -1)));
    await until(() => statusesOf(sockets).length >= CROWD, 60);
    await expectService();
    assert.deepEqual(new Set(statusesOf(sockets)), new Set([429]));
    assert.ok(statusesOf(sockets).length < sockets.length, "some bodies are held");
  };
  await besideBystander(hoard, { message: padded(300_000) });
});

test("a caller that opens sessions without end leaves some for another", async (t) => {
  const limits = { per_caller: { sessions: 4, children: 2 } };
  const { team, greedy, polite, besideBystander } = await shared(t, limits);
  await besideBystander(async () => {
    for (const [name, share] of Object.entries({ one: 4, local: 2 })) {
      const gate = team.at(name);
      const earlier = await gate.initialize(polite);
      const replies = await Promise.all(
        several(share + CROWD, () => gate.post(request("initialize", HELLO), greedy)),
      );
      const statuses = replies.map((reply) => reply.status).sort();
      assert.deepEqual(statuses, [...Array(share).fill(200), ...Array(CROWD).fill(429)], name);
      for (const session of [earlier, await gate.initialize(polite)])
        assert.ok((await gate.post(call("read"), session)).last.result);
    }
  });
});

test("a flood of pipelined requests goes one at a time, and takes turns with others", async (t) => {
  const flood = 1000;
  const answer = onCall((x) => (x.id === "first" ? undefined : x.plainly()));
  const { server, framed, connect, besideBystander } = await shared(t, {}, answer);
  const flooded = () => server.calls.filter((x) => x.message.params.name === "flood");
  await besideBystander(async (expectService) => {
    const socket = connect(several(flood, (id) => framed(call("flood", {}, id || "first"))).join(""));
    await until(() => flooded().length > 0);
    await expectService();
    assert.equal(flooded().length, 1);
    flooded()[0].plainly();
    await expectService();
    assert.ok(flooded().length < flood);
    await until(() => statusesIn(socket.received).length >= flood, 60);
    assert.deepEqual(statusesIn(socket.received), Array(flood).fill(200));
  });
});
