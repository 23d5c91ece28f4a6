import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { openSession } from "../rig/client.js";
import { Connection } from "../rig/connection.js";
import { kilobytes, megabytes, verdict, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { startFixedServer } from "../rig/nginx.js";
import { repeatConcurrently } from "../rig/repeat.js";
import { NOTICE, startSessionServer } from "../rig/session-server.js";
import { descriptorLimit, residentBytes } from "../rig/usage.js";

const SPARE_DESCRIPTORS = 200;

const affordable = (scale, descriptorsEach) =>
  Math.min(10_000 * scale, Math.floor((descriptorLimit() - SPARE_DESCRIPTORS) / descriptorsEach));

async function settledBytes(gate) {
  await sleep(500);
  return residentBytes(gate.pid);
}

async function atRest(rig) {
  const gate = await startGate(rig, await startFixedServer(rig));
  const used = await settledBytes(gate);
  return [["At rest", megabytes(used.all), megabytes(used.private), verdict("Under 15 MB", used.all < 15e6)]];
}

async function costOfEach(rig, gate, { what, count, targetKb, connect }) {
  const connections = [];
  rig.defer(() => connections.forEach((connection) => connection.close()));
  const before = await settledBytes(gate);
  await repeatConcurrently(count, async () => {
    const connection = await connect();
    connections.push(connection);
    await connection.ask();
  });
  const after = await settledBytes(gate);
  assert.ok(
    connections.every((connection) => connection.open),
    "callgate closed some of the connections",
  );
  const each = (part) => (after[part] - before[part]) / count;
  const target = verdict(`Under ${targetKb} KB`, each("all") < targetKb * 1e3);
  return [[`Each of ${whole(count)} ${what}`, kilobytes(each("all")), kilobytes(each("private")), target]];
}

async function idleConnections(rig, { scale }) {
  const gate = await startGate(rig, await startFixedServer(rig));
  return costOfEach(rig, gate, {
    what: "idle connections that have made a call",
    count: affordable(scale, 1),
    targetKb: 4,
    connect: () => new Connection(gate),
  });
}

async function openStreams(rig, { scale }, what, request) {
  const gate = await startGate(rig, await startSessionServer(rig, { endlessCalls: true }));
  return costOfEach(rig, gate, {
    what,
    count: affordable(scale, 2),
    targetKb: 16,
    connect: async () => new Connection(await openSession(gate), { ...request, expected: NOTICE }),
  });
}

export default {
  title: "Memory",
  method: [
    "Resident memory with two threads, an argument rule, a stored limit and the audit log. The private part is what no file",
    "backs, and the kernel's socket buffers are in neither. Each stream has a session of its own and takes two descriptors;",
    "there are 10,000 if `ulimit -n` allows.",
  ],
  columns: ["", "Resident", "Private", "Target"],
  cases: {
    rest: atRest,
    idle: idleConnections,
    "get-streams": (rig, effort) => openStreams(rig, effort, "open GET streams", { method: "GET", body: "" }),
    "call-streams": (rig, effort) => openStreams(rig, effort, "calls whose SSE answer is open", {}),
  },
};
