// Rules on resources, prompts and methods.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { records } from "./support/audit.js";
import { until, Workspace } from "./support/callgate.js";
import { call, modern, request, result, text } from "./support/client.js";
import { connect, INFO } from "./support/connect.js";
import { EVERYTHING } from "./support/official.js";
import { event, onCall } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

test("resources and prompts of a real server are listed, read and linked only as allowed", async (t) => {
  const workspace = new Workspace(t);
  const client = new Client(INFO);
  const policy = `default: allow
resources: {allow: ["demo://resource/static/*", "demo://resource/dynamic/text/*"], deny: ["*/STARTUP.md"]}
prompts: {deny: [args-*]}
`;
  await connect(workspace, client, {
    front: "http",
    back: "stdio",
    server: [...EVERYTHING, "stdio"],
    policy,
  });
  const uris = (await client.listResources()).resources.map((resource) => resource.uri);
  assert.ok(uris.length > 1 && !uris.some((uri) => uri.endsWith("startup.md")));
  assert.equal((await client.readResource({ uri: uris[0] })).contents[0].uri, uris[0]);
  assert.deepEqual(
    (await client.listResourceTemplates()).resourceTemplates.map((each) => each.uriTemplate),
    ["demo://resource/dynamic/text/{resourceId}"],
  );
  assert.ok(!(await client.listPrompts()).prompts.some((prompt) => prompt.name === "args-prompt"));
  const argument = { name: "resourceId", value: "1" };
  for (const refused of [
    () => client.readResource({ uri: "demo://resource/static/document/startup.md" }),
    () => client.subscribeResource({ uri: "demo://resource/dynamic/blob/1" }),
    () => client.getPrompt({ name: "args-prompt", arguments: { city: "a" } }),
    () => client.complete({ ref: { type: "ref/prompt", name: "args-prompt" }, argument }),
    () =>
      client.complete({
        ref: { type: "ref/resource", uri: "demo://resource/dynamic/blob/{resourceId}" },
        argument,
      }),
  ])
    await assert.rejects(refused, { code: -31001 });

  const links = JSON.stringify(
    await client.callTool({ name: "get-resource-links", arguments: { count: 2 } }),
  );
  assert.match(links, /dynamic\/text/);
  assert.doesNotMatch(links, /dynamic\/blob/);
  const embedded = await client.getPrompt({
    name: "resource-prompt",
    arguments: { resourceType: "Blob", resourceId: "1" },
  });
  assert.match(JSON.stringify(embedded), /withheld by the policy/);
});

test("a denied method is refused in both directions, and inside input_required", async (t) => {
  const ask = request("sampling/createMessage", { messages: [] }, "q");
  const answer = onCall((x) => {
    if (x.message.params._meta) x.send(result({ resultType: "input_required", inputRequests: { a: ask } }));
    else x.stream().end(event(ask) + event(result(text("done"))));
  });
  const policy =
    "default: deny\ntools: {read: {}}\nmethods: {allow: [vendor/hello], deny: [sampling/*, logging/setLevel]}\n";
  const { workspace, gate, server } = await guarded(t, policy, answer);
  const session = await gate.initialize();
  assert.equal((await gate.post(call("read"), session)).events.length, 1);
  assert.equal((await until(() => server.seen.find((x) => x.id === "q"))).message.error.code, -32601);
  assert.equal((await gate.post(...modern("tools/call", { name: "read" }))).last.error.code, -31001);
  assert.equal(records(workspace, "decision").filter((record) => record.from === "server").length, 2);
  const codeOf = async (method) => (await gate.post(request(method, {}), session)).last.error?.code;
  assert.deepEqual(
    [
      await codeOf("logging/setLevel"),
      await codeOf("vendor/other"),
      await codeOf("vendor/hello"),
      await codeOf("ping"),
    ],
    [-31001, -32601, undefined, undefined],
  );
});
