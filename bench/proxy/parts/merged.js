import { json } from "node:stream/consumers";
import { openSession } from "../rig/client.js";
import { contest, TURN_MS } from "../rig/contest.js";
import { LOAD_CORE, PROXY_CORE } from "../rig/cores.js";
import { duration, medianOf, ratioWithRange } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { listen } from "../rig/listen.js";
import { CALL } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";

const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** It speaks both kinds of revision, and keeps no sessions, in which wrk's calls could not share an id. */
async function answerHandshake(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id } = await json(request);
  const result = {
    protocolVersion: "2025-11-25",
    supportedVersions: ["2026-07-28"],
    capabilities: {},
  };
  response.writeHead(id === undefined ? 202 : 200, {
    "Content-Type": "application/json",
  });
  response.end(id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, result }));
}

function callOf(name, stateless) {
  const call = JSON.parse(CALL);
  Object.assign(call.params, { name }, stateless && { _meta: META });
  const headers = {
    "MCP-Protocol-Version": "2026-07-28",
    "Mcp-Method": "tools/call",
    "Mcp-Name": name,
  };
  return { body: JSON.stringify(call), ...(stateless && { headers }) };
}

function compare(what, { stateless = false, sse = false, threads = 1 }) {
  return async (rig, effort) => {
    const own = callOf("place_order", stateless);
    const only = {
      size: own.body.length,
      otherwise: await listen(rig, answerHandshake),
    };
    const start = async () =>
      startGate(rig, await startFixedServer(rig, { cores: LOAD_CORE, sse, only }), {
        threads,
        cores: PROXY_CORE,
      });
    const [direct, merged] = [await start(), await start()];
    const url = new URL("/mcp", merged.url).href;
    const session = stateless ? { url } : await openSession({ url });
    const targets = [
      { ...direct, ...own },
      { ...merged, ...session, ...callOf("shop__place_order", stateless) },
    ];
    const rounds = await contest(rig, effort, targets, {
      connections: 64,
      cores: LOAD_CORE,
    });
    const costs = [0, 1].map((place) => duration(medianOf(rounds, (scores) => scores[place].cpuPerCall)));
    return [[what, ...costs, ratioWithRange(rounds, ([one, all]) => all.cpuPerCall / one.cpuPerCall)]];
  };
}

export default {
  title: "CPU for a call at the merged URL",
  method: [
    `Two callgates share one core and get small calls on 64 connections in turns of ${TURN_MS} ms: one at the server's own URL, and`,
    "one at /mcp. The ratio is taken within each round, and given as the median and the range.",
  ],
  columns: ["Traffic", "At its own URL", "Merged", "Ratio"],
  cases: {
    "merged-session": compare("A client with a session", {}),
    "merged-sse": compare("The same, with SSE answers", { sse: true }),
    "merged-stateless": compare("A 2026-07-28 client", { stateless: true }),
    "merged-threads": compare("One session, whose connections are on two threads", { threads: 2 }),
  },
};
