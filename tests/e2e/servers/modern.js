// A 2026-07-28 server built on the official SDK. Its first argument is "http" or "stdio", and with a
// second it refuses `initialize`.
import http from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const say = (text) => ({ content: [{ type: "text", text }] });
let cancellations = 0;

function build() {
  const server = new McpServer({ name: "modern", version: "1" });
  const region = z.string().meta({ "x-mcp-header": "Region" });
  server.registerTool("locate", { inputSchema: z.object({ region }) }, (args) => say(`in ${args.region}`));
  server.registerTool("wipe", {}, () => say("wiped"));
  server.registerTool("cancellations", {}, () => say(String(cancellations)));
  server.registerTool("typed", { outputSchema: z.object({ n: z.number() }) }, () => ({
    ...say("1"),
    structuredContent: { n: 1 },
  }));
  server.registerTool("wait", {}, async ({ mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1 };
    const cancelled = new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
    await mcpReq.notify({ method: "notifications/progress", params });
    await cancelled;
    cancellations += 1;
    return say("too late");
  });
  server.registerTool("confirm", {}, ({ mcpReq }) => {
    const requestedSchema = z.object({ name: z.string() });
    const answer = acceptedContent(mcpReq.inputResponses, "who", requestedSchema);
    if (answer) return say(`confirmed by ${answer.name}`);
    return inputRequired({
      inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) },
    });
  });
  return server;
}

const options = process.argv[3] ? { legacy: "reject" } : {};
if (process.argv[2] === "stdio") serveStdio(build, options);
else http.createServer(toNodeHandler(createMcpHandler(build, options))).listen(0);
