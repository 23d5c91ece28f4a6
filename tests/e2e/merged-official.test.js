// The official clients of both kinds of revision use real servers through one URL.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { until, Workspace } from "./support/callgate.js";
import { childrenOf } from "./support/processes.js";
import { INFO, V1, V2, words } from "./support/connect.js";
import { EVERYTHING, FILESYSTEM, MEMORY, MODERN, serve } from "./support/official.js";
import { daemon } from "./support/team.js";

const capabilities = { sampling: {}, elicitation: { form: {} } };
const sample = () => ({ role: "assistant", model: "none", content: { type: "text", text: "a sample" } });
const fill = () => ({ action: "accept", content: { name: "the desk" } });

async function connect(t, client, Transport) {
  const workspace = new Workspace(t);
  const docs = workspace.path("docs");
  fs.mkdirSync(docs);
  const gate = await daemon(workspace, {
    servers: {
      everything: { url: `${await serve(workspace, [...EVERYTHING, "streamableHttp"])}/mcp` },
      files: { command: [...FILESYSTEM, docs] },
      memory: { command: MEMORY, env: { MEMORY_FILE_PATH: `${docs}/memory.jsonl` } },
      modern: { url: `${await serve(workspace, [...MODERN, "http", "alone"])}/mcp` },
    },
  });
  const transport = new Transport(new URL("/mcp", gate.origin));
  await client.connect(transport);
  workspace.defer(() => client.close());
  return { docs, gate, transport };
}

async function useEachServer(client, docs) {
  await client.callTool({
    name: "files__write_file",
    arguments: { path: `${docs}/a.txt`, content: "hello" },
  });
  assert.equal(await words(client, "files__read_text_file", { path: `${docs}/a.txt` }), "hello");
  await words(client, "memory__create_entities", {
    entities: [{ name: "oak", entityType: "tree", observations: [] }],
  });
  assert.match(await words(client, "memory__search_nodes", { query: "oak" }), /tree/);
  assert.match(await words(client, "everything__trigger-sampling-request", { prompt: "x" }), /a sample/);
  assert.equal(await words(client, "modern__locate", { region: "zürich" }), "in zürich");
  assert.equal(await words(client, "modern__confirm"), "confirmed by the desk");

  const servers = new Set((await client.listTools()).tools.map((tool) => tool.name.split("__")[0]));
  assert.deepEqual([...servers], ["everything", "files", "memory", "modern"]);
  const { content } = await client.callTool({
    name: "everything__get-resource-links",
    arguments: { count: 1 },
  });
  const { uri } = content.find((block) => block.type === "resource_link");
  assert.equal((await client.readResource({ uri })).contents[0].uri, uri);
  const ref = { type: "ref/prompt", name: "everything__completable-prompt" };
  const { completion } = await client.complete({ ref, argument: { name: "department", value: "Eng" } });
  assert.deepEqual(completion.values, ["Engineering"]);
}

test("the v1 client uses four servers and a task, and their children end with its session", async (t) => {
  const client = new Client(INFO, { capabilities });
  client.setRequestHandler(CreateMessageRequestSchema, sample);
  client.setRequestHandler(ElicitRequestSchema, fill);
  const { docs, gate, transport } = await connect(t, client, V1.http);
  await useEachServer(client, docs);
  const research = { name: "everything__simulate-research-query", arguments: { topic: "oaks" } };
  const steps = [];
  for await (const step of client.experimental.tasks.callToolStream(research, undefined, { task: {} }))
    steps.push(step);
  assert.match(steps[0].task.taskId, /^everything:/);
  assert.match(steps.at(-1).result.content[0].text, /oaks/);
  await transport.terminateSession();
  await until(() => childrenOf(gate.process.child.pid).length === 0);
});

test("a 2026-07-28 client's roots bound the filesystem server", async (t) => {
  const client = new v2.Client(INFO, {
    capabilities: { roots: {} },
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  });
  const { docs } = await connect(t, client, V2.http);
  fs.mkdirSync(`${docs}/inner`);
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: `file://${docs}/inner` }] }));
  await until(async () => /inner/.test(await words(client, "files__list_allowed_directories")));
  assert.match(
    await words(client, "files__write_file", { path: `${docs}/a.txt`, content: "x" }),
    /Access denied/,
  );
});

test("the v2 client uses the same four in 2026-07-28 alone", async (t) => {
  const client = new v2.Client(INFO, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
  client.setRequestHandler("sampling/createMessage", sample);
  client.setRequestHandler("elicitation/create", fill);
  await useEachServer(client, (await connect(t, client, V2.http)).docs);
});
