// A real authorization server on loopback, and a browser whose user agrees to everything.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { SignJWT } from "jose";
import Provider from "oidc-provider";
import { ALLOW_ALL, Workspace } from "./callgate.js";
import { recorder } from "./recorder.js";
import { daemon } from "./team.js";

export const ROBOT = { id: "robot", secret: "robot-secret" };

export function newKey(kid) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { kid, privateKey, jwk: { ...privateKey.export({ format: "jwk" }), kid } };
}

function provide(url, key, life) {
  return new Provider(url, {
    jwks: { keys: [key.jwk] },
    cookies: { keys: ["test"] },
    scopes: ["openid", "offline_access", "mcp"],
    clients: [
      {
        client_id: ROBOT.id,
        client_secret: ROBOT.secret,
        grant_types: ["client_credentials"],
        response_types: [],
        redirect_uris: [],
      },
    ],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }),
      },
    },
    ttl: {
      AccessToken: life,
      ClientCredentials: life,
      RefreshToken: 3600,
      Grant: 3600,
      Session: 3600,
      Interaction: 60,
      IdToken: 60,
    },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: () => ({ groups: ["engineer"] }),
    rotateRefreshToken: true,
  });
}

async function agree(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "ann", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, "mcp");
  const consent = { grantId: await grant.save() };
  await provider.interactionFinished(request, response, { login: { accountId: "ann" }, consent });
}

/** Access tokens last `life` seconds. */
export async function issuer(workspace, life = 600) {
  let provider, answer;
  const server = http.createServer((request, response) =>
    request.url.startsWith("/interaction") ? agree(provider, request, response) : answer(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const self = {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The type of each grant that it has honoured, or "refused". */
    grants: [],
    stop: () => (server.close(), server.closeAllConnections()),
    rotate(key) {
      self.key = key;
      provider = provide(self.url, key, life);
      provider.on("grant.success", ({ oidc }) => self.grants.push(oidc.params.grant_type));
      provider.on("grant.error", () => self.grants.push("refused"));
      answer = provider.callback();
    },
    async revoke(refreshToken) {
      const { grantId } = await provider.RefreshToken.find(refreshToken);
      await (await provider.Grant.find(grantId)).destroy();
    },
    /** For the tokens that it would never issue. */
    sign: (claims, key = self.key) =>
      new SignJWT({ iss: self.url, sub: "ann", exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: "RS256", kid: key.kid })
        .sign(key.privateKey),
  };
  self.rotate(newKey("first"));
  workspace.defer(self.stop);
  return self;
}

/** Follows redirects, and returns the first that leaves the authorization server. */
export async function browse(start) {
  const cookies = new Map();
  let url = new URL(start);
  while (url.origin === new URL(start).origin) {
    const [response] = await once(
      http.get(url, { headers: { Cookie: [...cookies.values()].join("; ") } }),
      "response",
    );
    for (const cookie of response.headers["set-cookie"] ?? [])
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    let page = "";
    for await (const piece of response) page += piece;
    if (!response.headers.location) throw new Error(`${url} answered ${response.statusCode}: ${page}`);
    url = new URL(response.headers.location, url);
  }
  return url;
}

/** A server behind a callgate that wants the issuer's tokens. */
export async function protectedServer(t, { life, policy = ALLOW_ALL } = {}) {
  const workspace = new Workspace(t);
  const [authority, server] = [await issuer(workspace, life), await recorder(workspace)];
  const one = { url: server.url, roles: ["engineer"], policy: workspace.write("p.yaml", policy) };
  const jwt = [{ issuer: authority.url, roles_claim: "groups", scopes: ["mcp"] }];
  const team = await daemon(workspace, { auth: { jwt }, servers: { one, two: { url: server.url } } });
  const url = `${team.origin}/mcp/one`;
  return {
    workspace,
    authority,
    server,
    team,
    url,
    claims: { aud: url, scope: "mcp", groups: ["engineer"] },
  };
}
