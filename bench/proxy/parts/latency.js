import { setTimeout as sleep } from "node:timers/promises";
import { connectMany } from "../rig/connection.js";
import { TURN_MS } from "../rig/contest.js";
import { ALL_CORES, LOAD_CORE, pin, PROXY_CORE } from "../rig/cores.js";
import { duration, medianOf, percentile, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { startFixedServer, startRelay } from "../rig/nginx.js";
import { repeat } from "../rig/repeat.js";

const PERCENTS = [50, 99];

/** The client is this process: wrk would count the time between its turns as latency. */
async function takeTurn(connections, pauseMs, samples) {
  const end = performance.now() + TURN_MS;
  async function keepCalling(connection) {
    while (performance.now() < end) {
      // An uneven pause keeps the connections out of step.
      if (pauseMs) await sleep(2 * pauseMs * Math.random());
      const began = performance.now();
      await connection.ask();
      samples.push((performance.now() - began) / 1000);
    }
  }
  await Promise.all(connections.map(keepCalling));
}

async function playRound(paths, turns, pauseMs) {
  const samples = paths.map(() => []);
  const spentMs = paths.map(() => 0);
  for (let turn = 0; turn < turns; turn++) {
    for (const [place, connections] of paths.entries()) {
      const began = performance.now();
      await takeTurn(connections, pauseMs, samples[place]);
      spentMs[place] += performance.now() - began;
    }
  }
  return samples.map((times, place) => ({ times, callsPerSecond: (times.length * 1000) / spentMs[place] }));
}

function delays(what, connections, pauseMs) {
  return async (rig, { rounds, turns }) => {
    const server = await startFixedServer(rig, { cores: LOAD_CORE });
    const relay = await startRelay(rig, server, { cores: PROXY_CORE });
    const gate = await startGate(rig, server, { threads: 1, cores: PROXY_CORE });
    pin(process.pid, LOAD_CORE);
    rig.defer(() => pin(process.pid, ALL_CORES));
    const paths = [server, relay, gate].map((target) => connectMany(rig, target, connections));
    // Unrecorded, while Node compiles the client and the proxies fill their pools.
    await playRound(paths, 5, pauseMs);
    const played = await repeat(rounds, () => playRound(paths, turns, pauseMs));

    const rate = whole(medianOf(played, ([, , callgate]) => callgate.callsPerSecond));
    return PERCENTS.map((percent) => {
      const times = played.map((round) => round.map((path) => percentile(path.times, percent)));
      const figures = [
        medianOf(times, ([direct]) => direct),
        medianOf(times, ([direct, nginx]) => nginx - direct),
        medianOf(times, ([direct, , callgate]) => callgate - direct),
      ];
      return [what, rate, `p${percent}`, ...figures.map(duration)];
    });
  };
}

export default {
  title: "Added latency",
  method: [
    "Small calls, with the same rule, limit and logs as for CPU. The three paths take turns. What a proxy adds is its percentile",
    "less the direct path's in the same round, as the median of the rounds. The client, in Node, shares the server's core, and",
    "each connection waits for its answer before it calls again.",
  ],
  columns: ["Load", "Calls a second through callgate", "Percentile", "Direct", "nginx adds", "callgate adds"],
  cases: {
    unloaded: delays("One connection", 1, 0),
    loaded: delays("32 connections that pause between calls", 32, 5),
  },
};
