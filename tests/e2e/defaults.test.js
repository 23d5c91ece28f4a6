// With no option set, nothing is lost and nothing is laxer than it seems.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ALLOW_ALL, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { redis } from "./support/redis.js";
import { guarded } from "./support/setup.js";
import { daemon, grant } from "./support/team.js";

test("a limit with a window counts for each caller, unless it says session", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write(
    "p.yaml",
    "default: deny\ntools:\n  a: {rate_limit: {max: 1, window: 1h}}\n  b: {rate_limit: {max: 1, window: 1h, scope: session}}",
  );
  const gate = (
    await daemon(workspace, { auth: { grants: true }, servers: { s: { url: server.url, policy: "p.yaml" } } })
  ).at("s");
  const [ann, bob] = [await grant(workspace, "ann"), await grant(workspace, "bob")];
  const passed = [];
  for (const [tool, caller] of [
    ["a", ann],
    ["a", ann],
    ["a", bob],
    ["b", ann],
    ["b", ann],
  ])
    passed.push(!(await gate.post(call(tool), await gate.initialize(caller))).decision);
  assert.deepEqual(passed, [true, false, true, true, true]);
});

test("a collector gets each command's records once, also those from while no proxy ran", async (t) => {
  const workspace = new Workspace(t);
  let copy = "";
  const start = async () => {
    const flags = ["--listen", "127.0.0.1:0", "--audit-also", "stdout"];
    const proxy = workspace.spawn(workspace.commandLine(READ_ONLY, "http://127.0.0.1:9/", ...flags), {
      stdio: ["ignore", "pipe", "pipe"],
    });
    proxy.child.stdout.on("data", (data) => (copy += data));
    await proxy.logs(/listening on/);
    return proxy;
  };
  const actions = () => copy.match(/(?<="action":")\w+/g) ?? [];
  const first = await start();
  workspace.run("pause", "--all");
  await until(() => actions().length === 1);
  await first.stop();
  workspace.run("grants", "create", "ann", "--server", "a");
  await start();
  workspace.run("resume", "--all");
  await until(() => actions().includes("resume"));
  assert.deepEqual(actions(), ["pause", "grant", "resume"]);
});

test("a Redis that evicts keys is refused, and grants have no time to live", async (t) => {
  const workspace = new Workspace(t);
  const store = await redis(workspace, "--maxmemory-policy", "volatile-lru");
  const create = (name, ...flags) =>
    workspace.run("grants", "create", name, "--server", "a", "--state-dsn", store.dsn, ...flags);
  assert.equal(create("ann", "--expires", "1h").status, 0, "without maxmemory it evicts nothing");
  assert.equal(create("bob").status, 0);
  assert.deepEqual(
    ["shelf", "shelf-order"].map((kind) => store.cli("TTL", `callgate:${kind}:grants`)),
    ["-1", "-1"],
  );
  store.cli("CONFIG", "SET", "maxmemory", "50mb");
  const { status, stderr } = workspace.run(
    ...workspace.commandLine(READ_ONLY, "http://127.0.0.1:9/", "--state-dsn", store.dsn),
  );
  assert.equal(status, 1);
  assert.match(stderr, /volatile-lru.*set maxmemory-policy to noeviction/);
});

test("a client's secret needs an issuer that the operator named", (t) => {
  const workspace = new Workspace(t);
  const login = workspace.run(
    "login",
    "--upstream",
    "http://127.0.0.1:9/",
    "--client-id",
    "a",
    "--client-secret",
    "b",
  );
  assert.match(login.stderr, /would go to whichever issuer the server names; give --issuer/);
  workspace.write("p.yaml", ALLOW_ALL);
  workspace.write(
    "c.yaml",
    "servers: {a: {url: 'http://127.0.0.1:9/', policy: p.yaml, oauth: {client_id: a, client_secret: b}}}",
  );
  assert.match(workspace.run("validate", "c.yaml").stderr, /give oauth.issuer/);
});

test("a policy that is still being written is not loaded", async (t) => {
  const { workspace, gate } = await guarded(t, READ_ONLY);
  await gate.post(call("read"));
  const file = fs.openSync(workspace.path("policy.yaml"), "w");
  fs.writeSync(file, "default: allow\n");
  await sleep(1000);
  assert.equal((await gate.post(call("wipe"))).decision?.code, "hidden");
  fs.writeSync(file, "hide: [wipe]\n");
  fs.closeSync(file);
  await gate.process.logs(/reloaded/);
  assert.equal((await gate.post(call("other"))).decision, undefined);
});

test("a pause of a name that nothing has says so", async (t) => {
  const { workspace } = await guarded(t, READ_ONLY, undefined, "--name", "files");
  assert.match(workspace.run("pause", "--server", "file").stderr, /no server named "file".*it has "files"/);
  assert.doesNotMatch(workspace.run("pause", "--server", "files").stderr, /no server named/);
});

test("a daemon behind a public proxy must say who may call", (t) => {
  const workspace = new Workspace(t);
  const validate = (more) =>
    workspace.run(
      "validate",
      workspace.write("c.yaml", `public_url: https://mcp.example.com\nservers: {}\n${more}`),
    );
  assert.match(validate("").stderr, /public_url.* proxy stands in front/);
  assert.deepEqual([validate("").status, validate("allow_anonymous: true").status], [1, 0]);
});
