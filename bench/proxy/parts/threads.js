import { contest } from "../rig/contest.js";
import { CORE_COUNT } from "../rig/cores.js";
import { duration, medianOf, ratioWithRange, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { startFixedServer } from "../rig/nginx.js";

const THREADS = [1, 2];

async function throughput(rig, effort) {
  const gates = await Promise.all(
    THREADS.map(async (threads) => startGate(rig, await startFixedServer(rig), { threads })),
  );
  const rounds = await contest(rig, effort, gates, { connections: 64 });
  return THREADS.map((threads, place) => [
    threads,
    whole(medianOf(rounds, (scores) => scores[place].callsPerSecond)),
    duration(medianOf(rounds, (scores) => scores[place].cpuPerCall)),
    place === 0
      ? ""
      : ratioWithRange(rounds, (scores) => scores[place].callsPerSecond / scores[0].callsPerSecond),
  ]);
}

export default {
  title: "One thread against two",
  method: [
    "Small calls on 64 connections, all charged to one limit and recorded. The two take turns, and nothing is pinned.",
    CORE_COUNT < 4
      ? `With only ${CORE_COUNT} cores, the second thread competes with wrk and the server, so this does not show what it would gain from a core of its own.`
      : `With ${CORE_COUNT} cores, each thread, wrk and the server can have one.`,
  ],
  columns: ["Threads", "Calls a second", "CPU for each call", "Throughput against one thread"],
  cases: { throughput },
};
