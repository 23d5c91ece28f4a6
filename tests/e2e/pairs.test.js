// The official clients, over every pair of transports.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { until, Workspace } from "./support/callgate.js";
import { connect, INFO, V1, V2, words } from "./support/connect.js";
import { CLASSIC, FILESYSTEM, MODERN } from "./support/official.js";

const policy = "default: allow\nhide: [wipe]\n";
const SAMPLE = { role: "assistant", model: "none", content: { type: "text", text: "the desk" } };

/** List, an allowed call, a refused call, progress, cancellation, and a request from the server. */
async function exercise(client, callWith) {
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  assert.deepEqual([names.includes("wait"), names.includes("wipe")], [true, false]);
  assert.equal(await words(client, "cancellations"), "0");
  assert.match(await words(client, "wipe"), /^\[POLICY DENIED\]/);
  const abort = new AbortController();
  await assert.rejects(callWith({ name: "wait" }, { signal: abort.signal, onprogress: () => abort.abort() }));
  assert.ok(abort.signal.aborted);
  await until(async () => (await words(client, "cancellations")) === "1");
  assert.equal(await words(client, "confirm"), "confirmed by the desk");
}

function v2Client(mode = "auto") {
  const client = new v2.Client(INFO, {
    capabilities: { sampling: {}, elicitation: { form: {} } },
    versionNegotiation: { mode },
  });
  client.setRequestHandler("sampling/createMessage", () => SAMPLE);
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "the desk" } }));
  return client;
}

for (const front of Object.keys(V1)) {
  for (const back of Object.keys(V1)) {
    test(`v1 client on ${front}, server on ${back}`, async (t) => {
      const client = new Client(INFO, { capabilities: { sampling: {} } });
      let announcements = 0;
      client.setRequestHandler(CreateMessageRequestSchema, () => SAMPLE);
      client.setNotificationHandler(ToolListChangedNotificationSchema, () => (announcements += 1));
      await connect(new Workspace(t), client, { front, back, server: [...CLASSIC, back], policy });
      await exercise(client, (params, options) => client.callTool(params, undefined, options));
      await until(async () => (await words(client, "announce")) && announcements > 0);
    });

    test(`v2 client on ${front}, server with sessions on ${back}`, async (t) => {
      const client = v2Client();
      await connect(new Workspace(t), client, {
        transports: V2,
        front,
        back,
        server: [...CLASSIC, back],
        policy,
      });
      assert.equal(client.getNegotiatedProtocolVersion(), "2025-11-25");
      await exercise(client, (...args) => client.callTool(...args));
    });

    if (back !== "sse")
      test(`v1 client on ${front}, server of 2026-07-28 alone on ${back}`, async (t) => {
        const client = new Client(INFO, { capabilities: { elicitation: {} } });
        client.setRequestHandler(ElicitRequestSchema, () => ({
          action: "accept",
          content: { name: "the desk" },
        }));
        await connect(new Workspace(t), client, { front, back, server: [...MODERN, back, "alone"], policy });
        assert.equal(await words(client, "locate", { region: "zürich" }), "in zürich");
        await exercise(client, (params, options) => client.callTool(params, undefined, options));
      });

    if (front === "sse") continue;
    test(`client of 2026-07-28 alone on ${front}, server with sessions on ${back}`, async (t) => {
      const client = v2Client({ pin: "2026-07-28" });
      const server = [...CLASSIC, back];
      await connect(new Workspace(t), client, {
        transports: V2,
        front,
        back,
        server,
        policy,
        flags: ["--translate"],
      });
      await exercise(client, (...args) => client.callTool(...args));
    });

    if (back === "sse") continue;
    test(`v2 client on ${front}, 2026-07-28 server on ${back}`, async (t) => {
      const client = v2Client();
      await connect(new Workspace(t), client, {
        transports: V2,
        front,
        back,
        server: [...MODERN, back],
        policy,
      });
      assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
      assert.equal(await words(client, "locate", { region: "zürich" }), "in zürich");
      await exercise(client, (...args) => client.callTool(...args));
    });
  }
}

test("path_in confines the real filesystem server's writes to one folder", async (t) => {
  const workspace = new Workspace(t);
  const [out, src] = ["out", "src"].map((name) => workspace.path(name));
  for (const folder of [out, src, `${out}side`]) fs.mkdirSync(folder);
  const policy = `{default: deny, tools: {write_file: {conditions: [{path: args.path, op: path_in, value: ["${out}/**"]}]}}}`;
  const client = new Client(INFO);
  await connect(workspace, client, {
    front: "stdio",
    back: "stdio",
    server: [...FILESYSTEM, workspace.folder],
    policy,
  });
  const write = (path) => words(client, "write_file", { path, content: "x" });
  assert.match(await write(`${out}/sub/../a.txt`), /Successfully/);
  for (const path of [
    `${src}/a`,
    `${out}/../src/a`,
    `${out}//./..//src/a`,
    `${out}side/a`,
    "src/a",
    "out/../src/a",
    "~/src/a",
  ])
    assert.match(await write(path), /^\[POLICY DENIED\]/, path);
  assert.match(
    await words(client, "move_file", { source: `${out}/a.txt`, destination: `${src}/a` }),
    /^\[POLICY DENIED\]/,
  );
  assert.deepEqual(
    [out, src, `${out}side`].map((folder) => fs.readdirSync(folder)),
    [["a.txt"], [], []],
  );
});
