// A client and a server of different kinds of revision, at the server's own URL.
import assert from "node:assert/strict";
import { test } from "node:test";
import { records } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call, error, HELLO, notification, request, result, text } from "./support/client.js";
import { event } from "./support/recorder.js";
import {
  colour,
  FORM,
  inSession,
  META,
  SessionServer,
  stateless,
  StatelessServer,
  wordsOf,
} from "./support/revisions.js";
import { guarded } from "./support/setup.js";

const POLICY =
  "default: allow\nhide: [wipe]\ntools: {ask: {rate_limit: {max: 1, window: 1h, scope: global}}, pay: {action: require_approval, ask: client}}";
const ABLE = { capabilities: { elicitation: { form: {} } } };
const APPROVED = { action: "accept", content: { approve: true } };

async function before(t, server, ...flags) {
  const workspace = new Workspace(t);
  await server.start(workspace);
  return { workspace, server, gate: await workspace.proxy(POLICY, server.url, "--threads", "2", ...flags) };
}
const newServer = (t, options) => before(t, new StatelessServer("new", options));
const oldServer = (t, options) => before(t, new SessionServer("old", options), "--translate");

/** The members that take a call up again after `reply` asked one question. */
function answering(reply, answer) {
  const { inputRequests, requestState } = reply.last.result;
  return { requestState, inputResponses: { [Object.keys(inputRequests)[0]]: answer } };
}

test("a client with a session gets the server's offer, pages and results in its own revision", async (t) => {
  const answers = { list: () => ({ content: [], structuredContent: [1] }) };
  const client = await inSession((await newServer(t, { answers })).gate);
  const { protocolVersion, instructions, capabilities } = client.hello.last.result;
  assert.deepEqual(
    [protocolVersion, instructions, capabilities.tools],
    ["2025-11-25", "Be brief.", { listChanged: true }],
  );
  assert.deepEqual((await client.ask("tools/list", { cursor: "2" })).tools, ["ask"]);
  assert.deepEqual((await client.call("read")).last.result, text("new ran read"));
  assert.deepEqual((await client.call("list")).last.result, text("[1]"));
  assert.equal((await client.call("wipe")).decision.code, "hidden");
  assert.deepEqual((await client.ask("ping")).last.result, {});
});

test("so does a client on stdio", async (t) => {
  const workspace = new Workspace(t);
  const { url } = await new StatelessServer("new").start(workspace);
  const client = await workspace.piped(POLICY, url).initialize();
  assert.equal(wordsOf(await client.ask(call("read"))), "new ran read");
});

test("input_required becomes a question, and the rounds are charged once", async (t) => {
  const { gate, server } = await newServer(t);
  const client = await inSession(gate, ABLE);
  const next = await client.open(call("ask", {}, 7));
  const question = await next();
  assert.deepEqual([question.method, question.params], ["elicitation/create", FORM]);
  await client.tell(result(colour("red"), question.id));
  assert.deepEqual(await next(), result(text("new heard red"), 7));
  assert.equal((await client.call("ask")).decision.code, "limit_exceeded");
  assert.deepEqual(server.ran, ["ask"]);
});

test("a question that the client cannot take, refuses or never stops getting ends the call", async (t) => {
  const answers = { again: () => ({ resultType: "input_required", requestState: "more" }) };
  const { gate, server } = await newServer(t, { answers: { ...answers, quiz: (x) => server.ask(x) } });
  assert.match((await (await inSession(gate)).call("quiz")).last.error.message, /elicitation\/create/);
  const client = await inSession(gate, ABLE);
  const next = await client.open(call("quiz", {}, 7));
  await client.tell(error(-1, (await next()).id));
  assert.match((await next()).error.message, /did not answer/);
  assert.match((await client.call("again")).last.error.message, /after 10 rounds/);
  assert.deepEqual(server.ran, []);
});

test("a server that refuses both kinds of revision has its own refusal passed on", async (t) => {
  const { gate } = await guarded(t, POLICY, (x) => x.send(error(-32602, x.id)));
  assert.deepEqual((await gate.post(request("initialize", HELLO))).last, error(-32602));
});

test("a client without a session is translated for only when that is asked for", async (t) => {
  const { gate } = await before(t, new SessionServer("old"));
  assert.equal((await stateless(gate).ask("server/discover")).status, 400);
});

