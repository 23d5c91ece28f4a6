// A real OpenID provider at which people sign in by name, and a server that wants its tokens.
import { createPublicKey } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text as read } from "node:stream/consumers";
import { decodeJwt, jwtVerify, SignJWT } from "jose";
import Provider, { errors } from "oidc-provider";
import { button } from "./browser.js";
import { result, text } from "./client.js";
import { newKey } from "./issuer.js";
import { recorder } from "./recorder.js";

export const CLIENT = { client_id: "callgate", client_secret: "the-secret-of-callgate" };
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const FORM = '<form method="post"><label>Name <input name="name"></label><button>Agree</button></form>';
const GROUPS = { ann: ["platform"], bob: ["support", "finance"], eve: ["admin"] };

async function interact(provider, request, response) {
  const { params, session } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(FORM);
  const accountId = session?.accountId ?? new URLSearchParams(await read(request)).get("name");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  if (params.resource) grant.addResourceScope(params.resource, "mcp");
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** Access tokens last `life` seconds. `redirects` are those of its one registered client. */
export async function people(workspace, { life = 600, redirects = [] } = {}) {
  const key = newKey("only");
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  workspace.defer(() => (server.close(), server.closeAllConnections()));
  const { port } = server.address();
  const url = `http://127.0.0.1:${port}`;
  const provider = new Provider(url, {
    jwks: { keys: [key.jwk] },
    cookies: { keys: ["test"], names: { session: `session${port}` } },
    scopes: ["openid", "offline_access", "mcp"],
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    clients: [
      {
        ...CLIENT,
        redirect_uris: ["http://127.0.0.1:1/", ...redirects],
        grant_types: ["authorization_code", "refresh_token", EXCHANGE],
      },
    ],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }),
      },
    },
    ttl: { AccessToken: life, RefreshToken: 3600, Grant: 3600, Session: 3600, Interaction: 600, IdToken: 60 },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({
        sub,
        email: `${sub}@example.com`,
        email_verified: sub !== "guest",
        groups: GROUPS[sub],
      }),
    }),
    rotateRefreshToken: true,
  });
  const self = {
    url,
    /** The type of each grant that it has honoured, or "refused". */
    grants: [],
    /** Each token that it has issued. */
    issued: [],
    sign: (claims) =>
      new SignJWT({ iss: url, exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: "RS256" })
        .sign(key.privateKey),
    // `exp` is rounded down to a second, which takes up to that much off a short life.
    verify: async (token, audience) =>
      (await jwtVerify(token, createPublicKey(key.privateKey), { audience, clockTolerance: 1 })).payload,
    async revoke(name) {
      for (const token of self.issued) {
        const { accountId, grantId } = (await provider.RefreshToken.find(token)) ?? {};
        if (accountId === name) await (await provider.Grant.find(grantId))?.destroy();
      }
    },
  };
  const exchange = async (context, next) => {
    const { subject_token, resource, audience } = context.oidc.params;
    const { sub } = decodeJwt(subject_token);
    if (sub === "eve")
      throw Object.assign(new errors.InvalidGrant(), { error_description: `not ${subject_token}` });
    const issued_token_type = "urn:ietf:params:oauth:token-type:access_token";
    context.body = {
      access_token: await self.sign({ sub, aud: audience ?? resource }),
      token_type: "Bearer",
      issued_token_type,
      expires_in: life,
    };
    await next();
  };
  provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "resource", "audience"]);
  provider.on("grant.success", ({ oidc, body }) => {
    self.grants.push(oidc.params.grant_type);
    self.issued.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  provider.on("grant.error", () => self.grants.push("refused"));
  const answer = provider.callback();
  server.on("request", (request, response) =>
    request.url.startsWith("/interaction")
      ? interact(provider, request, response)
      : answer(request, response),
  );
  return self;
}

/** Each of its tools says whose token it was called with. Those named in `refused` get 401. */
export async function personalServer(workspace, provider) {
  const server = await recorder(workspace, async (x) => {
    if (x.path.startsWith("/.well-known"))
      return x.send({
        resource: server.url,
        authorization_servers: [provider.url],
        scopes_supported: ["mcp"],
      });
    const { sub } = await provider.verify(x.headers.authorization?.slice(7), server.url).catch(() => ({}));
    if (!sub || server.refused.includes(sub)) return x.send("", 401, { "WWW-Authenticate": "Bearer" });
    if (x.method === "server/discover")
      return x.send({ jsonrpc: "2.0", id: x.id, error: { code: -32601, message: "no" } });
    return x.method === "tools/call" ? x.send(result(text(sub), x.id)) : x.plainly();
  });
  return Object.assign(server, { refused: [] });
}

export async function agreeAs(page, provider, name) {
  await page.waitForURL(`${provider.url}/interaction/*`);
  await page.getByLabel("Name").fill(name);
  await button(page, "Agree").click();
}
