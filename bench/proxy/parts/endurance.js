import { setTimeout as sleep } from "node:timers/promises";
import { expectAnswer, openSession, send } from "../rig/client.js";
import { Connection, connectMany } from "../rig/connection.js";
import { megabytes, verdict, whole } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { CALL, RESULT } from "../rig/messages.js";
import { startFixedServer } from "../rig/nginx.js";
import { repeatAcross, repeatConcurrently } from "../rig/repeat.js";
import { GREETING, NOTICE, startSessionServer } from "../rig/session-server.js";
import { residentBytes } from "../rig/usage.js";

const PERCENTS = [10, 25, 50, 75, 100];
const FLAT_BYTES = 500e3;

async function watch(gate, total, what, advance) {
  const samples = [];
  let done = 0;
  for (const percent of PERCENTS) {
    const due = (total * percent) / 100;
    await advance(due - done);
    done = due;
    await sleep(200);
    samples.push(residentBytes(gate.pid));
  }
  const cells = samples.map((used) => `${megabytes(used.all)} (${megabytes(used.private)})`);
  const flat = samples.at(-1).all - samples[0].all < FLAT_BYTES;
  return [[`${whole(total)} ${what}`, ...cells, verdict("Flat", flat)]];
}

async function calls(rig, { scale }) {
  const gate = await startGate(rig, await startFixedServer(rig));
  const connections = connectMany(rig, gate, 64);
  return watch(gate, 1e6 * scale, "calls", (count) => repeatAcross(connections, count, (each) => each.ask()));
}

async function httpSessions(rig, { scale }) {
  const gate = await startGate(rig, await startSessionServer(rig));
  async function visit(number) {
    const session = await openSession(gate);
    const stream = new Connection(session, { method: "GET", body: "", expected: NOTICE });
    await stream.ask();
    await expectAnswer(session, CALL, RESULT);
    stream.close();
    if (number % 2 === 0) await send(session, "DELETE");
  }
  const what = "sessions with a call and a stream, half deleted and half abandoned";
  return watch(gate, 10_000 * scale, what, (count) => repeatConcurrently(count, visit));
}

/** sed makes a server that starts in a millisecond. */
function sedServer() {
  const answer = (method, reply) => `/${method}/s|.*"id":([^,]+),.*|${reply.replace('"id":1', '"id":\\1')}|p`;
  return {
    command: ["sed", "-nuE", "-e", answer("initialize", GREETING), "-e", answer("tools.call", RESULT)],
  };
}

async function childSessions(rig, { scale }) {
  const gate = await startGate(rig, sedServer());
  async function visit() {
    const session = await openSession(gate);
    await expectAnswer(session, CALL, RESULT);
    await send(session, "DELETE");
  }
  const what = "sessions with a call and a child process, all deleted";
  return watch(gate, 10_000 * scale, what, (count) => repeatConcurrently(count, visit));
}

export default {
  title: "Memory over time",
  method: [
    "Resident memory along the way, with its private part in brackets. Flat means that it gains less than",
    `${megabytes(FLAT_BYTES)} from the first point to the last.`,
  ],
  columns: ["", ...PERCENTS.map((percent) => `After ${percent}%`), "Target"],
  cases: { calls, sessions: httpSessions, children: childSessions },
};
