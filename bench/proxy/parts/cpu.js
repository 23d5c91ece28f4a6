import fs from "node:fs";
import { certify } from "../../../tests/e2e/support/certificates.js";
import { redis } from "../../../tests/e2e/support/redis.js";
import { contest, TURN_MS } from "../rig/contest.js";
import { LOAD_CORE, pin, PROXY_CORE } from "../rig/cores.js";
import { byGrant, byJwt } from "../rig/credentials.js";
import { duration, medianOf, ratioWithRange } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { BARE_POLICY, halfOf, largeCall, largeResult, LIST, toolList } from "../rig/messages.js";
import { startFixedServer, startRelay } from "../rig/nginx.js";

/** `arrange` returns how the case differs from a small call with a JSON answer. */
function against(what, connections, arrange = () => ({})) {
  return async (rig, effort) => {
    const { body, answer, filtered = answer, sse, settings, token } = await arrange(rig);
    const tls = settings?.tls;
    const startServer = () => startFixedServer(rig, { answer, sse, cores: LOAD_CORE });
    const relay = await startRelay(rig, await startServer(), { tls, cores: PROXY_CORE });
    const gate = await startGate(rig, await startServer(), { ...settings, threads: 1, cores: PROXY_CORE });
    const client = {
      headers: token && { Authorization: `Bearer ${token(gate)}` },
      ca: tls && fs.readFileSync(tls.certificate),
    };
    const targets = [
      { ...relay, ...client, expected: answer },
      { ...gate, ...client, expected: filtered },
    ];
    const rounds = await contest(rig, effort, targets, { body, connections, cores: LOAD_CORE });
    const costs = targets.map((_, place) => duration(medianOf(rounds, (scores) => scores[place].cpuPerCall)));
    const ratio = ratioWithRange(rounds, ([nginx, callgate]) => callgate.cpuPerCall / nginx.cpuPerCall);
    return [[what, connections, ...costs, ratio]];
  };
}

async function inRedis(rig) {
  const store = await redis(rig);
  pin(store.process.child.pid, LOAD_CORE);
  return { settings: { state: { dsn: store.dsn } } };
}

function longList() {
  const answer = toolList(10_000);
  return { body: LIST, answer, filtered: halfOf(answer) };
}

const bare = { policy: BARE_POLICY };

export default {
  title: "CPU for each call",
  method: [
    "callgate checks two arguments, charges a stored limit and writes its audit log; nginx relays and writes its access log.",
    `The proxies share one core and take turns of ${TURN_MS} ms, while wrk, the server and Redis have another. The ratio is taken`,
    "within each round, and given as the median and the range. A call has 300 bytes unless the row says otherwise.",
  ],
  columns: ["Traffic", "Connections", "nginx", "callgate", "Ratio"],
  cases: {
    small: against("A JSON answer", 64),
    sse: against("An SSE answer", 64, () => ({ sse: true })),
    single: against("One call at a time", 1),
    request100k: against("A 100 KB call", 8, () => ({ body: largeCall(100e3) })),
    result1m: against("A 1 MB result", 8, () => ({ answer: largeResult(1e6) })),
    "small-bare": against("A JSON answer, with no rule or limit", 64, () => ({ settings: bare })),
    "sse-bare": against("An SSE answer, with no rule or limit", 64, () => ({ settings: bare, sse: true })),
    tls: against("TLS 1.3 from the client to each proxy", 64, (rig) => ({
      settings: { tls: certify(rig, "IP:127.0.0.1") },
    })),
    grant: against("A grant, which nginx does not check", 64, byGrant),
    jwt: against("The same RS256 JWT on each call, which nginx does not check", 64, byJwt),
    redis: against("The limit in Redis, whose own time is left out", 64, inRedis),
    list: against("A list of 10,000 tools, from which callgate takes out half", 2, longList),
  },
};
