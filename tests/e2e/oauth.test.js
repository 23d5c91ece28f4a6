// Callers who bring a JWT from a real authorization server.
import assert from "node:assert/strict";
import { createPublicKey } from "node:crypto";
import test from "node:test";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SignJWT } from "jose";
import { pending, records } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call, text } from "./support/client.js";
import { INFO, V1, words } from "./support/connect.js";
import { browse, issuer, newKey, protectedServer } from "./support/issuer.js";
import { EVERYTHING } from "./support/official.js";
import { recorder } from "./support/recorder.js";
import { administer, bearer, daemon } from "./support/team.js";

test("the official client discovers how to sign in, and its token goes no further", async (t) => {
  const { workspace, server, url } = await protectedServer(t);
  const kept = {};
  const redirectUrl = "http://127.0.0.1:1/callback";
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    redirectToAuthorization: async (address) => void (kept.back = await browse(address)),
  };
  const transport = () => new V1.http(new URL(url), { authProvider });
  const first = transport();
  await assert.rejects(new Client(INFO).connect(first), UnauthorizedError);
  await first.finishAuth(kept.back.searchParams.get("code"));
  const client = new Client(INFO);
  await client.connect(transport());
  workspace.defer(() => client.close());
  assert.equal(await words(client, "read"), "done");
  assert.ok(server.seen.every((x) => !JSON.stringify(x.headers).includes(kept.tokens.access_token)));
  assert.equal(records(workspace, "decision")[0].caller, "jwt:ann");
});

test("expired, misaddressed, unsigned and re-signed tokens get 401", async (t) => {
  const { authority, server, team, claims } = await protectedServer(t);
  const good = await authority.sign(claims);
  const [head, body, signature] = good.split(".");
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const payload = JSON.parse(Buffer.from(body, "base64url"));
  const publicKey = createPublicKey(authority.key.privateKey).export({ type: "spki", format: "pem" });
  const tokens = {
    expired: authority.sign({ ...claims, exp: payload.exp - 601 }),
    endless: authority.sign({ ...claims, exp: undefined }),
    early: authority.sign({ ...claims, nbf: payload.exp }),
    "for another service": authority.sign({ ...claims, aud: "https://other.example.com" }),
    "for another server": authority.sign({ ...claims, aud: `${team.origin}/mcp/two` }),
    "from another issuer": authority.sign({ ...claims, iss: `${authority.url}/other` }),
    unsigned: `${encode({ alg: "none" })}.${body}.`,
    stripped: `${head}.${body}.`,
    altered: `${head}.${encode({ ...payload, sub: "bob" })}.${signature}`,
    "re-signed": authority.sign(claims, newKey(authority.key.kid)),
    "signed with the public key": new SignJWT(payload)
      .setProtectedHeader({ alg: "HS256", kid: authority.key.kid })
      .sign(Buffer.from(publicKey)),
  };
  for (const [kind, token] of Object.entries(tokens)) {
    const { status, headers } = await team.at("one").post(call("read"), bearer(await token));
    assert.equal(status, 401, kind);
    assert.match(
      headers["www-authenticate"],
      /resource_metadata="http.*\/oauth-protected-resource\/mcp\/one"/,
    );
  }
  for (const lack of [{ scope: "other" }, { groups: ["sales"] }])
    assert.equal(
      (await team.at("one").post(call("read"), bearer(await authority.sign({ ...claims, ...lack })))).status,
      403,
    );
  assert.deepEqual(server.seen, []);
  assert.equal((await team.at("one").post(call("read"), bearer(good))).status, 200);
});

test("claims are judged, and keys are followed as they rotate and kept while the issuer is down", async (t) => {
  const policy =
    "default: deny\ntools: {read: {rules: [{conditions: [{path: caller.claims.team, op: eq, value: ops}]}]}}\n";
  const { authority, team, claims } = await protectedServer(t, { policy });
  const post = async (more, key) =>
    team.at("one").post(call("read"), bearer(await authority.sign({ ...claims, ...more }, key)));
  assert.ok((await post({ team: "sales" })).decision);
  const retired = authority.key;
  authority.rotate(newKey("second"));
  assert.deepEqual((await post({ team: "ops" })).last.result, text("done"));
  assert.equal((await post({ team: "ops" }, retired)).status, 401);
  authority.stop();
  assert.equal((await post({ team: "ops", sub: "bob" })).status, 200);
});

test("a listed server URL opens that server alone, and editing the issuer keeps whom it still admits", async (t) => {
  const workspace = new Workspace(t);
  const [authority, server] = [await issuer(workspace), await recorder(workspace, () => {})];
  const config = (...audience) => ({
    public_url: "https://gate.test",
    auth: { jwt: [{ issuer: authority.url, audience: ["https://gate.test/mcp/a", ...audience] }] },
    servers: { a: { url: server.url }, b: { url: server.url } },
  });
  const team = await daemon(workspace, config("old"));
  const own = bearer(await authority.sign({ aud: "https://gate.test/mcp/a" }));
  assert.equal((await team.at("b").post(call("read"), own)).status, 401);
  const kept = team.at("a").post(call("read"), own);
  await until(() => server.calls.length === 1);
  const dropped = team.at("a").post(call("read"), bearer(await authority.sign({ aud: "old" })));
  await until(() => server.calls.length === 2);
  await team.reload(config("new"));
  assert.equal((await dropped).status, 401);
  server.calls[0].plainly();
  assert.equal((await kept).status, 200);
});

test("neither a child, a stream nor a held call outlives the claims that it began with", async (t) => {
  const workspace = new Workspace(t);
  const authority = await issuer(workspace);
  const policy = workspace.write("p.yaml", "default: allow\ntools: {echo: {action: require_approval}}\n");
  const local = { command: [...EVERYTHING, "stdio"], env: { TEAM: "${caller.claims.team}" }, policy };
  const team = await daemon(workspace, {
    auth: { jwt: [{ issuer: authority.url, audience: "a" }] },
    servers: { local },
  });
  const as = async (claims) => bearer(await authority.sign({ aud: "a", team: "blue", ...claims }));
  const red = await team.at("local").initialize(await as({ team: "red" }));
  assert.equal((await team.at("local").post(call("get-env"), { ...red, ...(await as()) })).status, 404);

  const session = await team.at("local").initialize(await as());
  // Both requests must arrive before it expires, even on a busy machine.
  const brief = await as({ exp: Math.ceil(Date.now() / 1000) + 3 });
  const held = team.at("local").post(call("echo", { message: "hi" }), { ...session, ...brief });
  assert.equal(
    (await team.at("local").post(undefined, brief, { method: "GET", path: "/sse/local" })).status,
    200,
  );
  await administer(workspace, "approvals", "approve", (await pending(workspace))[0].id);
  assert.match((await held).text, /token expired/);
  assert.match((await team.at("local").post(call("echo", { message: "hi" }), session)).text, /Echo: hi/);
});
