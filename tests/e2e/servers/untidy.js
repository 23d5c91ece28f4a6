// A server on stdio that misbehaves as a call's arguments ask. With "stubborn", only SIGKILL ends it.
import { spawn } from "node:child_process";
import fs from "node:fs";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const heard = [];
const asked = new Map();

async function run(id, { arguments: args = {}, _meta }) {
  if (_meta?.progressToken !== undefined)
    send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1 } });
  for (const message of args.before ?? []) send(message);
  if (args.debug) console.log(`sending: ${JSON.stringify({ id, result: {} })}`);
  if (args.ask)
    await new Promise(
      (resolve) => (send({ id: args.ask, method: "roots/list" }), asked.set(args.ask, resolve)),
    );
  if (args.stderr) process.stderr.write(args.stderr);
  await sleep(args.sleep ?? 0);
  if (args.exit !== undefined) process.exit(args.exit);
  if (args.garbled)
    return process.stdout.write(Buffer.from(`{"id":${id},"result":{"content":"\xff"}}\n`, "latin1"));
  const grandchild =
    args.grandchild &&
    spawn("sh", ["-c", "trap '' TERM; echo; exec sleep 600"], { stdio: ["ignore", "pipe", "inherit"] });
  if (grandchild) await new Promise((resolve) => grandchild.stdout.once("data", resolve));
  const report = {
    namespace: fs.readlinkSync("/proc/self/ns/pid"),
    pid: process.pid,
    grandchild: grandchild?.pid,
    say: args.say?.repeat(args.times ?? 1),
    heard,
  };
  send({ id, result: { content: [], report } });
}

if (process.argv[2] === "stubborn") {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}
fs.writeSync(1, 'server ready\n{"level":"info"}\n\n');
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (heard.length < 20) heard.push({ id, method, requestId: params?.requestId });
  const acknowledged = {
    method: "notifications/subscriptions/acknowledged",
    params: { _meta: { "io.modelcontextprotocol/subscriptionId": id } },
  };
  if (!method) asked.get(id)?.();
  else if (method === "tools/call") run(id, params);
  else if (method === "subscriptions/listen") send(acknowledged);
  else if (method === "initialize" && params.refuse === undefined)
    send({ id, result: { protocolVersion: "2025-11-25" } });
  else if (method && id !== undefined) send({ id, error: { code: -32601, message: "no such method" } });
}
if (process.argv[2] !== "stubborn") process.exit(0);
