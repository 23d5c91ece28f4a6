// Connects an official client through callgate to a test server.
import assert from "node:assert/strict";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { BINARY } from "./callgate.js";
import { serve } from "./official.js";

export const INFO = { name: "test", version: "1" };
export const V1 = {
  stdio: StdioClientTransport,
  http: StreamableHTTPClientTransport,
  sse: SSEClientTransport,
};
export const V2 = { stdio: StdioV2, http: v2.StreamableHTTPClientTransport, sse: v2.SSEClientTransport };
export const words = async (client, name, args) =>
  (await client.callTool({ name, arguments: args })).content[0].text;

/** `front` and `back` are stdio, http or sse. */
export async function connect(
  workspace,
  client,
  { transports = V1, front, back, server, policy, flags = [] },
) {
  const target = back === "stdio" ? server : `${await serve(workspace, server)}/mcp`;
  if (front === "stdio") {
    const transport = new transports.stdio({
      command: BINARY,
      args: workspace.commandLine(policy, target, ...flags),
      env: workspace.env,
      cwd: workspace.folder,
      stderr: "pipe",
    });
    let log = "";
    transport.stderr.on("data", (data) => (log += data));
    workspace.defer(async () => assert.doesNotMatch(log, /Sanitizer|runtime error/));
    await client.connect(transport);
  } else {
    const gate = await workspace.proxy(policy, target, "--threads", "3", ...flags);
    await client.connect(new transports[front](new URL(front === "sse" ? "/sse" : "/mcp", gate.url)));
  }
  workspace.defer(() => client.close());
}
