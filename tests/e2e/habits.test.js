// What real clients, servers and load balancers do beyond the specification.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { pending } from "./support/audit.js";
import { ALLOW_ALL, Workspace } from "./support/callgate.js";
import { call, HELLO, request } from "./support/client.js";
import { connect, INFO } from "./support/connect.js";
import { CLASSIC } from "./support/official.js";
import { onCall, recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";
import { daemon, grant } from "./support/team.js";

test("a balancer's cookies go back for their session alone, and reach no client", async (t) => {
  let sessions = 0;
  const { server, gate } = await guarded(
    t,
    ALLOW_ALL,
    (x) => {
      if (x.method === "initialize")
        x.response.setHeader("Set-Cookie", [`route=r${++sessions}; Path=/`, "b=1"]);
      if (x.message.params?.name === "drop") x.response.setHeader("Set-Cookie", "b=1; Max-Age=0");
      x.plainly();
    },
    "--threads",
    "2",
  );
  const [first, second] = [await gate.initialize(), await gate.initialize()];
  assert.equal((await gate.post(call("drop"), first)).headers["set-cookie"], undefined);
  for (const session of [first, second, {}]) await gate.post(call("read"), session);
  assert.deepEqual(
    server.calls.map((x) => x.headers.cookie),
    ["b=1; route=r1", "route=r1", "b=1; route=r2", undefined],
  );
});

test("a 400 for a lost session becomes a 404, and another 400 stays", async (t) => {
  const refuse = (x) => x.send({ jsonrpc: "2.0", id: null, error: x.message.params.arguments }, 400);
  const { gate } = await guarded(t, ALLOW_ALL, onCall(refuse));
  const session = await gate.initialize();
  const statusOf = async (code, message) =>
    (await gate.post(call("read", { code, message }), session)).status;
  assert.equal(await statusOf(-32602, "the session id of the meeting is wrong"), 400);
  assert.equal(await statusOf(-32000, "Bad Request"), 400);
  assert.equal(await statusOf(-32000, "Bad Request: No valid session ID provided"), 404);
});

test("on stdio, a restarted server gets a new session, and no call twice", async (t) => {
  const workspace = new Workspace(t);
  let isLost = false;
  const server = await recorder(workspace, (x) => {
    isLost &&= x.method !== "initialize";
    if (isLost && x.verb === "POST")
      x.send("Bad Request: Server not initialized", 400, { "Content-Type": "text/plain" });
    else x.plainly();
  });
  const client = workspace.piped(ALLOW_ALL, server.url);
  await client.initialize();
  await client.ask(call("first"));
  isLost = true;
  assert.ok((await client.ask(call("second", {}, 2))).error);
  assert.ok((await client.ask(call("third", {}, 3))).result);
  assert.deepEqual(
    server.calls.map((x) => x.message.params.name),
    ["first", "second", "third"],
  );
});

test("a client that opens a session for each call displaces only its own", async (t) => {
  const workspace = new Workspace(t);
  const servers = { shop: { command: [...CLASSIC, "stdio"], max_sessions: 3 } };
  const shop = (await daemon(workspace, { auth: { grants: true }, servers })).at("shop");
  const [ann, bob] = [await grant(workspace, "ann"), await grant(workspace, "bob")];
  const kept = await shop.initialize(bob);
  const works = async (session) => assert.equal((await shop.post(call("wipe"), session)).status, 200);
  await works(kept);
  for (let round = 0; round < 5; round += 1) await works(await shop.initialize(ann));
  await works(kept);
});

test("a session whose call awaits approval does not give way", async (t) => {
  const workspace = new Workspace(t);
  const policy = "default: allow\ntools: {wipe: {action: require_approval}}";
  const gate = await workspace.proxy(policy, [...CLASSIC, "stdio"], "--max-sessions", "1");
  const session = await gate.initialize();
  await gate.post(call("cancellations"), session);
  const held = gate.post(call("wipe"), session);
  const [{ id }] = await pending(workspace);
  assert.equal((await gate.post(request("initialize", HELLO))).status, 503);
  await workspace.runAside("approvals", "approve", id);
  assert.match((await held).text, /wiped/);
});

test("a call that waits for approval reports progress, which puts off a client's timeout", async (t) => {
  const workspace = new Workspace(t);
  const client = new Client(INFO);
  const policy = "default: deny\ntools: {wipe: {action: require_approval}}";
  await connect(workspace, client, { front: "http", back: "stdio", server: [...CLASSIC, "stdio"], policy });
  let answer;
  const progress = await new Promise((onprogress) => {
    answer = client.callTool({ name: "wipe", arguments: {} }, undefined, { onprogress });
  });
  assert.match(progress.message, /Waiting for a person/);
  await workspace.runAside("approvals", "approve", (await pending(workspace))[0].id);
  assert.equal((await answer).content[0].text, "wiped");
});
