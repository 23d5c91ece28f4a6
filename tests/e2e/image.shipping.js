// Runs the built images as an engine would: their own entry point, user and environment, as PID 1 on a read-only root.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { freePort, Process, READ_ONLY, ROOT, until, Workspace } from "./support/callgate.js";
import { childrenOf } from "./support/processes.js";
import { call, RawClient, text } from "./support/client.js";
import { recorder } from "./support/recorder.js";
import { shellAt, without } from "./support/confined.js";
import { bearer } from "./support/team.js";

async function run(workspace, name, policy, variables, words = [], launcher = []) {
  const folder = `${process.env.IMAGES}/${name}`;
  const { config } = JSON.parse(fs.readFileSync(`${folder}/image.json`)).Docker;
  assert.deepEqual([config.ExposedPorts, config.Volumes], [{ "8080/tcp": {} }, { "/var/lib/callgate": {} }]);
  execFileSync("cp", ["-a", `${folder}/root/var/lib/callgate`, workspace.path("volume")]);
  // The network is this machine's, so it keeps to loopback and a free port.
  const listen = `127.0.0.1:${await freePort()}`;
  const environment = [...config.Env, ...variables, "CALLGATE_TOKEN=t", `CALLGATE_LISTEN=${listen}`];
  const [user, group] = config.User.split(":");
  const asUser = [
    "setpriv",
    `--reuid=${user}`,
    `--regid=${group}`,
    "--clear-groups",
    "env",
    "-i",
    ...environment,
  ];
  fs.writeFileSync(`${folder}/root/etc/callgate/policy.yaml`, "");
  const container = new Process("systemd-nspawn", [
    ...[
      "-qD",
      `${folder}/root`,
      "--register=no",
      "--keep-unit",
      "--pipe",
      "--read-only",
      "--kill-signal=SIGTERM",
      // Unlike Docker's, nspawn's filter does not know Landlock.
      "--system-call-filter=landlock_create_ruleset landlock_add_rule landlock_restrict_self",
    ],
    `--bind=${workspace.path("volume")}:/var/lib/callgate`,
    `--bind-ro=${workspace.write("policy.yaml", policy)}:/etc/callgate/policy.yaml`,
    `--bind-ro=${ROOT}/tests/e2e/node_modules:/tmp/node_modules`,
    `--bind-ro=${ROOT}/tests/e2e/servers/shell.js:/tmp/shell.mjs`,
    `--bind-ro=${without()[0]}:/tmp/without`,
    ...asUser,
    ...launcher,
    ...config.Entrypoint,
    ...words,
  ]);
  workspace.defer(async () => assert.equal(await container.stop(), 0, container.log));
  await container.logs(/listening on/);
  const [pid] = childrenOf(container.child.pid);
  assert.match(
    fs.readFileSync(`/proc/${pid}/status`, "utf8"),
    /^Name:\tcallgate$[^]*^Uid:\t10001\t[^]*^NSpid:.*\t1$/m,
  );
  assert.equal(
    String(execFileSync("nsenter", ["-t", pid, "-m", "-p", ...asUser, ...config.Healthcheck.Test.slice(1)])),
    "ready\n",
  );
  return { pid, gate: new RawClient(`http://${listen}/mcp`) };
}

test("the image guards a URL, given a policy and two variables", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  const { gate } = await run(workspace, "runtime", READ_ONLY, [`CALLGATE_UPSTREAM=${server.url}`]);
  assert.equal((await gate.post(call("read"))).status, 401);
  assert.ok((await gate.post(call("write"), bearer("t"))).decision);
  assert.deepEqual((await gate.post(call("read"), bearer("t"))).last.result, text("done"));
  assert.equal(server.calls.length, 1);
  assert.equal(fs.statSync(workspace.path("volume/state.db")).uid, 10001);
});

test("the Node variant guards a command, and reaps what that leaves behind", async (t) => {
  const workspace = new Workspace(t);
  const script = `(sleep 0.2 &); npx --version >&2 && exec node "$0" stdio`;
  const server = "/tmp/node_modules/@modelcontextprotocol/server-everything/dist/index.js";
  const { pid, gate } = await run(
    workspace,
    "node",
    "default: deny\ntools: {echo: {}}\n",
    [],
    ["--", "sh", "-c", script, server],
  );
  const session = await gate.initialize(bearer("t"));
  assert.match((await gate.post(call("echo", { message: "hi" }), session)).text, /Echo: hi/);
  await until(() => childrenOf(pid).length === 1);
});

// Docker's usual seccomp profile forbids user namespaces.
for (const launcher of [[], ["/tmp/without", "namespaces"]]) {
  test(`a command in the image is confined${launcher.length > 0 ? ", as under Docker" : ""}`, async (t) => {
    const { gate } = await run(
      new Workspace(t),
      "node",
      "default: allow\n",
      [],
      ["--", "node", "/tmp/shell.mjs"],
      launcher,
    );
    const sh = await shellAt(gate, bearer("t"));
    await sh.cannot(
      "cat /var/lib/callgate/state.db",
      "touch /var/lib/callgate/x",
      "cat /proc/1/environ",
      "kill -HUP 1",
    );
    await sh.can("mkdir ~/.npm && echo x > ~/.npm/file && npx --version");
  });
}
