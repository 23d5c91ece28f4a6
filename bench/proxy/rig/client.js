// An ordinary HTTP client, for when its own speed does not matter.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { HEADERS, request } from "./messages.js";

/** Each request has a connection of its own. A target has a `url`, and perhaps `headers` and a `ca`. */
export async function send({ url, headers, ca }, method, body) {
  const options = {
    method,
    headers: { ...HEADERS, ...headers },
    ca,
    agent: false,
    signal: AbortSignal.timeout(30_000),
  };
  const [answer] = await once((ca ? https : http).request(url, options).end(body), "response");
  const content = await text(answer);
  assert.ok(answer.statusCode < 300, `${url} answered ${answer.statusCode}: ${content}`);
  return { headers: answer.headers, content };
}

/** A refusal has status 200 too, so only the content shows that the server was reached. */
export async function expectAnswer(target, body, expected) {
  const { content } = await send(target, "POST", body);
  assert.ok(content.includes(expected), `${target.url} did not relay the answer: ${content.slice(0, 400)}`);
}

/** Returns the target within a new session. */
export async function openSession({ url, headers: own }) {
  const protocolVersion = "2025-11-25";
  const hello = { protocolVersion, capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  const { headers } = await send({ url, headers: own }, "POST", request("initialize", hello));
  return {
    url,
    headers: { ...own, "Mcp-Session-Id": headers["mcp-session-id"], "MCP-Protocol-Version": protocolVersion },
  };
}
