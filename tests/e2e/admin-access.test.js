// Who may use the admin API, and for what.
import assert from "node:assert/strict";
import { test } from "node:test";

import { administered, Api, OPENAPI, USERS } from "./support/api.js";
import { records } from "./support/audit.js";
import { adminOriginOf, ALLOW_ALL, BINARY, Process, until, Workspace } from "./support/callgate.js";
import { call, RawClient } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { bearer, grant } from "./support/team.js";

const ASKING = `default: allow
tools:
  mail: {action: require_approval}
  pay: {action: require_approval, approvers: [finance]}
`;

async function signIn(api, token) {
  const { body, headers } = await api.with({}).send("POST", "/session", { token });
  return { Cookie: headers["set-cookie"][0].split(";")[0], "X-CSRF-Token": body.csrf };
}

test("every route refuses those below the role that its description names", async (t) => {
  const { api, workspace } = await administered(t, ALLOW_ALL, { auth: { grants: true } });
  assert.deepEqual(await api.get("/openapi.json"), OPENAPI);
  const caller = await grant(workspace, "ann", "--role", "admin");
  await api.with(caller).refuses(401, /grant, which never opens/, "GET", "/grants");
  await api.with({}).refuses(401, /grant/, "POST", "/session", { token: caller.Authorization.slice(7) });
  await api.with({}).refuses(403, /role viewer/, "POST", "/session", { token: "scraper" });
  const below = { viewer: ["scraper"], approver: ["watcher"], admin: ["watcher", "desk"] };
  for (const [template, operations] of Object.entries(OPENAPI.paths)) {
    for (const [verb, { "x-needs": needs }] of Object.entries(operations)) {
      if (verb === "parameters" || needs === "nobody") continue;
      const asked = [
        verb.toUpperCase(),
        template.replace(/\{\w+\}/g, "one"),
        /^p/.test(verb) ? {} : undefined,
      ];
      await api.with({}).refuses(401, /sign in/, ...asked);
      for (const token of below[needs]) await api.as(token).refuses(403, /takes the role/, ...asked);
    }
  }
  await api.with({}).refuses(401, /sign in/, "GET", "/nothing");
  await api.refuses(404, /admin listener/, "GET", "/nothing");
  assert.equal((await api.refuses(405, /GET or POST/, "DELETE", "/grants")).headers.allow, "GET, POST");
});

test("a session takes its cookie and its CSRF token, and ends with its user", async (t) => {
  const { api, team, config, workspace } = await administered(t, ALLOW_ALL);
  const { headers } = await api.with({}).send("POST", "/session", { token: "desk" });
  assert.match(headers["set-cookie"][0], /HttpOnly; SameSite=Strict/);
  const [session, other] = [await signIn(api, "ops"), await signIn(api, "ops")];
  assert.deepEqual(await api.with(session).get("/session"), {
    name: "ops",
    roles: ["admin"],
    level: "admin",
  });
  for (const half of [
    { Cookie: session.Cookie },
    { ...session, Cookie: other.Cookie },
    { ...session, Cookie: "" },
  ])
    await api.with(half).refuses(401, /sign in/, "POST", "/pauses", { target: "all" });
  await api.with(other).ok("DELETE", "/session");
  await api.with(other).refuses(401, /sign in/, "GET", "/session");

  const { tag } = await api.with(session).get("/overview");
  const waiting = api.with(session).send("GET", `/overview?after=${tag}`);
  await team.reload({ ...config, admin: { ...config.admin, users: USERS.slice(0, -1) } });
  assert.equal((await waiting).status, 401);
  assert.deepEqual(
    records(workspace, "admin").map((each) => `${each.action} ${each.by}`),
    ["sign_in desk", "sign_in ops", "sign_in ops"],
  );
});

test("other sites' pages and other names are kept out", async (t) => {
  const { api } = await administered(t, ALLOW_ALL, { admin: { url: "https://gate.example.com/console/" } });
  const stop = ["POST", "/pauses", { target: "all" }];
  for (const headers of [
    { Origin: "http://127.0.0.1:1" },
    { Origin: "null" },
    { "Sec-Fetch-Site": "same-site" },
  ])
    await api.refuses(403, /another site/, ...stop, headers);
  for (const Host of ["rebound.example.net", "192.0.2.1:80"])
    await api.refuses(403, /admin\.url/, ...stop, { Host });
  await api.refuses(415, /application\/json/, ...stop, { "Content-Type": "text/plain" });
  assert.deepEqual((await api.get("/overview")).pauses, []);
  for (const headers of [
    { Origin: api.origin },
    { Origin: "https://gate.example.com" },
    { Host: "gate.example.com" },
  ])
    assert.equal((await api.send(...stop, headers)).status, 200);

  const get = (path, headers) => new RawClient(api.origin).open(undefined, headers, { method: "GET", path });
  const page = (await get("/", {})).resume();
  assert.match(
    page.headers["content-security-policy"],
    /^default-src 'none'; script-src 'self';.* frame-ancestors 'none'/,
  );
  assert.equal((await get("/", { "If-None-Match": page.headers.etag })).resume().statusCode, 304);
  assert.equal((await get("/", { Host: "rebound.example.net" })).resume().statusCode, 403);
  assert.equal(
    (await get("/metrics", { Host: "scraped.example.net", ...bearer("root") })).resume().statusCode,
    200,
  );
});

