// What redaction must leave working, and what it must not let be written back.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Workspace } from "./support/callgate.js";
import { call, request, result, text } from "./support/client.js";
import { INFO } from "./support/connect.js";
import { event, onCall, recorder } from "./support/recorder.js";
import { guarded } from "./support/setup.js";
import { daemon } from "./support/team.js";

const REDACTING = 'default: allow\ntools: {"*": {redact: [secrets]}}\nresources: {redact: [secrets]}\n';

test("a call that carries a mask is refused, on every server of a daemon that redacts", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write("redacting.yaml", REDACTING);
  const gate = await daemon(workspace, {
    servers: { a: { url: server.url, policy: "redacting.yaml" }, b: { url: server.url } },
  });
  const encoded = ["", "a", "ab"].map((start) => btoa(`${start}key=[masked]\n`));
  for (const content of ["password = [masked]", { edits: [{ "[masked]": 1 }] }, ...encoded]) {
    for (const name of ["a", "b"])
      assert.match(
        (await gate.at(name).post(call("write", { content }))).text,
        /would replace the real value/,
      );
  }
  assert.equal(server.calls.length, 0);
  await gate.reload({ servers: { b: { url: server.url } } });
  assert.equal((await gate.at("b").post(call("write", { content: "[masked]" }))).decision, undefined);
});

test("the link of a URL elicitation is left whole in each of its places, and nowhere else", async (t) => {
  const link = { mode: "url", url: "https://example.com/connect?token=8f14e45fceea167a5a36dedd4bea2543" };
  const question = { method: "elicitation/create", params: link };
  const replies = {
    asks: (x) => x.stream(event({ jsonrpc: "2.0", id: "q", ...question }), event(result(text("done")))).end(),
    needs: (x) => x.send(result({ resultType: "input_required", inputRequests: { a: question } })),
    fails: (x) =>
      x.send({
        jsonrpc: "2.0",
        id: 1,
        error: { code: -32042, message: "no", data: { elicitations: [link] } },
      }),
    mimics: (x) => x.send(result({ ...text(JSON.stringify(question)), structuredContent: question })),
  };
  const { gate } = await guarded(
    t,
    REDACTING,
    onCall((x) => replies[x.message.params.name](x)),
  );
  for (const name of Object.keys(replies))
    assert.equal(JSON.stringify(await gate.post(call(name))).includes(link.url), name !== "mimics", name);
});

test("a page's code is left alone, and other resources are not", async (t) => {
  const code = '<script>k[k.Password=bit(13)]="Password"</script>';
  const { gate } = await guarded(t, REDACTING, (x) =>
    x.send(
      result({
        contents: [{ uri: x.message.params.uri, mimeType: "text/html;profile=mcp-app", text: code }],
      }),
    ),
  );
  const read = async (uri) =>
    (await gate.post(request("resources/read", { uri }))).last.result.contents[0].text;
  assert.equal(await read("ui://app/page"), code);
  assert.notEqual(await read("file:///page.html"), code);
});

test("the official client accepts a masked result under the tool's outputSchema", async (t) => {
  const outputSchema = {
    type: "object",
    properties: {
      mail: { type: "string", format: "email" },
      password: { type: "integer", minimum: 1000 },
      other: { $ref: "#/properties/format/oneOf/0" },
      format: {
        oneOf: [
          { type: "string", pattern: "^ghp_" },
          { type: "string", enum: ["none"] },
        ],
      },
    },
    required: ["mail", "password", "format"],
  };
  const structuredContent = { mail: "ann@example.com", password: 4711, format: `ghp_${"a1".repeat(18)}` };
  const tools = ["read", "plain"].map((name) => ({ name, inputSchema: { type: "object" }, outputSchema }));
  const { workspace, gate } = await guarded(
    t,
    "default: allow\ntools: {read: {redact: [secrets, {regex: '\\w+@\\S+'}]}}",
    (x) => {
      if (x.method === "tools/list") x.send(result({ tools }, x.id));
      else if (x.method === "tools/call") x.send(result({ content: [], structuredContent }, x.id));
      else x.plainly();
    },
  );
  const client = new Client(INFO);
  await client.connect(new StreamableHTTPClientTransport(gate.url));
  workspace.defer(() => client.close());
  assert.deepEqual((await client.listTools()).tools[1].outputSchema, outputSchema);
  assert.deepEqual((await client.callTool({ name: "read" })).structuredContent, {
    mail: "[masked]",
    password: 0,
    format: "[masked]",
  });
});
