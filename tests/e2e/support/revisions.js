// Strict servers of one kind of revision each, for a recorder, and the clients' side of a merged URL.
import { randomUUID } from "node:crypto";
import { error, events, HELLO, nextMessage, notification, request, result, text } from "./client.js";
import { event, recorder } from "./recorder.js";

export const META = "io.modelcontextprotocol/";
export const FORM = { message: "Which colour?", requestedSchema: { type: "object", properties: {} } };
export const colour = (name) => ({ action: "accept", content: { name } });
export const wordsOf = (reply) => (reply.last ?? reply).result.content[0].text;

const CAPABILITIES = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {} };

/** Lists one tool to a page. `answers` has a function for any method or tool, which may return its result. */
class Server {
  sessions = new Set();
  streams = [];
  ran = [];

  constructor(label, { tools = ["read", "wipe", "ask"], answers = {} } = {}) {
    Object.assign(this, { label, tools, answers });
  }

  async start(workspace, options) {
    this.recorder = await recorder(workspace, (x) => this.serve(x), options);
    return Object.assign(this, { url: this.recorder.url });
  }

  got(method) {
    return this.recorder.seen.filter((x) => x.method === method);
  }

  answer(x) {
    const { name, uri, cursor = 0 } = x.message.params ?? {};
    const special = this.answers[x.method === "tools/call" ? name : x.method];
    if (special) return special(x);
    if (name === "ask") return this.ask(x);
    if (x.method === "tools/call") this.ran.push(name);
    const next = Number(cursor) + 1;
    return (
      {
        "tools/list": {
          tools: [{ name: this.tools[cursor], inputSchema: { type: "object" } }],
          nextCursor: next < this.tools.length ? String(next) : undefined,
        },
        "tools/call": text(`${this.label} ran ${name}`),
        "prompts/list": { prompts: [{ name: "greet" }] },
        "prompts/get": { messages: [{ role: "user", content: text(`${this.label} ${name}`).content[0] }] },
        "resources/list": { resources: [{ uri: "file:///notes", name: "notes" }] },
        "resources/read": { contents: [{ uri, text: `${this.label} ${uri}` }] },
        "completion/complete": { completion: { values: [JSON.stringify(x.message.params?.ref)] } },
      }[x.method] ?? x.send(error(-32601, x.id))
    );
  }
}

export class SessionServer extends Server {
  #answers = new Map();

  async serve(x) {
    const session = x.headers["mcp-session-id"];
    if (x.method === "initialize") {
      const id = randomUUID();
      this.sessions.add(id);
      const hello = {
        protocolVersion: "2025-11-25",
        capabilities: CAPABILITIES,
        serverInfo: { name: this.label },
      };
      return x.send(result(hello, x.id), 200, { "Mcp-Session-Id": id });
    }
    if (!session) return x.send(error(-32000, null), 400);
    if (!this.sessions.has(session)) return x.send(error(-32001, null), 404);
    if (x.verb === "DELETE") return x.send("", this.sessions.delete(session) && 200);
    if (x.verb === "GET") return this.streams.push(x.stream());
    if (!x.method) this.#answers.get(session)?.(x.message);
    if (!x.method || x.id === undefined) return x.send("", 202);
    const value = /subscribe|setLevel/.test(x.method) ? {} : await this.answer(x);
    if (x.response.headersSent) return value && x.response.end(event(result(value, x.id)));
    if (value) x.send(result(value, x.id));
  }

  async ask(x) {
    this.ran.push("ask");
    x.stream(event(request("elicitation/create", FORM, 0)));
    const answer = await new Promise((resolve) => this.#answers.set(x.headers["mcp-session-id"], resolve));
    return text(`${this.label} heard ${answer.result?.content.name}`);
  }

  notify(method, params) {
    this.streams.at(-1).write(event(notification(method, params)));
  }

  forget() {
    this.sessions.clear();
    for (const stream of this.streams.splice(0)) stream.end();
  }
}

export class StatelessServer extends Server {
  async serve(x) {
    const { _meta, name, uri, taskId, notifications } = x.message.params ?? {};
    if (_meta?.[`${META}protocolVersion`] !== "2026-07-28") return x.send(error(-32022, x.id), 400);
    if (x.headers["mcp-method"] !== x.method || x.headers["mcp-name"] !== (name ?? uri ?? taskId))
      return x.send(error(-32020, x.id), 400);
    if (x.method === "subscriptions/listen") {
      const stream = Object.assign(x.stream(), { notifications, tag: { [`${META}subscriptionId`]: x.id } });
      this.streams.push(stream);
      return stream.write(
        event(notification("notifications/subscriptions/acknowledged", { notifications, _meta: stream.tag })),
      );
    }
    const offer = {
      supportedVersions: ["2026-07-28"],
      capabilities: CAPABILITIES,
      instructions: "Be brief.",
    };
    const value = x.method === "server/discover" ? offer : await this.answer(x);
    if (value) x.send(result({ resultType: "complete", ...value }, x.id));
  }

  ask(x) {
    const { requestState, inputResponses } = x.message.params;
    const inputRequests = { q: { method: "elicitation/create", params: FORM } };
    if (requestState !== "asked")
      return { resultType: "input_required", inputRequests, requestState: "asked" };
    this.ran.push("ask");
    return text(`${this.label} heard ${inputResponses.q.content.name}`);
  }

  notify(method, params) {
    const wants = ({ notifications }) =>
      notifications[params?.uri ? "resourceSubscriptions" : "toolsListChanged"];
    for (const stream of this.streams.filter(wants))
      stream.write(event(notification(method, { ...params, _meta: stream.tag })));
  }
}

/** Returns a function that gives the next message of an open response, and has the `response`. */
export function reader(response) {
  const stream = events(response);
  return Object.assign(() => nextMessage(stream), { response });
}

/** A client with a session. */
export async function inSession(client, { capabilities = {}, headers = {} } = {}) {
  const hello = await client.post(request("initialize", { ...HELLO, capabilities }), headers);
  const session = { ...headers, "Mcp-Session-Id": hello.headers["mcp-session-id"] };
  await client.post(notification("notifications/initialized"), session);
  let id = 0;
  return {
    hello,
    session,
    ask: (method, params) => client.post(request(method, params, ++id), session),
    call: (name, args) => client.post(request("tools/call", { name, arguments: args }, ++id), session),
    tell: (message) => client.post(message, session),
    open: async (message) => reader(await client.open(message, session)),
    listen: async () => reader(await client.open(undefined, session, { method: "GET" })),
    end: () => client.post(undefined, session, { method: "DELETE" }),
  };
}

/** A 2026-07-28 client. */
export function stateless(client, { capabilities = {}, headers = {} } = {}) {
  const parts = (method, params = {}) => {
    const name = params.name ?? params.uri ?? params.taskId;
    const _meta = {
      [`${META}protocolVersion`]: "2026-07-28",
      [`${META}clientCapabilities`]: capabilities,
      ...params._meta,
    };
    const mirror = {
      "MCP-Protocol-Version": "2026-07-28",
      "Mcp-Method": method,
      ...(name && { "Mcp-Name": name }),
    };
    return [request(method, { ...params, _meta }), { ...headers, ...mirror }];
  };
  return {
    ask: (method, params) => client.post(...parts(method, params)),
    call: (name, args, more) => client.post(...parts("tools/call", { name, arguments: args, ...more })),
    open: async (method, params) => reader(await client.open(...parts(method, params))),
  };
}
