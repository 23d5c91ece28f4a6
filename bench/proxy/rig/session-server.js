// An MCP server with sessions, whose streams stay open until the client leaves.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "./listen.js";
import { event, response, RESULT } from "./messages.js";

export const NOTICE = JSON.stringify({
  jsonrpc: "2.0",
  method: "notifications/message",
  params: { level: "info", data: "Working" },
});
export const GREETING = response({
  protocolVersion: "2025-11-25",
  capabilities: { tools: {} },
  serverInfo: { name: "shop", version: "1" },
});

/** With `endlessCalls`, a call is answered by a stream that never comes to its result. */
export async function startSessionServer(rig, { endlessCalls = false } = {}) {
  const origin = await listen(rig, async (request, answer) => {
    const body = await text(request);
    const json = { "Content-Type": "application/json" };
    if (request.method === "DELETE") answer.writeHead(204).end();
    else if (body.includes('"initialize"'))
      answer.writeHead(200, { ...json, "Mcp-Session-Id": randomUUID() }).end(GREETING);
    else if (request.method === "GET" || endlessCalls)
      answer.writeHead(200, { "Content-Type": "text/event-stream" }).write(event(NOTICE));
    else answer.writeHead(200, json).end(RESULT);
  });
  return { url: `${origin}/mcp` };
}
