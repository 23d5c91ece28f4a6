// The official clients and servers, with callgate between them.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { until, Workspace } from "./support/callgate.js";
import { INFO } from "./support/connect.js";
import { EVERYTHING, MODERN, serve } from "./support/official.js";

const words = (result) => result.content.map((part) => part.text).join("\n");
const names = ({ tools }) => tools.map((tool) => tool.name).sort();

test("the v1 client uses server-everything", async (t) => {
  const workspace = new Workspace(t);
  const policy = `
    tools:
      echo: {}
      "trigger-*": {}
      get-structured-content: {action: deny, reason: No weather today}
    hide: ["*-async", trigger-url-elicitation]`;
  const gate = await workspace.proxy(
    policy,
    `${await serve(workspace, [...EVERYTHING, "streamableHttp"])}/mcp`,
  );
  const client = new Client(INFO, { capabilities: { sampling: {}, elicitation: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "none",
    content: { type: "text", text: "a sampled answer" },
  }));
  client.setRequestHandler(ElicitRequestSchema, () => ({
    action: "accept",
    content: { name: "an elicited name" },
  }));
  const transport = new StreamableHTTPClientTransport(gate.url);
  await client.connect(transport);
  workspace.defer(() => client.close());

  assert.deepEqual(names(await client.listTools()), [
    "echo",
    "get-structured-content",
    "trigger-elicitation-request",
    "trigger-long-running-operation",
    "trigger-sampling-request",
  ]);
  assert.equal(words(await client.callTool({ name: "echo", arguments: { message: "hi" } })), "Echo: hi");

  const unlisted = await client.callTool({ name: "get-env" });
  assert.deepEqual([unlisted.isError, unlisted._meta["callgate/decision"].code], [true, "not_listed"]);
  // This tool has an output schema, against which the client checks its results.
  const denied = await client.callTool({
    name: "get-structured-content",
    arguments: { location: "Chicago" },
  });
  assert.equal(words(denied), "[POLICY DENIED] No weather today");

  const steps = [];
  const slow = { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } };
  await client.callTool(slow, undefined, { onprogress: ({ progress }) => steps.push(progress) });
  assert.deepEqual(steps.slice(0, 2), [1, 2]);

  const sampled = await client.callTool({ name: "trigger-sampling-request", arguments: { prompt: "?" } });
  assert.match(words(sampled), /a sampled answer/);
  assert.match(
    words(await client.callTool({ name: "trigger-elicitation-request", arguments: {} })),
    /an elicited name/,
  );
  await transport.terminateSession();
});

test("the v2 client negotiates 2026-07-28 with a v2 server", async (t) => {
  const workspace = new Workspace(t);
  const policy = "{default: allow, hide: [wipe], tools: {typed: {action: deny}}}";
  const gate = await workspace.proxy(policy, `${await serve(workspace, [...MODERN, "http"])}/mcp`);
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } };
  const client = new v2.Client(INFO, options);
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "the desk" } }));
  await client.connect(new v2.StreamableHTTPClientTransport(gate.url));
  workspace.defer(() => client.close());

  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  assert.deepEqual(names(await client.listTools()), ["cancellations", "confirm", "locate", "typed", "wait"]);
  assert.equal(
    words(await client.callTool({ name: "locate", arguments: { region: "zürich" } })),
    "in zürich",
  );
  assert.equal(words(await client.callTool({ name: "confirm" })), "confirmed by the desk");
  for (const name of ["wipe", "typed"])
    assert.match(words(await client.callTool({ name })), /^\[POLICY DENIED\]/);

  const abort = new AbortController();
  await assert.rejects(
    client.callTool({ name: "wait" }, { signal: abort.signal, onprogress: () => abort.abort() }),
  );
  await until(async () => words(await client.callTool({ name: "cancellations" })) === "1");
});

test("the v2 client falls back to initialize with an older server", async (t) => {
  const workspace = new Workspace(t);
  const gate = await workspace.proxy(
    "tools: {echo: {}}",
    `${await serve(workspace, [...EVERYTHING, "streamableHttp"])}/mcp`,
  );
  const client = new v2.Client(INFO, { versionNegotiation: { mode: "auto" } });
  await client.connect(new v2.StreamableHTTPClientTransport(gate.url));
  workspace.defer(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), "2025-11-25");
  assert.deepEqual(names(await client.listTools()), ["echo"]);
});
