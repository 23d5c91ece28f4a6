// Ways to be let in. Each returns callgate's `settings`, and how to get a `token` once it runs.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { BINARY } from "../../../tests/e2e/support/callgate.js";
import { listen } from "./listen.js";

export function byGrant(rig) {
  const create = [
    "grants",
    "create",
    "bench",
    "--server",
    "*",
    "--server-config",
  ];
  const options = {
    env: { HOME: rig.folder },
    encoding: "utf8",
    stdio: "pipe",
  };
  return {
    settings: { auth: { grants: true } },
    token: (gate) =>
      execFileSync(BINARY, [...create, gate.configFile], options).trim(),
  };
}

export async function byJwt(rig) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
  });
  const keys = [{ ...publicKey.export({ format: "jwk" }), kid: "only" }];
  const issuer = await listen(rig, (_, answer) =>
    answer.end(JSON.stringify({ keys })),
  );
  const audience = "https://mcp.example.com";
  const claims = {
    iss: issuer,
    aud: audience,
    sub: "bench",
    exp: Math.floor(Date.now() / 1000) + 3600,
  };
  const signed = [{ alg: "RS256", kid: "only" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return {
    settings: {
      auth: { jwt: [{ issuer, audience, jwks_url: `${issuer}/keys` }] },
    },
    token: () =>
      `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`,
  };
}