test("guessing is throttled, but not so that it locks out a strong token or a session", async (t) => {
  const strong = "0123456789abcdef".repeat(2);
  const { api, workspace, team } = await administered(t, ALLOW_ALL, { admin: { token: strong } });
  assert.match(team.process.log, /token for "ops" has under 32 characters/);
  assert.doesNotMatch(team.process.log, /token for "admin token"/);
  const session = await signIn(api, "ops");
  for (let n = 0; n < 5; n++) {
    await api.with({}).refuses(401, /not an admin token/, "POST", "/session", { token: `guess${n}` });
    await api.as(`guess${n}`).refuses(401, /not an admin token/, "GET", "/session");
  }
  const { headers } = await api.with({}).refuses(429, /try again/, "POST", "/session", { token: "ops" });
  assert.ok(Number(headers["retry-after"]) > 0);
  await api.as("ops").refuses(429, /try again/, "GET", "/session");
  assert.equal((await api.as(strong).get("/session")).name, "admin token");
  assert.equal((await api.with(session).get("/session")).name, "ops");
  await api.with({}).refuses(413, /sign-in/, "POST", "/session", { token: "x".repeat(9000) });
  assert.match(records(workspace, "auth")[0].reason, /admin token/);
});

test("a rule's approvers narrow who decides, and nobody approves their own call", async (t) => {
  const { api, gate, workspace, server } = await administered(t, ASKING, { auth: { grants: true } });
  const [ann, own] = [await grant(workspace, "ann"), await grant(workspace, "Finance")];
  const ask = async (tool, caller) =>
    `/approvals/${(await gate.post(call(tool), caller)).decision.approvalId}`;
  const approve = { decision: "approve" };

  const pay = await ask("pay", ann);
  for (const token of ["desk", "ops"]) await api.as(token).refuses(403, /role finance/, "POST", pay, approve);
  await api.as("desk").refuses(403, /role finance/, "POST", pay, { decision: "deny" });
  assert.deepEqual(
    (await api.as("watcher").get("/approvals")).map((each) => each.may_deny),
    [false],
  );
  assert.equal((await api.as("finance").ok("POST", pay, approve)).by, "finance");
  await api.refuses(409, /already approved, as finance/, "POST", pay, approve);
  assert.equal((await gate.post(call("pay"), ann)).decision, undefined);

  const mail = await ask("mail", own);
  await api.as("finance").refuses(403, /your own call/, "POST", mail, approve);
  await api.as("finance").ok("POST", mail, { decision: "deny", note: "my mistake" });
  assert.match(JSON.stringify((await gate.post(call("mail"), own)).last), /my mistake/);
  await api.ok("POST", await ask("pay", own), approve);
  assert.equal(server.calls.length, 1);
  assert.deepEqual(
    records(workspace, "approval")
      .filter((each) => each.by)
      .map((each) => [each.outcome, each.by, each.via]),
    [
      ["approved", "finance", "console"],
      ["denied", "finance", "console"],
      ["approved", "admin token", "console"],
    ],
  );
});

test("with no token, the link goes to a terminal and nowhere else", async (t) => {
  const workspace = new Workspace(t);
  const { url } = await recorder(workspace);
  const { process } = await workspace.proxy(ALLOW_ALL, url, "--admin", "0");
  const origin = await adminOriginOf(process);
  assert.match(process.log, /nobody can sign in/);
  assert.doesNotMatch(process.log, /token=/);
  await new Api(origin, {}).refuses(401, /sign in/, "GET", "/overview");
  await new Api(origin, {}).refuses(401, /admin token/, "POST", "/session", { token: "" });

  const command = [BINARY, ...workspace.commandLine(ALLOW_ALL, url, "--admin", "0", "--listen", "0")];
  const terminal = new Process(
    "script",
    ["-qec", command.map((word) => `'${word}'`).join(" "), "/dev/null"],
    { env: workspace.env, stdio: "pipe" },
  );
  workspace.defer(() => (terminal.child.stdin.write("\x03"), terminal.exited));
  let screen = "";
  terminal.child.stdout.on("data", (data) => (screen += data));
  const [, link, token] = await until(() => screen.match(/sign in with (\S+)\/#token=([\w-]+)\s/));
  assert.equal((await new Api(link, bearer(token)).get("/session")).level, "admin");
});
