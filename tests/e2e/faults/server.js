// An MCP server that writes down each message, and then answers in the way that the message names.
//   server.js FOLDER json|sse PORT
//   server.js FOLDER command
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import readline from "node:readline";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { moment } from "./moment.js";
import { SECRET } from "./policy.js";

const [folder, server, port] = process.argv.slice(2);
const receipts = fs.openSync(`${folder}/${randomUUID()}.jsonl`, "a");
const SLOW_MS = 50;
const TOOLS = JSON.stringify(
  ["read", "wipe", "unlisted"].map((name) => ({ name, inputSchema: { type: "object" } })),
);
const UNFILTERABLE = {
  "two lists": `{"tools":${TOOLS},"tools":${TOOLS}}`,
  "no array": `{"tools":{"all":${TOOLS}}}`,
};

function outcome({ method, tool, marker, way }) {
  if (way === "invalid") return '"error":{"code":-32602,"message":"no"}';
  if (method === "initialize") return '"result":{"protocolVersion":"2025-11-25"}';
  if (method === "tools/list") return `"result":${UNFILTERABLE[way] ?? `{"tools":${TOOLS}}`}`;
  const content = tool === "peek" ? `{"type":"text","text":"${SECRET}"}` : "";
  return `"result":{"content":[${content}],"marker":"${marker}"}`;
}

/** The receipt comes first and needs no parsing, so that neither a kill nor a bad message loses it. */
function receive(body) {
  const field = (name) => body.match(`"${name}":"([^"]*)"`)?.[1];
  const [marker, way] = [field("marker"), field("way")];
  fs.writeSync(receipts, `${JSON.stringify({ server, marker, body, at: moment() })}\n`);
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return {};
  return {
    method,
    way,
    isResumable: body.includes('"isResumable":true'),
    answer: `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome({ method, tool: params.name, marker, way })}}`,
  };
}

/** An event's id holds the answer that follows it, so that a server that was killed can still resume. */
const bookmark = (answer) => `id: ${Buffer.from(answer).toString("hex")}\ndata:\n\n`;

function resume(lastEvent, response) {
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  response.end(`id: end\ndata: ${Buffer.from(lastEvent, "hex")}\n\n`);
}

async function answerOverHttp(request, response) {
  if (request.headers["last-event-id"]) return resume(request.headers["last-event-id"], response);
  const body = await readText(request).catch(() => "");
  if (!body) return response.writeHead(405).end();
  const { method, way, isResumable, answer } = receive(body);
  if (!answer) return response.writeHead(202).end();
  if (way === "reset at once") return request.socket.resetAndDestroy();

  const whole = server === "sse" ? `data: ${answer}\n\n` : answer;
  response.writeHead(200, {
    ...(method === "initialize" && { "Mcp-Session-Id": randomUUID() }),
    ...(server === "sse"
      ? { "Content-Type": "text/event-stream" }
      : { "Content-Type": "application/json", "Content-Length": whole.length }),
  });
  if (isResumable) response.write(bookmark(answer));
  if (!["slow", "reset midway", "end midway"].includes(way)) return response.end(isResumable ? "" : whole);
  response.write(whole.slice(0, -10));
  await sleep(SLOW_MS);
  if (way === "slow") response.end(whole.slice(-10));
  else if (way === "reset midway") request.socket.resetAndDestroy();
  else if (server === "sse") response.end();
  else request.socket.end();
}

let hasOutput = true;

async function answerOnStdout(line) {
  const { way, answer } = receive(line);
  if (way === "slow") await sleep(SLOW_MS);
  if (!answer || !hasOutput) return;
  if (way !== "end midway") return fs.writeSync(1, `${answer}\n`);
  fs.writeSync(1, answer.slice(0, -10));
  fs.closeSync(1);
  hasOutput = false;
}

if (port) http.createServer(answerOverHttp).listen(port, "127.0.0.1", () => console.error("listening"));
else readline.createInterface({ input: process.stdin }).on("line", answerOnStdout);