test("its calls share one session, unless their credentials differ", async (t) => {
  const { gate, server } = await oldServer(t);
  const client = stateless(gate);
  const offer = (await client.ask("server/discover")).last.result;
  assert.deepEqual([offer.supportedVersions, offer._meta[`${META}serverInfo`].name], [["2026-07-28"], "old"]);
  const { resultType, ttlMs, cacheScope } = (await client.ask("tools/list")).last.result;
  assert.deepEqual([resultType, ttlMs, cacheScope], ["complete", 0, "private"]);
  const replies = await Promise.all([1, 2, 3].map(() => client.call("read")));
  assert.deepEqual([replies.map(wordsOf), server.sessions.size], [Array(3).fill("old ran read"), 1]);
  assert.deepEqual(server.got("tools/call")[0].message.params, { name: "read" });
  await stateless(gate, { headers: { Authorization: "Bearer other" } }).call("read");
  assert.equal(server.sessions.size, 2);
});

test("a question becomes input_required, whose state works once and for that call alone", async (t) => {
  const { gate, server, workspace } = await oldServer(t);
  const client = stateless(gate, ABLE);
  const first = await client.call("ask", { n: 1 });
  assert.deepEqual(Object.values(first.last.result.inputRequests), [
    { method: "elicitation/create", params: FORM },
  ]);
  const unanswered = await client.call("ask", { n: 1 }, { requestState: first.last.result.requestState });
  const round = answering(unanswered, colour("red"));
  assert.match((await client.call("ask", { n: 2 }, round)).last.error.message, /another call/);
  assert.equal(wordsOf(await client.call("ask", { n: 1 }, round)), "old heard red");
  assert.match((await client.call("ask", { n: 1 }, round)).last.error.message, /unknown, used or expired/);
  assert.deepEqual([server.ran, records(workspace, "decision").length], [["ask"], 1]);
});

test("a question that such a client cannot take is refused for it", async (t) => {
  assert.equal(wordsOf(await stateless((await oldServer(t)).gate).call("ask")), "old heard undefined");
});

test("it gets its own progress and the logs that it asked for, and its leaving cancels", async (t) => {
  const log = (level) => event(notification("notifications/message", { level, data: level }));
  const wait = (x) => {
    const progress = { progressToken: x.message.params._meta.progressToken, progress: 1 };
    x.stream(log("debug"), log("error"), event(notification("notifications/progress", progress)));
  };
  const { gate, server } = await oldServer(t, { answers: { wait } });
  const _meta = { progressToken: "mine", [`${META}logLevel`]: "warning" };
  const next = await stateless(gate).open("tools/call", { name: "wait", _meta });
  assert.deepEqual([(await next()).params.data, (await next()).params.progressToken], ["error", "mine"]);
  next.response.destroy();
  await until(() => server.got("notifications/cancelled").length === 1);
  assert.equal(
    server.got("notifications/cancelled")[0].message.params.requestId,
    server.got("tools/call")[0].id,
  );
});

test("ask: client works through translation in both directions", async (t) => {
  const client = await inSession((await newServer(t)).gate, ABLE);
  const next = await client.open(call("pay", {}, 7));
  await client.tell(result(APPROVED, (await next()).id));
  assert.equal(wordsOf(await next()), "new ran pay");

  const other = stateless((await oldServer(t)).gate, ABLE);
  assert.equal(
    wordsOf(await other.call("pay", {}, answering(await other.call("pay", {}), APPROVED))),
    "old ran pay",
  );
});

test("an approval that comes after the gate has stopped waiting still counts", async (t) => {
  // The hold runs while the request is being stored, and nobody is asked if it has ended by then.
  const { gate } = await before(t, new SessionServer("old"), "--translate", "--approval-hold", "1500ms");
  const client = stateless(gate, ABLE);
  const asked = await client.call("pay", {});
  await gate.process.logs(/refused "pay".*approval_pending/);
  assert.equal(wordsOf(await client.call("pay", {}, answering(asked, APPROVED))), "old ran pay");
});

test("a question from before any call is put to the client before its first call is sent", async (t) => {
  const { gate, server } = await oldServer(t);
  const client = stateless(gate, { capabilities: { roots: {} } });
  await client.ask("tools/list");
  server.streams[0].write(event(request("roots/list", {}, 5)) + event(request("ping", {}, 6)));
  await until(() => server.recorder.seen.some((x) => x.id === 6));
  const asked = await client.call("read");
  assert.deepEqual(server.ran, []);
  assert.equal(
    wordsOf(await client.call("read", undefined, answering(asked, { roots: [] }))),
    "old ran read",
  );
  assert.deepEqual(server.recorder.seen.at(-2).message, result({ roots: [] }, 5));
});
