// Ways to be let in. Each returns callgate's `settings`, and how to get a `token` once it runs.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { adminOriginOf, BINARY } from "../../../tests/e2e/support/callgate.js";
import { send } from "./client.js";
import { listen } from "./listen.js";
import { repeatAcross } from "./repeat.js";

export function byGrant(rig) {
  const create = ["grants", "create", "bench", "--server", "*", "--server-config"];
  const options = { env: { HOME: rig.folder }, encoding: "utf8", stdio: "pipe" };
  return {
    settings: { auth: { grants: true } },
    token: (gate) => execFileSync(BINARY, [...create, gate.configFile], options).trim(),
  };
}

export const WITH_GRANTS = {
  auth: { grants: true },
  admin: { listen: "127.0.0.1:0", token: "t".repeat(40) },
};

/** Returns the tokens of so many new grants. The gate must have the settings WITH_GRANTS. */
export async function makeGrants(gate, count) {
  const api = {
    url: `${await adminOriginOf(gate.process)}/api/grants`,
    headers: { Authorization: `Bearer ${WITH_GRANTS.admin.token}` },
  };
  const tokens = [];
  await repeatAcross([1, 2, 3, 4], count, async (_, number) => {
    const { content } = await send(api, "POST", JSON.stringify({ name: `caller-${number}`, servers: ["*"] }));
    tokens[number] = JSON.parse(content).token;
  });
  return tokens;
}

export const asHolderOf = (token, target) => ({
  ...target,
  headers: { ...target.headers, Authorization: `Bearer ${token}` },
});

export async function byJwt(rig) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const keys = [{ ...publicKey.export({ format: "jwk" }), kid: "only" }];
  const issuer = await listen(rig, (_, answer) => answer.end(JSON.stringify({ keys })));
  const audience = "https://mcp.example.com";
  const claims = { iss: issuer, aud: audience, sub: "bench", exp: Math.floor(Date.now() / 1000) + 3600 };
  const signed = [{ alg: "RS256", kid: "only" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return {
    settings: { auth: { jwt: [{ issuer, audience, jwks_url: `${issuer}/keys` }] } },
    token: () => `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`,
  };
}
