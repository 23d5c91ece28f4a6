// Lists are filtered, all else streams, and every request gets an answer.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { READ_ONLY, until, Workspace } from "./support/callgate.js";
import {
  call,
  encode,
  error,
  events,
  framed,
  modern,
  nextMessage,
  readReply,
  request,
  result,
  text,
} from "./support/client.js";
import { event, PROGRESS, recorder, TOOLS } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const LIST = request("tools/list");
const LISTING = encode(result({ tools: TOOLS }));

/** Sends `message` once for each way of answering it, and returns the replies. */
async function repliesTo(t, message, answers, ...flags) {
  const { gate, server } = await guarded(t, READ_ONLY, (x) => answers[server.seen.length - 1](x), ...flags);
  const replies = [];
  while (replies.length < answers.length) replies.push(await gate.post(message));
  return replies;
}

test("a list is filtered however it comes", async (t) => {
  const huge = encode(result({ tools: [{ ...TOOLS[0], description: "x".repeat(3_000_000) }, TOOLS[1]] }));
  const replies = await repliesTo(t, LIST, [
    (x) => x.send(LISTING, 200, { "Content-Type": "application/json;charset=UTF-8" }),
    (x) => x.send(LISTING, 200, { "Content-Type": "text/plain" }),
    (x) => x.send(LISTING, 500),
    (x) => x.send(`[${LISTING}]`),
    (x) => x.send(huge),
    (x) => x.stream(event(huge)).end(),
    (x) => x.stream("id: 1\ndata:\n\n", event(PROGRESS), event(`[${encode(PROGRESS)},${LISTING}]`)).end(),
    (x) => x.stream(...`event:message\rdata:${LISTING.replace(",", ",\rdata:")}\r\r`).end(),
  ]);
  for (const reply of replies) assert.deepEqual(reply.tools, ["read"]);
});

test("a list that cannot be filtered becomes an error", async (t) => {
  const answers = [
    (x) => x.send(LISTING.slice(0, -1)),
    (x) => x.send(LISTING.slice(0, -1), 500),
    (x) => x.send(LISTING + LISTING),
    (x) => x.send(LISTING.replace('"id":1', '"id":2')),
    (x) => x.send(LISTING.replace("tools", "Tools")),
    (x) => x.send(LISTING, 200, { "Content-Encoding": "gzip" }),
    (x) => x.send(result({ tools: TOOLS, pad: "x".repeat(2_000_000) })),
    (x) => x.stream(event(LISTING.slice(0, -1))).end(),
    (x) => x.stream(event(LISTING.slice(1))).end(),
    (x) => x.stream(`data: ${LISTING}`).end(),
  ];
  for (const reply of await repliesTo(t, LIST, answers, "--max-message", "1MiB")) {
    assert.deepEqual([reply.last.id, "error" in reply.last], [1, true]);
    assert.doesNotMatch(JSON.stringify(reply), /wipe/);
  }
});

test("a list on a call's stream is filtered, but a call's own result is not", async (t) => {
  const own = { ...text("done"), tools: TOOLS };
  const [swapped, proper] = await repliesTo(t, call("read"), [
    (x) => x.stream(event(LISTING)).end(),
    (x) => x.send(result(own)),
  ]);
  assert.deepEqual([swapped.tools, proper.last.result], [["read"], own]);
});

test("a request is answered under its own id however the server fails", async (t) => {
  const big = encode(result(text("x".repeat(1_000_000)), "q"));
  const cases = [
    [502, (x) => x.socket.destroy()],
    [502, (x) => x.socket.end("nonsense\r\n\r\n")],
    [
      502,
      (x) =>
        x.socket.end('HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"id"'),
    ],
    [502, (x) => x.send("", 202)],
    [502, (x) => x.send("<html>", 200, { "Content-Type": "text/html" })],
    [502, (x) => x.send(result({}, "other"))],
    [503, (x) => x.send("busy", 503, { "Content-Type": "text/html" })],
    [200, (x) => x.send(error(-32600, null))],
    [200, (x) => x.stream(event(PROGRESS)).end()],
    [200, (x) => x.stream().end(`data: ${big.slice(0, -9)}`)],
  ];
  // Only these have a time-out, as it could overtake the others' answers on a busy machine.
  const silences = [
    [504, () => {}],
    [200, (x) => x.stream(event(PROGRESS))],
  ];
  const ask = (some, ...flags) =>
    repliesTo(
      t,
      call("read", {}, "q"),
      some.map(([, answer]) => answer),
      ...flags,
    );
  const replies = await Promise.all([ask(cases), ...silences.map((each) => ask([each], "--timeout", "3s"))]);
  assert.deepEqual(
    replies.flat().map((reply) => [reply.status, reply.last.id, "error" in reply.last]),
    [...cases, ...silences].map(([status]) => [status, "q", true]),
  );
});

test("a server's own errors pass as they are, and its 1xx is dropped", async (t) => {
  const own = encode(error(-32022, null));
  const [refused, hinted] = await repliesTo(t, call("read"), [
    (x) => x.send(own, 400, { "Retry-After": "3", "Set-Cookie": "a=b" }),
    (x) => {
      x.response.writeProcessing();
      x.plainly();
    },
  ]);
  assert.deepEqual([refused.status, refused.text, refused.headers["retry-after"]], [400, own, "3"]);
  assert.equal(refused.headers["set-cookie"], undefined);
  assert.match(hinted.text, /done/);
});

