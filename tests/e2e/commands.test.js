// validate, check and test; and that the manual's recipes and the schema are true.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import Ajv from "ajv";
import YAML from "yaml";
import { ROOT, Workspace } from "./support/callgate.js";
import { result } from "./support/client.js";
import { EVERYTHING, MODERN, serve } from "./support/official.js";
import { recorder } from "./support/recorder.js";

const MANUAL = ["reference/policy", "guides/attacks", "guides/injection"]
  .map((page) => fs.readFileSync(`${ROOT}/docs/${page}.md`, "utf8"))
  .join("\n");
const BLOCKS = [...MANUAL.matchAll(/^```yaml\n(.*?)^```/gms)].map((match) => match[1]);
const SCHEMA = JSON.parse(fs.readFileSync(`${ROOT}/policies/policy.schema.json`));
const isCases = (block) => Array.isArray(YAML.parse(block));

const PAY = `default: deny
timezone: Europe/Berlin
tools:
  pay:
    rules:
      - {name: small, conditions: [{path: args.amount, op: lte, value: 5}]}
      - {name: nights, action: deny, when: [{path: time.hour, op: lt, value: 6}]}
      - {name: cap, rate_limit: 2/hour}
`;

test("check shows each rule that took part", (t) => {
  const workspace = new Workspace(t);
  const check = (...words) =>
    workspace.run("check", "-c", workspace.write("p.yaml", PAY) && "p.yaml", ...words);
  const refused = check("pay", '{"amount": 9}', "--at", "2026-01-05 09:00");
  assert.equal(refused.status, 1);
  assert.equal(
    refused.stdout,
    `passes   p.yaml:4  tools.pay  lists the tool
refuses  p.yaml:6  small      args.amount must be at most 5
skipped  p.yaml:7  nights     applies only if time.hour is below 6
passes   p.yaml:8  cap        counts 1 toward 2 calls an hour, scope global

denied (condition_failed) by small: args.amount must be at most 5.
`,
  );
  const at = (time) => JSON.parse(check("pay", '{"amount": 1}', "--at", time, "--json").stdout);
  assert.deepEqual(
    [at("2026-01-05T04:59:00Z").rule, at("2026-01-05T05:00:00Z").outcome],
    ["nights", "allowed"],
  );
  for (const wrong of [
    ["pay", "{amount: 1}"],
    ["pay", '{"a":1,"a":2}'],
    ["pay", "[]"],
    ["pay", "--at", "noon"],
    [],
  ])
    assert.equal(check(...wrong).status, 2);
  assert.doesNotMatch(check("\x1b[2J").stdout, /\p{Cc}\[/u);
  assert.equal(fs.existsSync(workspace.path(".local")), false);
});

test("test names each case that fails, and each mistake in the cases", (t) => {
  const workspace = new Workspace(t);
  workspace.write("p.yaml", PAY);
  const run = (cases) => (
    workspace.write("cases.yaml", cases),
    workspace.run("test", "-c", "p.yaml", "cases.yaml")
  );
  const failing = run(`- {name: three, tool: pay, args: {amount: 1}, times: 3, expect: allowed}
- {tool: pay, args: {amount: 1}, after: 1h, expect: allowed}
- {tool: pay, expect: denied, rule: cap}`);
  assert.equal(failing.status, 1);
  assert.match(
    failing.stdout,
    /^cases.yaml:1:3: three: expected allowed, but call 3 of 3 got limit_exceeded.*\ncases.yaml:3:3: pay: .*"small".*\n1 passed, 2 failed\n$/,
  );
  assert.match(run("- {tool: pay, expect: alowed}").stderr, /cases.yaml:1:23: .*did you mean "allowed"/);
  assert.equal(run("[]").status, 1);
});

test("a policy that is given as a config has one mistake, which says how to give it", (t) => {
  const workspace = new Workspace(t);
  const { status, stderr } = workspace.run(
    "validate",
    workspace.write("p.yaml", "default: deny\ntools: {a: {}}"),
  );
  assert.equal(status, 1);
  assert.match(stderr, /^\S*p\.yaml:1:1: this is a policy.* -c FILE`\n$/);
});

test("validate compares a policy with real servers of both kinds", async (t) => {
  const workspace = new Workspace(t);
  const validate = async (policy, server) =>
    workspace.runAside(
      "validate",
      "--strict",
      "-c",
      workspace.write("p.yaml", policy),
      "--upstream",
      `${await serve(workspace, server)}/mcp`,
    );
  const old = await validate(
    "default: deny\nhide: [get-enw]\ntools: {echo: {conditions: [{path: args.mesage, op: exists}]}}",
    [...EVERYTHING, "streamableHttp"],
  );
  assert.equal(old.status, 1);
  for (const words of [/2:8: warning: .*did you mean "get-env"/, /no args.mesage; did you mean "message"/])
    assert.match(old.stderr, words);
  const current = await validate(
    "default: deny\ntools: {locate: {conditions: [{path: args.region, op: exists}]}}",
    [...MODERN, "http"],
  );
  assert.deepEqual([current.status, current.stderr], [0, ""]);
});

test("validate asks a command what it offers", (t) => {
  const workspace = new Workspace(t);
  const { status, stderr } = workspace.run(
    "validate",
    ...workspace.commandLine("default: deny\ntools: {locat: }", [...MODERN, "stdio"]),
  );
  assert.deepEqual([status, /did you mean "locate"/.test(stderr)], [0, true]);
});

test("validate reads every page of a list, or a saved one", async (t) => {
  const workspace = new Workspace(t);
  workspace.write("p.yaml", "default: deny\ntools: {a: , b: , c: }");
  const server = await recorder(workspace, (x) => {
    if (x.method !== "tools/list") x.plainly();
    else
      x.send(
        result(
          x.message.params.cursor ? { tools: [{ name: "b" }] } : { tools: [{ name: "a" }], nextCursor: "2" },
          x.id,
        ),
      );
  });
  workspace.write("saved.json", JSON.stringify(result({ tools: [{ name: "a" }, { name: "b" }] })));
  for (const source of [
    ["--upstream", server.url],
    ["--from", "saved.json"],
  ]) {
    const { status, stdout, stderr } = await workspace.runAside("validate", "-c", "p.yaml", ...source);
    assert.deepEqual(
      [status, stdout, /no tool "c"/.test(stderr)],
      [0, "p.yaml is valid, with 1 warning\n", true],
    );
  }
  assert.equal(server.seen.at(-1).verb, "DELETE");
  assert.match(
    workspace.run("validate", "-c", workspace.write("big.yaml", "#".repeat(4 * 1024 * 1024 + 1))).stderr,
    /4 MiB/,
  );
});

test("the manual's policies load without a warning, and pass the cases that follow them", (t) => {
  const workspace = new Workspace(t);
  assert.ok(BLOCKS.filter(isCases).length >= 5);
  for (const block of BLOCKS) {
    const words = isCases(block)
      ? ["test", workspace.write("cases.yaml", block)]
      : (workspace.write("p.yaml", block), ["validate", "--strict"]);
    const { status, stdout, stderr } = workspace.run(...words, "-c", "p.yaml");
    assert.equal(status, 0, block + stdout + stderr);
  }
});

test("a policy saved in another way decides the same", (t) => {
  const workspace = new Workspace(t);
  const cases = workspace.write(
    "cases.yaml",
    "[{tool: pay, args: {amount: 5}, times: 2, expect: allowed}, {tool: pay, args: {amount: 5}, expect: limit_exceeded}, {tool: pay, expect: condition_failed}]",
  );
  const forms = [
    `\uFEFF${PAY.replaceAll("\n", " \r\n")}`,
    Buffer.from(`\uFEFF${PAY}`, "utf16le"),
    Buffer.from(PAY, "utf16le").swap16(),
    PAY.replace(/rules|action|deny|lte|conditions|hour/g, (word) => word.toUpperCase()).replace("2/", "2 / "),
    JSON.stringify(YAML.parse(PAY), null, "\t"),
  ];
  for (const form of forms)
    assert.equal(
      workspace.run("test", "-c", workspace.write("p.yaml", form), cases).stdout,
      "3 passed, 0 failed\n",
      String(form),
    );
});

test("the schema accepts the manual's policies and refuses mistakes", () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(SCHEMA);
  for (const text of [
    PAY,
    fs.readFileSync(`${ROOT}/policies/everything.yaml`, "utf8"),
    ...BLOCKS.filter((block) => !isCases(block)),
  ])
    assert.ok(isValid(YAML.parse(text)), text + JSON.stringify(isValid.errors));
  for (const [right, wrong] of [
    ["default", "defualt"],
    ["lte", "lessthan"],
    ["2/hour", "2/fortnight"],
    ["args.", "arg."],
    ["when", "if"],
  ])
    assert.equal(isValid(YAML.parse(PAY.replace(right, wrong))), false, wrong);
});

test("the schema has exactly the keys and keywords that the loader has", (t) => {
  const workspace = new Workspace(t);
  const complaint = (policy) => workspace.run("validate", "-c", workspace.write("p.yaml", policy)).stderr;
  const offered = (policy) =>
    complaint(policy)
      .match(/; use (.*)/)[1]
      .split(/, | or /);
  const { definitions } = SCHEMA;
  const tool = (inner) => `tools: {t: {${inner}}}`;
  const keysIn = [
    [SCHEMA, "X: 1"],
    [definitions.tool, tool("X: 1")],
    [definitions.rule, tool("rules: [{X: 1}]")],
    [definitions.condition, tool("conditions: [{X: 1}]")],
    [definitions.block, tool("require: [{X: 1}]")],
    [definitions.limit, tool("limits: [{X: 1}]")],
    [definitions.state, tool("state: {X: 1}")],
    [definitions.rollingLimit, tool("rate_limit: {X: 1}")],
  ];
  for (const [schema, policy] of keysIn) {
    const isBuilt = (key) => !/names no argument/.test(complaint(policy.replace("X", key)));
    assert.deepEqual(
      Object.keys(schema.properties).sort(),
      offered(policy.replace("X", "zzzzzzzz")).filter(isBuilt).sort(),
    );
  }
  const wordsIn = [
    [definitions.condition.properties.op, "conditions: [{op: zzzzzzzz}]"],
    [definitions.action, "action: zzzzzzzz"],
    [definitions.scope, "rate_limit: 1/day, scope: zzzzzzzz"],
    [definitions.window, "state: {window: zzzzzzzz}"],
  ];
  for (const [schema, inner] of wordsIn) assert.deepEqual(schema.enum, offered(tool(inner)));
});
