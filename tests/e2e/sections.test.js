// Resources and prompts under `default: deny`, and their conditions, marks, redaction and records.
import assert from "node:assert/strict";
import test from "node:test";
import { records } from "./support/audit.js";
import { call, request, result } from "./support/client.js";
import { guarded } from "./support/setup.js";

const KEY = "AKIAIOSFODNN7ABCDEFG";
const page = (name) => ({
  name,
  inputSchema: { type: "object" },
  _meta: { ui: { resourceUri: `ui://app/${name}` } },
});
const EMBEDDED = [
  { type: "resource", resource: { uri: "repo://a", text: "the file" } },
  { type: "resource_link", uri: "repo://b", name: "b" },
];
const ANSWERS = {
  "tools/list": { tools: ["read", "wipe", "drop"].map(page) },
  "tools/call": { content: EMBEDDED },
  "resources/list": {
    resources: ["file:///docs/a", "ui://app/read", "ui://app/wipe"].map((uri) => ({ uri, name: uri })),
  },
  "resources/templates/list": { resourceTemplates: [{ uriTemplate: "file:///{folder}/{name}", name: "t" }] },
  "resources/read": { contents: [{ uri: "x:y", text: "text" }] },
  "prompts/list": { prompts: [{ name: "greet" }, { name: "review" }] },
  "prompts/get": {
    messages: [
      { role: "user", content: { type: "resource", resource: { uri: "x:y", text: `ACME-1 ${KEY}` } } },
    ],
  },
  "completion/complete": { completion: { values: ["a.md", "b.key", "plan"], total: 3 } },
};

async function start(t, policy, ...flags) {
  const answer = (x) => (ANSWERS[x.method] ? x.send(result(ANSWERS[x.method], x.id)) : x.plainly());
  const all = await guarded(t, policy, answer, ...flags);
  const ask = async (method, params) => (await all.gate.post(request(method, params))).last;
  return { ...all, ask, codeOf: async (method, params) => (await ask(method, params)).error?.code };
}

test("default: deny covers resources and prompts, and leaves an allowed tool's result and page", async (t) => {
  const { gate, ask, codeOf } = await start(t, "default: deny\ntools: {read: {}, drop: {action: deny}}\n");
  assert.equal(await codeOf("resources/read", { uri: "ui://app/read" }), undefined);
  for (const uri of ["file:///docs/a", "ui://app/wipe", "ui://app/drop", "ui://app/other"]) {
    assert.equal(await codeOf("resources/read", { uri }), -31001, uri);
    assert.equal(await codeOf("resources/subscribe", { uri }), -31001, uri);
  }
  assert.equal(await codeOf("prompts/get", { name: "greet" }), -31001);
  for (const ref of [
    { type: "ref/prompt", name: "greet" },
    { type: "ref/resource", uri: "file:///{name}" },
  ])
    assert.equal(await codeOf("completion/complete", { ref, argument: { name: "name", value: "" } }), -31001);
  assert.deepEqual(
    (await ask("resources/list")).result.resources.map(({ uri }) => uri),
    ["ui://app/read"],
  );
  assert.deepEqual((await ask("resources/templates/list")).result.resourceTemplates, []);
  assert.deepEqual((await ask("prompts/list")).result.prompts, []);
  assert.deepEqual((await gate.post(call("read"))).last.result.content, EMBEDDED);
});

test("a `deny` list allows nothing by itself, and completions name only what may be read", async (t) => {
  const { ask, codeOf } = await start(
    t,
    'default: deny\nresources: {allow: ["file:///*"], deny: ["*.key", "file:///secret/plan"]}\nprompts: {deny: [review]}',
  );
  assert.equal(await codeOf("prompts/get", { name: "greet" }), -31001);
  const completed = async (uri, folder) => {
    const params = {
      ref: { type: "ref/resource", uri },
      argument: { name: "name", value: "" },
      context: { arguments: { folder } },
    };
    return (await ask("completion/complete", params)).result.completion;
  };
  assert.deepEqual(await completed("file:///{folder}/{name}", "docs"), { values: ["a.md", "plan"] });
  assert.deepEqual(await completed("file:///{+folder}{/name}", "secret"), { values: ["a.md"] });
});

test("prompts and resources have conditions, marks, redaction and records", async (t) => {
  const { workspace, gate, ask, codeOf } = await start(
    t,
    `default: deny
tools: {read: {action: deny, when: [{path: caller.marks, op: contains, value: prompted}]}}
prompts:
  allow: [review]
  conditions: [{path: args.repo, op: eq, value: docs}]
  redact: [{regex: 'ACME-\\d'}]
  marks: [prompted]
resources: {allow: ["*"], redact: [secrets], conditions: [{path: caller.marks, op: not_contains, value: prompted}]}`,
  );
  assert.match(
    (await ask("prompts/get", { name: "review", arguments: { repo: "pay" } })).error.message,
    /args.repo must be "docs"/,
  );
  assert.equal(await codeOf("resources/read", { uri: "x:y" }), undefined);
  const { messages } = (await ask("prompts/get", { name: "review", arguments: { repo: "docs" } })).result;
  assert.equal(messages[0].content.resource.text, "[masked] [masked]");
  assert.equal(await codeOf("resources/read", { uri: "x:y" }), -31001);
  assert.equal((await gate.post(call("read"))).decision.code, "denied");
  assert.deepEqual(
    records(workspace, "decision")
      .slice(0, 4)
      .map((each) => [each.section, each.rule, each.argument_keys]),
    [
      ["prompts", "prompts.conditions", ["repo"]],
      ["resources", null, undefined],
      ["prompts", null, ["repo"]],
      ["resources", "resources.conditions", undefined],
    ],
  );
});

test("reads and gets are recorded under a policy that says nothing of them", async (t) => {
  const { workspace, ask } = await start(t, "default: allow\n");
  await ask("resources/read", { uri: "file:///docs/a" });
  await ask("prompts/get", { name: "greet" });
  assert.deepEqual(
    records(workspace, "decision").map(({ target }) => target),
    ["file:///docs/a", "greet"],
  );
});

test("in shadow mode the default refuses nothing, and says what it would", async (t) => {
  const { workspace, ask, codeOf } = await start(t, "default: deny\n", "--shadow");
  assert.equal(await codeOf("resources/read", { uri: "file:///docs/a" }), undefined);
  assert.equal((await ask("prompts/list")).result.prompts.length, 2);
  const [{ code, shadow }] = records(workspace, "decision");
  assert.deepEqual([code, shadow], ["not_listed", true]);
});