test("results beyond the size that can be held still stream", async (t) => {
  const big = result(text("x".repeat(12_000_000)));
  const answers = [(x) => x.send(big), (x) => x.stream(event(big, "id: 7\n")).end()];
  const replies = await repliesTo(t, call("read"), answers, "--max-message", "1MiB");
  for (const reply of replies) assert.equal(reply.text, encode(big));
  assert.deepEqual(
    replies[1].events.map((each) => each.id),
    ["7"],
  );
});

test("headers and each event are sent at once", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, (x) => x.stream());
  const stream = events(await gate.open(call("read")));
  for (const message of [PROGRESS, result(text("done"))]) {
    server.seen[0].response.write(event(message));
    assert.deepEqual(await nextMessage(stream), message);
  }
});

test("a JSON body that never ends is not held", async (t) => {
  const answer = (x) =>
    x.response.writeHead(200, { "Content-Type": "application/json" }).write('{"result":{"a":"');
  const { gate } = await guarded(t, READ_ONLY, answer);
  const response = await gate.open(call("read"));
  assert.equal(String(await once(response, "data")), '{"result":{"a":"');
  response.destroy();
});

test("a slow reader slows its writer, and that is not the server's silence", async (t) => {
  const piece = event({ ...PROGRESS, pad: "x".repeat(100_000) });
  let written = 0;
  const flood = async (x) => {
    for (const stream = x.stream(); written < 600; written++)
      if (!stream.write(piece)) await once(stream, "drain");
    x.response.end(event(result(text("done"))));
  };
  const { gate } = await guarded(t, READ_ONLY, flood, "--timeout", "2s");
  const response = await gate.open(call("read"));
  await sleep(2500);
  assert.ok(written < 300, `${written} events were taken from the server`);
  const reply = await readReply(response);
  assert.deepEqual([reply.events.length, reply.last.result], [601, text("done")]);
});

test("a client that leaves closes the server's connection, before or after its answer began", async (t) => {
  const { gate, server } = await guarded(t, READ_ONLY, (x) => x.id === 1 && x.stream());
  (await gate.open(...modern("tools/call", { name: "read" }))).destroy();
  const socket = gate.connect();
  socket.write(framed(call("read", {}, 2)));
  await until(() => server.seen.length === 2);
  socket.destroy();
  await until(() => server.seen.every((x) => x.socket.destroyed));
});

test("a list on a call's stream shows no hidden tool, however late it shows its shape", async (t) => {
  const late = encode(result({ pad: "x".repeat(600_000), tools: TOOLS }, 2));
  for (const flags of [[], ["--max-buffered", "1"]]) {
    const answers = [late, encode(result({ tools: [TOOLS[1], { name: "x".repeat(600_000) }] }, 2))].map(
      (list) => (x) => x.stream(event(list), event(result(text("done")))).end(),
    );
    for (const reply of await repliesTo(t, call("read"), answers, ...flags)) {
      assert.doesNotMatch(JSON.stringify(reply.events), /wipe/);
      assert.equal(reply.last.id, 1);
    }
  }
});

test("a named keep-alive does not spoil a list, and an error page does not quote one", async (t) => {
  const [kept, failed] = await repliesTo(t, LIST, [
    (x) => x.stream("event: ping\nid: 4\ndata: still here\n\n", event(LISTING)).end(),
    (x) => x.send(`[${LISTING}]`, 500),
  ]);
  assert.deepEqual([kept.events[0], kept.tools], [{ id: "4" }, ["read"]]);
  assert.deepEqual([failed.status, /wipe/.test(failed.text)], [500, false]);
});

test("an endless JSON answer to a GET is not held", async (t) => {
  const { gate } = await guarded(t, READ_ONLY, (x) => {
    x.response.writeHead(200, { "Content-Type": "application/json" }).write(encode(PROGRESS));
  });
  const [piece] = await once(await gate.open(undefined, {}, { method: "GET" }), "data");
  assert.deepEqual(JSON.parse(piece), PROGRESS);
});

test("answers that wait for clients who do not read count against --max-buffered", async (t) => {
  const huge = encode(result({ tools: [{ ...TOOLS[0], description: "x".repeat(24_000_000) }] }));
  const { gate } = await guarded(t, READ_ONLY, (x) => x.send(huge), "--max-buffered", "30MiB");
  const unread = await gate.open(LIST);
  assert.deepEqual([unread.statusCode, (await gate.post(LIST)).status], [200, 503]);
  await readReply(unread);
  // The thread that wrote it frees its room only after the last byte has gone.
  await until(async () => (await gate.post(LIST)).status === 200);
});

test("where callers are authenticated, no result may be cached for all", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.CALLGATE_TOKEN = "t";
  const shared = { tools: [], resources: [], cacheScope: "public" };
  const server = await recorder(workspace, (x) => x.send(result(shared)));
  const gate = await workspace.proxy(READ_ONLY, server.url);
  for (const method of ["tools/list", "resources/list"]) {
    const [body, headers] = modern(method);
    const reply = await gate.post(body, { ...headers, Authorization: "Bearer t" });
    assert.equal(reply.last.result.cacheScope, "private");
  }
});
