// The ways in which identity providers differ, each beside the neighbour that must still fail.
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import http from "node:http";
import { once } from "node:events";
import test from "node:test";
import { SignJWT } from "jose";
import { adminOriginOf, ALLOW_ALL, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { bearer, daemon } from "./support/team.js";

const keyOf = (type) => generateKeyPairSync(type, { modulusLength: 2048 });
const KEYS = { RS256: keyOf("rsa"), EdDSA: keyOf("ed25519") };
const ED448 = keyOf("ed448");

/** Like Kubernetes, it names its keys only in the OpenID document, and gives them only as their own type. */
async function provider(workspace) {
  const self = { pages: {}, registered: [] };
  const server = http.createServer(async (request, response) => {
    let body = "";
    for await (const piece of request) body += piece;
    if (request.url === "/register") self.registered.push(JSON.parse(body));
    const isRefused = request.url === "/keys" && !request.headers.accept.includes("application/jwk-set+json");
    const page = isRefused ? undefined : self.pages[request.url];
    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  workspace.defer(() => (server.close(), server.closeAllConnections()));
  const url = `http://127.0.0.1:${server.address().port}`;
  const metadata = {
    issuer: url,
    authorization_endpoint: `${url}/authorize`,
    token_endpoint: `${url}/token`,
    registration_endpoint: `${url}/register`,
    code_challenge_methods_supported: ["S256"],
  };
  self.pages = {
    "/.well-known/oauth-authorization-server": metadata,
    "/.well-known/openid-configuration": { ...metadata, jwks_uri: `${url}/keys` },
    "/keys": { keys: [...Object.values(KEYS), ED448].map((key) => key.publicKey.export({ format: "jwk" })) },
    "/register": { client_id: "made" },
    "/token": { access_token: "good", token_type: "Bearer", refresh_token: "r" },
  };
  const sign = (claims, alg = "RS256", key = KEYS[alg]) =>
    new SignJWT({ iss: url, sub: "ann", aud: "app", exp: Math.floor(Date.now() / 1000) + 600, ...claims })
      .setProtectedHeader({ alg })
      .sign(key.privateKey);
  return Object.assign(self, { url, metadata, sign });
}

/** Each case is the status that it gets, and what is given to sign(). */
async function judges(t, settings, cases, one = {}) {
  const workspace = new Workspace(t);
  const [issuer, server] = [await provider(workspace), await recorder(workspace)];
  const jwt = [{ issuer: issuer.url, audience: "app", ...settings }];
  const gate = (await daemon(workspace, { auth: { jwt }, servers: { one: { url: server.url, ...one } } })).at(
    "one",
  );
  for (const [status, ...token] of cases)
    assert.equal(
      (await gate.post(call("read"), bearer(await issuer.sign(...token)))).status,
      status,
      JSON.stringify(token),
    );
  return server;
}

test("Entra's short scope counts only in scp, and only for its own application", (t) =>
  judges(t, { audience: ["app", "api://app", "other"], scopes: ["api://app/mcp.use"] }, [
    [200, { scp: "read mcp.use" }],
    [200, { aud: "api://app", scp: "mcp.use" }],
    [403, { aud: "other", scp: "mcp.use" }],
    [403, { scope: "mcp.use" }],
    [403, { scp: "use api://other/mcp.use" }],
  ]));

test("Cognito's client_id stands for aud only in an access token without one", (t) =>
  judges(t, {}, [
    [200, { aud: undefined, client_id: "app", token_use: "access" }],
    [401, { aud: undefined, client_id: "other", token_use: "access" }],
    [401, { aud: "other", client_id: "app", token_use: "access" }],
    [401, { aud: undefined, client_id: "app" }],
    [401, { token_use: "id" }],
  ]));

test("roles may stand under keys with dots, and be an object's keys", (t) =>
  judges(
    t,
    { roles_claim: "access.mcp.example.com.roles" },
    [
      [200, { access: { mcp: {}, "mcp.example.com": { roles: ["lead"] } } }],
      [200, { access: { "mcp.example.com": { roles: { lead: { 1: "example.com" } } } } }],
      [403, { access: { "mcp.example.com": { roles: { lead: false, other: "lead" } } } }],
      [403, { access: { "mcp.example.org": { roles: ["lead"] } } }],
    ],
    { roles: ["lead"] },
  ));

test("templates and policies read the same claim under keys with dots", async (t) => {
  const policy = new Workspace(t).write(
    "p.yaml",
    "tools: {read: {conditions: [{path: caller.claims.kubernetes.io.pod.app.name, op: eq, value: ci}]}}",
  );
  const claims = (name) => [200, { "kubernetes.io": { pod: { "app.name": name } } }];
  const server = await judges(t, {}, [claims("ci"), claims("web")], {
    policy,
    headers: { "X-App": "${caller.claims.kubernetes.io.pod.app.name}" },
  });
  assert.deepEqual(
    server.calls.map((x) => x.headers["x-app"]),
    ["ci"],
  );
});

test("EdDSA takes the issuer's own keys, where it is among the algorithms", async (t) => {
  await judges(t, {}, [
    [200, {}, "EdDSA"],
    [200, {}, "EdDSA", ED448],
    [401, {}, "EdDSA", keyOf("ed25519")],
  ]);
  await judges(t, { algorithms: ["RS256"] }, [[401, {}, "EdDSA"]]);
});

async function signingIn(t) {
  const workspace = new Workspace(t);
  const issuer = await provider(workspace);
  const resource = { authorization_servers: [issuer.url], scopes_supported: ["read"] };
  const challenge = { "WWW-Authenticate": 'Bearer error="insufficient_scope", scope="write $(id)"' };
  const server = await recorder(workspace, (x) => {
    if (x.path.startsWith("/.well-known")) return x.send({ resource: server.url, ...resource });
    return x.headers.authorization ? x.send("", 403, challenge) : x.send("", 401);
  });
  /** Returns the query of the address to sign in at, or the complaint. */
  async function login(...flags) {
    const process = workspace.spawn(["login", "--upstream", server.url, "--no-browser", ...flags], {
      stdio: "pipe",
    });
    const [, address, complaint] = await process.logs(/^(http\S+)\n|^callgate: (.*)\n/m);
    process.expectedStatus = address ? 0 : 1;
    const query = address && Object.fromEntries(new URL(address).searchParams);
    if (query)
      process.child.stdin.write(`${query.redirect_uri}?code=c&state=${query.state}&iss=${issuer.url}\n`);
    assert.equal(await process.exited, process.expectedStatus, process.log);
    return query ?? complaint;
  }
  return { workspace, issuer, resource, server, login };
}

test("Google's slash and access_type are taken in, and no other issuer", async (t) => {
  const { issuer, resource, login } = await signingIn(t);
  resource.authorization_servers = [`${issuer.url}/`];
  assert.equal((await login("--issuer", issuer.url)).access_type, undefined);
  issuer.metadata.authorization_endpoint = "https://accounts.google.com/o/oauth2/v2/auth";
  assert.equal((await login()).access_type, "offline");
  assert.match(await login("--issuer", `${issuer.url}/other`), /must be one of them/);
});

test("PKCE may go unlisted only for a client and an issuer that the operator has named", async (t) => {
  const { issuer, login } = await signingIn(t);
  const [client, named] = [
    ["--client-id", "mine"],
    ["--issuer", issuer.url],
  ];
  delete issuer.metadata.code_challenge_methods_supported;
  assert.equal((await login(...client, ...named)).code_challenge_method, "S256");
  for (const flags of [client, named]) assert.match(await login(...flags), /name both/);
  issuer.metadata.code_challenge_methods_supported = ["plain"];
  assert.match(await login(...client, ...named), /does not offer PKCE/);
});

test("a client is registered for its scope, and a scope that is missing comes with its command", async (t) => {
  const { workspace, issuer, server, login } = await signingIn(t);
  issuer.metadata.scopes_supported = ["read", "offline_access"];
  assert.deepEqual(
    [(await login()).scope, issuer.registered[0].scope],
    ["read offline_access", "read offline_access"],
  );
  const { last } = await (await workspace.proxy(ALLOW_ALL, server.url)).post(call("read"));
  assert.match(
    last.error.message,
    /the scope write, .*`callgate login --upstream \S+ --scope read --scope offline_access --scope write`/,
  );
});

test("an ID token opens the console only if it is this sign-in's", async (t) => {
  const workspace = new Workspace(t);
  const issuer = await provider(workspace);
  const admin = {
    listen: "127.0.0.1:0",
    oidc: { issuer: issuer.url, client_id: "app", roles: { viewer: "staff" } },
  };
  const origin = await adminOriginOf((await daemon(workspace, { admin, servers: {} })).process);
  const send = (method, body, Cookie = "") =>
    fetch(`${origin}/api/sign-in`, {
      method,
      headers: { Origin: origin, "Content-Type": "application/json", Cookie },
      body: JSON.stringify(body),
    });
  async function statusFor(claims, ...signing) {
    const begun = await send("POST", {});
    const { state, nonce } = Object.fromEntries(new URL((await begun.json()).url).searchParams);
    issuer.pages["/token"].id_token = await issuer.sign(
      { nonce, email: "ann@example.com", roles: ["staff"], ...claims },
      ...signing,
    );
    return (
      await send("PUT", { query: `code=c&state=${state}` }, begun.headers.get("set-cookie").split(";")[0])
    ).status;
  }
  assert.equal(await statusFor({}), 200);
  for (const claims of [
    { nonce: "other" },
    { aud: "other" },
    { aud: ["app", "other"] },
    { azp: "other" },
    { iss: "other" },
    { exp: 1 },
  ])
    assert.equal(await statusFor(claims), 422, JSON.stringify(claims));
  assert.equal(await statusFor({}, "EdDSA", keyOf("ed25519")), 422);
});
