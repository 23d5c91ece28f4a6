// A server whose one tool runs a shell command, to show what its sandbox lets it do.
import { spawnSync } from "node:child_process";
import readline from "node:readline";

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  let result = { protocolVersion: "2025-11-25", capabilities: {}, serverInfo: { name: "sh", version: "1" } };
  if (method === "tools/list") result = { tools: [{ name: "sh", inputSchema: { type: "object" } }] };
  if (method === "tools/call") {
    const { status, stdout } = spawnSync("sh", ["-c", params.arguments.command], { encoding: "utf8" });
    result = { content: [{ type: "text", text: stdout }], isError: status !== 0 };
  }
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
