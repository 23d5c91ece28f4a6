// Sends ordinary traffic through a binary that counts its branches, for scripts/release to optimise by.
// It needs only Node.js. What it leaves out is compiled as if there were no profile.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { openSession } from "./rig/client.js";
import { connectMany } from "./rig/connection.js";
import { asHolderOf, byGrant } from "./rig/credentials.js";
import { startGate } from "./rig/gate.js";
import { listen } from "./rig/listen.js";
import { CALL, event, halfOf, largeCall, largeResult, LIST, RESULT, toolList } from "./rig/messages.js";
import { repeatAcross } from "./rig/repeat.js";
import { withRig } from "./rig/rig.js";
import { startSessionServer } from "./rig/session-server.js";

const CHILD = fileURLToPath(new URL("rig/fixed-child.js", import.meta.url));

const answering = (type, content) => async (rig) => ({
  url: await listen(rig, async (request, answer) => {
    await text(request);
    answer
      .writeHead(200, { "Content-Type": type, "Content-Length": Buffer.byteLength(content) })
      .end(content);
  }),
});
const withJson = (message) => answering("application/json", message);

const TRAFFIC = [
  { server: withJson(RESULT), connections: 32, calls: 20_000 },
  { server: withJson(RESULT), calls: 5000 },
  { server: answering("text/event-stream", event(RESULT)), connections: 32, calls: 15_000 },
  { server: startSessionServer, hasSession: true, hasGrant: true, calls: 10_000 },
  {
    // The build of a container image may be given no sandbox, and this server is our own.
    server: (rig) => ({
      command: [process.execPath, CHILD, rig.write("result.json", RESULT)],
      sandbox: "off",
    }),
    hasSession: true,
    expected: JSON.stringify(JSON.parse(RESULT).result),
    calls: 5000,
  },
  { server: withJson(RESULT), body: largeCall(100e3), calls: 200 },
  { server: withJson(largeResult(1e6)), expected: largeResult(1e6), calls: 50 },
  { server: withJson(toolList(200)), body: LIST, expected: halfOf(toolList(200)), calls: 200 },
];

async function send(rig, { server, hasGrant, hasSession, connections = 1, calls, body = CALL, expected }) {
  const grant = hasGrant && byGrant(rig);
  const gate = await startGate(rig, await server(rig), { ...grant?.settings, threads: 1 });
  const caller = grant ? asHolderOf(grant.token(gate), gate) : gate;
  const target = hasSession ? await openSession(caller) : caller;
  await repeatAcross(connectMany(rig, target, connections, { body, expected }), calls, (one) => one.ask());
  // The counts are written as it exits.
  assert.equal(await gate.process.stop(), 0, gate.process.log);
}

for (const traffic of TRAFFIC) await withRig((rig) => send(rig, traffic));
