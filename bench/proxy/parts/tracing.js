import { contest, TURN_MS } from "../rig/contest.js";
import { LOAD_CORE, PROXY_CORE } from "../rig/cores.js";
import { medianOf, verdict } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { listen } from "../rig/listen.js";
import { startFixedServer } from "../rig/nginx.js";

async function traced(rig, effort) {
  let bytes = 0;
  const collector = await listen(rig, (request, answer) =>
    request.on("data", (piece) => (bytes += piece.length)).on("end", () => answer.end()),
  );
  const start = async (env) =>
    startGate(rig, await startFixedServer(rig, { cores: LOAD_CORE }), { threads: 1, cores: PROXY_CORE, env });
  // The collector shares a core with the load, and a span that is dropped would cost less.
  const gates = [
    await start({}),
    await start({ OTEL_EXPORTER_OTLP_ENDPOINT: collector, OTEL_BSP_MAX_QUEUE_SIZE: "100000" }),
  ];
  const rounds = await contest(rig, effort, gates, { connections: 64, cores: LOAD_CORE });
  const ratio = medianOf(rounds, ([usual, other]) => other.cpuPerCall / usual.cpuPerCall);
  return [
    [
      ratio.toFixed(2),
      Math.round(bytes / (await gates[1].server.served())),
      verdict("1.15 or less", ratio <= 1.15),
    ],
  ];
}

export default {
  title: "Tracing every call",
  method: [
    `Two callgates share one core and get small calls on 64 connections in turns of ${TURN_MS} ms. One exports a span for each call,`,
    "and the CPU of that counts too. The figure is the median of the rounds.",
  ],
  columns: ["Times the CPU without tracing", "Bytes exported for each call", "Target"],
  cases: { traced },
};
