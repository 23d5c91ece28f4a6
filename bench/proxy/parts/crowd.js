import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection, connectMany } from "../rig/connection.js";
import { contest, TURN_MS } from "../rig/contest.js";
import { ALL_CORES, LOAD_CORE, pin, PROXY_CORE } from "../rig/cores.js";
import { duration, medianOf, ratioWithRange, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { startFixedServer } from "../rig/nginx.js";
import { repeat, repeatConcurrently } from "../rig/repeat.js";
import { cpuSeconds, descriptorLimit } from "../rig/usage.js";

const IDLERS = 9000;
const SPARE_DESCRIPTORS = 500;
const PAUSE_MS = 20;
const PACED_CALLS_A_TURN = 4;

/** Each makes one call, since a connection that has sent nothing is closed much sooner. */
async function gatherIdlers(rig, gate, count) {
  const idlers = [];
  rig.defer(() => idlers.forEach((idler) => idler.close()));
  await repeatConcurrently(count, () => {
    idlers.push(new Connection(gate));
    return idlers.at(-1).ask();
  });
  return idlers;
}

const flatOut = (connections) => (rig, effort, gates) =>
  contest(rig, effort, gates, { connections, cores: LOAD_CORE });

/** Work that recurs with time is spread thin by a full load, and shows when calls are few. */
async function paced(rig, { rounds, turns }, gates) {
  pin(process.pid, LOAD_CORE);
  rig.defer(() => pin(process.pid, ALL_CORES));
  const connections = gates.flatMap((gate) => connectMany(rig, gate, 1));
  const calls = turns * PACED_CALLS_A_TURN;
  async function playRound() {
    const before = gates.map(({ pid }) => cpuSeconds(pid));
    await repeat(calls, async () => {
      for (const connection of connections) await connection.ask().then(() => sleep(PAUSE_MS / gates.length));
    });
    return gates.map(({ pid }, place) => ({ cpuPerCall: (cpuSeconds(pid) - before[place]) / calls }));
  }
  // Unrecorded, since only one of them has had calls so far.
  await playRound();
  return repeat(rounds, playRound);
}

/** `load` returns each round's scores, as contest() does. */
function amidIdlers(what, load) {
  return async (rig, effort) => {
    const count = Math.min(IDLERS * effort.scale, descriptorLimit() - SPARE_DESCRIPTORS);
    const start = async () =>
      startGate(rig, await startFixedServer(rig, { cores: LOAD_CORE }), { threads: 1, cores: PROXY_CORE });
    const [alone, crowded] = [await start(), await start()];
    const idlers = await gatherIdlers(rig, crowded, count);
    // Their calls must not pass for the warm-up, or cover for calls that were refused.
    const server = { served: async () => (await crowded.server.served()) - count };
    const rounds = await load(rig, effort, [alone, { ...crowded, server }]);
    assert.ok(
      idlers.every((idler) => idler.open),
      "callgate closed some of the idle connections",
    );
    const costs = [0, 1].map((place) => duration(medianOf(rounds, (scores) => scores[place].cpuPerCall)));
    const ratio = ratioWithRange(rounds, ([without, amid]) => amid.cpuPerCall / without.cpuPerCall);
    return [[what, whole(count), ...costs, ratio]];
  };
}

export default {
  title: "CPU for each call beside idle connections",
  method: [
    `Two callgates share one core and get small calls in turns of ${TURN_MS} ms, or call by call where there are pauses. One also`,
    `holds ${whole(IDLERS)} keep-alive connections, if \`ulimit -n\` allows, which have each made a call and must still be open at the end.`,
    "The ratio is taken within each round, and given as the median and the range.",
  ],
  columns: ["Load", "Idle connections", "Without them", "With them", "Ratio"],
  cases: {
    "crowd-small": amidIdlers("64 busy connections", flatOut(64)),
    "crowd-single": amidIdlers("One busy connection", flatOut(1)),
    "crowd-paced": amidIdlers(`One connection, with ${PAUSE_MS} ms between calls`, paced),
  },
};
