// One request and its reply, by a client that may misbehave.
import { once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { readReply } from "../support/client.js";

/** Far beyond every time-out of the daemons, so only a hang reaches it. */
export const PATIENCE_SECONDS = 25;
const STALL_MS = 200;

/** Goes away in the middle of the body, or while it waits for the answer or reads it. */
async function leave(sent, body, random, how) {
  const [socket] = await once(sent, "socket");
  if (socket.connecting) await once(socket, "connect");
  sent.write(random.oneIn(3) ? body.slice(0, -10) : body);
  await sleep(random.below(30));
  if (!socket.destroyed) socket[how]();
}

/** Sends it all, and gives up after `afterMs`: by `cancel` if there is one, or else by going away. */
async function quit(sent, body, { afterMs, cancel }) {
  sent.on("response", (response) => response.on("error", () => {}).resume());
  await new Promise((resolve) => sent.on("close", resolve).end(body, resolve));
  await sleep(afterMs);
  await cancel?.();
  sent.destroy();
}

async function sendHaltingly(sent, body) {
  sent.write(body.slice(0, -10));
  await sleep(STALL_MS);
  sent.end(body.slice(-10));
}

async function converse(sent, body, stalls, hear) {
  const [[response]] = await Promise.all([
    once(sent, "response"),
    stalls ? sendHaltingly(sent, body) : sent.end(body),
  ]);
  if (stalls) await sleep(STALL_MS);
  if (response.destroyed) throw new Error("aborted");
  // An event that is cut short is no message, but it can still leak.
  if (response.headers["content-type"] === "text/event-stream") response.on("data", hear);
  const { status, headers, events, text, last, decision } = await readReply(response);
  if (events.length === 0) hear(text);
  const messages = events.length > 0 ? events.filter((each) => each.data).map((each) => each.data) : [text];
  const [session, lastEvent] = [headers["mcp-session-id"], events.at(-1)?.id];
  return { status, session, lastEvent, messages, answer: last, refusal: decision?.code };
}

/**
 * Resolves to the reply, to `{left}`, or to `{broken}` with the cause. `heard` is the body, as far as it came.
 * A `manner` is "stall", the socket's method by which the client leaves, or `{afterMs, cancel}`; see quit().
 */
export async function exchange(url, { body = "", headers, agent, manner, random }) {
  const sent = http.request(url, {
    method: body ? "POST" : "GET",
    agent,
    headers: {
      "Content-Type": "application/json",
      "Content-Length": body.length,
      Accept: "application/json, text/event-stream",
      ...headers,
    },
  });
  sent.on("error", () => {});
  const timer = setTimeout(() => sent.destroy(new Error("no answer")), PATIENCE_SECONDS * 1000);
  let heard = "";
  try {
    if (manner === "destroy" || manner === "resetAndDestroy") {
      await leave(sent, body, random, manner);
      return { left: true };
    }
    if (manner?.afterMs !== undefined) {
      await quit(sent, body, manner);
      return { left: true };
    }
    const reply = await converse(sent, body, manner === "stall", (piece) => (heard += piece));
    return { ...reply, heard };
  } catch (error) {
    return { broken: error.message, heard };
  } finally {
    clearTimeout(timer);
  }
}
