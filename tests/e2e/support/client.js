// A client that sends exactly what a test spells out.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import readline from "node:readline";

const MODERN_META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
export const HELLO = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "test", version: "1" },
};

export const request = (method, params, id = 1) => ({ jsonrpc: "2.0", id, method, params });
export const notification = (method, params) => ({ jsonrpc: "2.0", method, params });
export const call = (name, args = {}, id = 1) => request("tools/call", { name, arguments: args }, id);
export const result = (value, id = 1) => ({ jsonrpc: "2.0", id, result: value });
export const error = (code, id = 1) => ({ jsonrpc: "2.0", id, error: { code, message: "no" } });
export const text = (words) => ({ content: [{ type: "text", text: words }] });
export const encode = (message) =>
  typeof message === "string" || Buffer.isBuffer(message) ? message : JSON.stringify(message);

/** The start of a POST as it is on the wire. `more` is further header lines. */
export const postHead = (more = "", path = "/mcp") =>
  `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n${more}`;
export const framed = (message, more, path) =>
  `${postHead(more, path)}Content-Length: ${encode(message).length}\r\n\r\n${encode(message)}`;
export const statusesIn = (received) => received.match(/(?<=HTTP\/1\.1 )\d+/g)?.map(Number) ?? [];

/** The body and headers of a 2026-07-28 request. */
export function modern(method, params = {}, id = 1) {
  const headers = { "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method };
  if (params.name) headers["Mcp-Name"] = params.name;
  return [request(method, { ...params, _meta: { ...MODERN_META, ...params._meta } }, id), headers];
}

/** Yields each event of a response as {event, id, retry, data}. */
export async function* events(response) {
  let event = {};
  for await (const line of readline.createInterface({ input: response })) {
    const [, field, value] = line.match(/^([^:]*):? ?(.*)$/s);
    if (field === "data") event.data = event.data === undefined ? value : `${event.data}\n${value}`;
    else if (field) event[field] = value;
    else if (line === "" && Object.keys(event).length > 0) {
      yield event;
      event = {};
    }
  }
}

export async function nextMessage(stream) {
  for (;;) {
    const { value, done } = await stream.next();
    if (done) return undefined;
    if (value.data) return JSON.parse(value.data);
  }
}

export async function readReply(response) {
  const reply = { status: response.statusCode, headers: response.headers, events: [], text: "" };
  if (response.headers["content-type"] === "text/event-stream") {
    for await (const event of events(response)) reply.events.push(event);
    reply.text = reply.events.findLast((event) => event.data)?.data ?? "";
  } else {
    for await (const piece of response.setEncoding("utf8")) reply.text += piece;
  }
  if (reply.text.startsWith("{")) reply.last = JSON.parse(reply.text);
  reply.decision = reply.last?.result?._meta?.["callgate/decision"];
  reply.tools = reply.last?.result?.tools?.map((tool) => tool.name);
  return reply;
}

/** A client on a process's standard streams. Every line that it gets must be JSON. */
export class LineClient {
  constructor(process) {
    this.process = process;
    this.input = process.child.stdin.on("error", () => {});
    this.lines = readline.createInterface({ input: process.child.stdout })[Symbol.asyncIterator]();
  }

  tell(...messages) {
    for (const message of messages)
      this.input.write(Buffer.concat([Buffer.from(encode(message)), Buffer.from("\n")]));
  }

  async next() {
    const { value, done } = await this.lines.next();
    return done ? undefined : JSON.parse(value);
  }

  /** The next response after sending this. */
  async ask(message) {
    this.tell(message);
    for (;;) {
      const reply = await this.next();
      if (!reply?.method) return reply;
    }
  }

  async initialize() {
    await this.ask(request("initialize", HELLO, "hello"));
    this.tell(notification("notifications/initialized"));
    return this;
  }
}

export class RawClient {
  constructor(url) {
    this.url = new URL(url);
  }

  /** Resolves when the response's head has come. */
  async open(body, headers = {}, { method = "POST", path = this.url.pathname, agent = false } = {}) {
    const usual = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
    const sent = http.request(new URL(path, this.url), { method, agent, headers: { ...usual, ...headers } });
    sent.end(body === undefined ? undefined : encode(body));
    const [response] = await once(sent, "response");
    sent.on("error", () => {});
    return response;
  }

  async post(body, headers, options) {
    return readReply(await this.open(body, headers, options));
  }

  /** Opens a session, and returns the headers that belong on its requests. */
  async initialize(headers = {}) {
    const hello = await this.post(request("initialize", HELLO, "hello"), headers);
    const session = { ...headers, "Mcp-Session-Id": hello.headers["mcp-session-id"] };
    await this.post(notification("notifications/initialized"), session);
    return session;
  }

  connect() {
    return net.connect(this.url.port, this.url.hostname);
  }

  /** Sends bytes as they are, and returns all that comes back until callgate closes. */
  async raw(bytes) {
    const socket = this.connect();
    socket.write(bytes);
    let received = "";
    for await (const piece of socket) received += piece;
    return received;
  }
}
