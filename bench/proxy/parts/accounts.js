import { text } from "node:stream/consumers";
import { send } from "../rig/client.js";
import { contest, TURN_MS } from "../rig/contest.js";
import { LOAD_CORE, PROXY_CORE } from "../rig/cores.js";
import { asHolderOf, byJwt } from "../rig/credentials.js";
import { medianOf, verdict } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { listen } from "../rig/listen.js";
import { CALL } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";

const TOKEN = "t".repeat(800);

async function startIssuer(rig) {
  const issuer = await listen(rig, async (request, answer) => {
    await text(request);
    const metadata = {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
    };
    answer.end(
      JSON.stringify(request.url === "/token" ? { access_token: TOKEN, expires_in: 3600 } : metadata),
    );
  });
  return issuer;
}

/** Does what a browser would, with an issuer that agrees at once. */
async function connect(gate, token) {
  const [link] = (await send(gate, "POST", CALL)).content.match(/http:\S+\?for=\w+/);
  const { origin } = new URL(link);
  const away = await fetch(link, {
    method: "POST",
    headers: { Origin: origin },
    body: new URLSearchParams({ token }),
    redirect: "manual",
  });
  const state = new URL(away.headers.get("location")).searchParams.get("state");
  await fetch(`${origin}/connected?code=c&state=${state}`, {
    headers: { Cookie: away.headers.get("set-cookie").split(";")[0] },
  });
}

const compare = (what, way) => async (rig, effort) => {
  const { settings, token } = await byJwt(rig);
  const start = async (more) => {
    const server = { ...(await startFixedServer(rig, { cores: LOAD_CORE })), ...more };
    return asHolderOf(token(), await startGate(rig, server, { threads: 1, cores: PROXY_CORE, ...settings }));
  };
  const fixed = await start({ headers: { Authorization: `Bearer ${TOKEN}` } });
  const own = await start({ oauth: { ...way, issuer: await startIssuer(rig), client_id: "bench" } });
  if (way.per_caller) await connect(own, token());
  const rounds = await contest(rig, effort, [fixed, own], { connections: 64, cores: LOAD_CORE });
  const ratio = medianOf(rounds, ([usual, other]) => other.cpuPerCall / usual.cpuPerCall);
  return [[what, ratio.toFixed(2), verdict("1.1 or less", ratio <= 1.1)]];
};

export default {
  title: "Each caller's own token",
  method: [
    `Two callgates share one core and get small calls on 64 connections in turns of ${TURN_MS} ms. One sends a fixed token of the same`,
    "length. The figure is the median of the rounds.",
  ],
  columns: ["The token is", "Times the CPU with a fixed one", "Target"],
  cases: {
    connected: compare("That of a connected account", { per_caller: true }),
    exchanged: compare("Exchanged for the caller's", { exchange: true }),
  },
};
