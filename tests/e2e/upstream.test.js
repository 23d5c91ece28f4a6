// Reaching the server: the pool, redirects, credentials and TLS.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { freePort, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { certify } from "./support/certificates.js";
import { call, result, text } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

test("a connection that closed with its answer is not used again", async (t) => {
  const answer = (x) => {
    const body = JSON.stringify(result(text("done"), x.id));
    x.socket.end(
      `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
  };
  const { gate, server } = await guarded(t, READ_ONLY, answer, "--threads", "1");
  const closed = () => server.seen.every((x) => x.socket.writableFinished);
  for (let n = 0; n < 30; n++) {
    assert.equal((await gate.post(call("read"))).status, 200);
    await until(closed);
  }
});

test("a large answer that only the connection's end frames is not taken for whole if it is cut", async (t) => {
  const whole = JSON.stringify(result(text("x".repeat(900_000))));
  const answer = (x) =>
    x.socket.end(
      `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n${whole.slice(0, x.message.params.arguments.end)}`,
    );
  const { gate } = await guarded(t, READ_ONLY, answer);
  assert.equal((await gate.post(call("read"))).text, whole);
  await assert.rejects(gate.post(call("read", { end: -10 })), /aborted/);
});

test("connections are kept, and a call that may have run is never repeated", async (t) => {
  const answer = (x) => (x.id === 3 ? x.socket.destroy() : x.plainly());
  const { gate, server } = await guarded(t, READ_ONLY, answer, "--threads", "1");
  const statuses = [];
  for (const id of [1, 2, 3, 4]) statuses.push((await gate.post(call("read", {}, id))).status);
  assert.deepEqual(statuses, [200, 200, 502, 200]);
  assert.deepEqual(
    server.calls.map((x) => x.id),
    [1, 2, 3, 4],
  );
  assert.equal(new Set(server.calls.map((x) => x.socket)).size, 2);
});

test("a connection that the server closed while idle is not used", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, undefined, "--threads", "1");
  for (let round = 0; round < 5; round++) {
    assert.equal((await gate.post(call("read"))).status, 200);
    const { socket } = server.seen.at(-1);
    socket.end();
    await until(() => socket.destroyed);
  }
});

test("concurrent calls each get their own answer", async (t) => {
  const echo = (x) => setTimeout(() => x.send(result(text(x.message.params.arguments.n), x.id)), x.id % 7);
  const { gate } = await guarded(t, READ_ONLY, echo, "--threads", "3");
  const numbers = Array.from({ length: 200 }, (_, n) => n);
  const replies = await Promise.all(numbers.map((n) => gate.post(call("read", { n }, n))));
  assert.deepEqual(
    replies.map((reply) => reply.last.result.content[0].text),
    numbers,
  );
});

test("a server may be down at the start, and come later", async (t) => {
  const workspace = new Workspace(t);
  const port = await freePort();
  const gate = await workspace.proxy(READ_ONLY, `http://user:hunter2@localhost:${port}/mcp?key=hunter2`);
  const reply = await gate.post(call("read", {}, 5));
  assert.deepEqual([reply.status, reply.last.id], [502, 5]);
  assert.doesNotMatch(reply.text + gate.process.log, /hunter2/);
  const server = await recorder(workspace, undefined, { port });
  assert.equal((await gate.post(call("read"))).status, 200);
  assert.equal(server.seen[0].headers.authorization, `Basic ${btoa("user:hunter2")}`);
});

test("only 307 and 308 within the origin are followed", async (t) => {
  const { gate, server, workspace } = await guarded(t, READ_ONLY, (x) => {
    const { status, to } = x.message.params.arguments;
    if (x.path === "/mcp/") x.plainly();
    else x.send("moved", status, { Location: to });
  });
  const other = await recorder(workspace);
  const outcome = async (status, to) => (await gate.post(call("read", { status, to }))).status;
  assert.deepEqual([await outcome(307, "/mcp/"), await outcome(308, `${server.url}/`)], [200, 200]);
  assert.deepEqual(
    [await outcome(302, "/mcp/"), await outcome(307, other.url), await outcome(307, "/mcp")],
    [502, 502, 502],
  );
  assert.deepEqual(other.seen, []);
});

test("a challenge reaches the client only if the credential is the client's", async (t) => {
  const challenge = (x) => x.send("", 401, { "WWW-Authenticate": "Bearer realm=x" });
  const { gate, server, workspace } = await guarded(t, READ_ONLY, challenge);
  const holding = await workspace.proxy(READ_ONLY, server.url, "--header", "Authorization: Bearer ours");
  const replies = [
    await gate.post(call("read")),
    await holding.post(call("read"), { Authorization: "Bearer theirs" }),
  ];
  assert.deepEqual(
    replies.map((reply) => [reply.status, reply.headers["www-authenticate"]]),
    [
      [401, "Bearer realm=x"],
      [502, undefined],
    ],
  );
  assert.equal(server.seen[1].headers.authorization, "Bearer ours");
});

test("HTTPS needs a trusted certificate for the very host", async (t) => {
  const workspace = new Workspace(t);
  const { key, certificate: cert } = certify(workspace, "DNS:localhost");
  const echo = (x) => x.send(result(text(x.message.params.arguments.s), x.id));
  const server = await recorder(workspace, echo, {
    tls: { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
  });
  const through = (host, ...flags) =>
    workspace.proxy(READ_ONLY, `https://${host}:${server.port}/mcp`, ...flags);

  assert.match((await (await through("localhost")).post(call("read"))).text, /self-signed.*--ca-file/);
  assert.match((await (await through("127.0.0.1", "--ca-file", cert)).post(call("read"))).text, /mismatch/);
  assert.deepEqual(server.seen, []);

  const gate = await through("localhost", "--ca-file", cert, "--threads", "1");
  for (const s of ["small", "x".repeat(8_000_000), "again"]) {
    assert.equal((await gate.post(call("read", { s }))).last.result.content[0].text, s);
  }
  assert.equal(server.seen[0].socket.servername, "localhost");
  assert.equal(server.seen[0].socket, server.seen[2].socket);
});

test("a redirect that names no query keeps the upstream URL's", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, (x) =>
    x.path.startsWith("/mcp/") ? x.plainly() : x.send("", 307, { Location: "/mcp/" }),
  );
  await (await workspace.proxy(READ_ONLY, `${server.url}?key=k`)).post(call("read"));
  assert.equal(server.seen.at(-1).path, "/mcp/?key=k");
});
