// callgate signs in to its servers, against a real authorization server.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { ALLOW_ALL, until, Workspace } from "./support/callgate.js";
import { call, text } from "./support/client.js";
import { browse, protectedServer, ROBOT } from "./support/issuer.js";
import { load } from "./support/limits.js";
import { administer, bearer, daemon } from "./support/team.js";

async function login(workspace, flags, finish) {
  const process = workspace.spawn(["login", ...flags], { stdio: "pipe" });
  const [address] = await process.logs(/^http\S+(?=\n)/m);
  assert.match(address, /code_challenge_method=S256.*resource=http/);
  await finish(await browse(address), process);
  assert.equal(await process.exited, 0, process.log);
}

test("login signs in, two processes refresh in turn, and a lapse says what to run", async (t) => {
  const { authority, url } = await protectedServer(t, { life: 4 });
  const workspace = new Workspace(t);
  const gates = [
    await workspace.proxy(ALLOW_ALL, url, "--name", "a"),
    await workspace.proxy(ALLOW_ALL, url, "--name", "b"),
  ];
  await login(workspace, ["--upstream", url], async (back) => {
    assert.equal((await fetch(back.href.replace("state=", "state=x"))).status, 404);
    assert.equal((await fetch(back)).status, 200);
  });
  const folder = workspace.path(".local/state/callgate/logins");
  const file = `${folder}/${fs.readdirSync(folder).find((name) => name.endsWith(".json"))}`;
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);

  for (const gate of gates) await until(async () => (await gate.post(call("read"))).status === 200);
  let renewing = true;
  const statuses = new Set();
  const calling = [...gates, ...gates].map(async (gate) => {
    while (renewing) statuses.add((await gate.post(call("read"))).last.error?.message ?? 200);
  });
  await until(() => authority.grants.filter((type) => type === "refresh_token").length >= 2, 30);
  renewing = false;
  await Promise.all(calling);
  assert.deepEqual([...statuses], [200]);
  assert.ok(!authority.grants.includes("refused"));

  await authority.revoke(JSON.parse(fs.readFileSync(file)).refresh_token);
  await until(async () =>
    (await gates[0].post(call("read"))).text.includes(`callgate login --upstream ${url}`),
  );
});

test("login works by pasting the address, for a server of a config", async (t) => {
  const { url } = await protectedServer(t);
  const workspace = new Workspace(t);
  const team = await daemon(workspace, { auth: { token: "t" }, servers: { far: { url } } });
  const post = () => team.at("far").post(call("read"), bearer("t"));
  assert.match((await post()).last.error.message, /callgate login far/);
  await login(workspace, ["far", "--server-config", "callgate.yaml", "--no-browser"], (back, { child }) =>
    child.stdin.write(`nonsense\n${back}\n`),
  );
  await until(async () => (await post()).status === 200);
  await administer(workspace, "logout", "far");
  await until(async () => (await post()).status !== 200);
});

test("client credentials need no person", async (t) => {
  const { authority, url } = await protectedServer(t);
  const workspace = new Workspace(t);
  workspace.env.SECRET = ROBOT.secret;
  const oauth = {
    client_id: ROBOT.id,
    client_secret: "${SECRET}",
    client_credentials: true,
    issuer: authority.url,
  };
  const team = await daemon(workspace, { servers: { far: { url, oauth } } });
  const calls = load(team.at("far"), "read");
  assert.deepEqual((await team.at("far").post(call("read"))).last.result, text("done"));
  await calls.stop();
  assert.deepEqual(authority.grants, ["client_credentials"]);

  const signIn = (secret) =>
    workspace.runAside(
      "login",
      "--upstream",
      url,
      "--client-credentials",
      "--client-id",
      ROBOT.id,
      "--issuer",
      authority.url,
      "--client-secret",
      secret,
    );
  assert.match((await signIn("wrong")).stderr, /invalid_client/);
  assert.equal((await signIn("${SECRET}")).status, 0);
});
