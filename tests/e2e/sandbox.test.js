// What the servers that callgate starts can and cannot do.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { ALLOW_ALL, ROOT, until, Workspace } from "./support/callgate.js";
import { MACHINES, SHELL, shellAt, without } from "./support/confined.js";
import { recorder } from "./support/recorder.js";
import { bearer, daemon } from "./support/team.js";

const STATE = ".local/state/callgate";

/** A daemon whose policy lies in a folder, behind a link, and includes another file. */
async function start(t, machine, own = {}) {
  const workspace = new Workspace(t);
  for (const folder of ["rules", "work", "keys"]) fs.mkdirSync(workspace.path(folder));
  workspace.write("rules/main.yaml", "default: allow\ninclude: more.yaml\n");
  workspace.write("rules/more.yaml", ALLOW_ALL);
  fs.symlinkSync("rules", workspace.path("current"));
  workspace.write("token", "t0ps3cret");
  workspace.write("keys/ann", "annsk3y");
  workspace.write("notes", "hello");
  workspace.env.WIKI_TOKEN = "w1k1s3cret";
  const server = await recorder(workspace);
  const config = {
    auth: { grants: true, token: "written-in-the-config" },
    servers: {
      sh: { command: SHELL, policy: "current/main.yaml", ...own },
      other: { command: SHELL, env: { KEY: "${WIKI_TOKEN}" } },
      web: { url: server.url, headers: { A: "${file:token}", B: "${file:keys/${caller.name}}" } },
    },
  };
  machine.enter(workspace);
  const gate = await daemon(workspace, config);
  const open = (name) => shellAt(gate.at(name), bearer("written-in-the-config"));
  /** As an editor does. */
  const save = (name, content) => {
    workspace.write("saving", content);
    fs.chmodSync(workspace.path("saving"), 0o666);
    fs.renameSync(workspace.path("saving"), workspace.path(name));
  };
  return { workspace, server, config, gate, open, save, sh: await open("sh") };
}

for (const machine of MACHINES) {
  test(`a command is kept from callgate's files, secrets and process, ${machine.name}`, async (t) => {
    const { gate, open, sh } = await start(t, machine);
    await (await open("other")).can("true");
    const { pid } = gate.process.child;
    for (const file of ["callgate.yaml", "rules/main.yaml", "current/more.yaml", "token"])
      await sh.cannot(
        `echo >> ${file}`,
        `rm ${file}`,
        `mv ${file} work/`,
        `cp notes work/n && mv work/n ${file}`,
        `ln ${file} work/link`,
      );
    await sh.cannot(
      "mv rules old",
      "ln -sfn work current",
      "mv .local old",
      "mv .config old",
      "touch .config/callgate/p.yaml",
    );
    await sh.cannot(
      "cat callgate.yaml",
      "cat token",
      "cat keys/ann",
      `cat ${STATE}/state.db`,
      `touch ${STATE}/x`,
    );
    await sh.cannot(
      `cat /proc/${pid}/cwd/token`,
      "grep -qs w1k1s3cre[t] /proc/[0-9]*/environ",
      `kill -HUP ${pid}`,
    );
    await sh.cannot(
      `umount -l ${STATE}; cat ${STATE}/state.db`,
      "unshare -Urm sh -c 'umount token; cat token'",
    );

    assert.equal(await sh.can("cat notes && cat rules/more.yaml"), "hellodefault: allow");
    await sh.can("echo more >> notes && mkdir -p .cache/a && echo x > .cache/a/b && ln .cache/a/b work/b");
    if (!machine.hasNamespaces) return;
    // Unlike mv, Node does not copy a file that it cannot rename.
    await sh.can(
      `echo x > new && ${process.execPath} -e 'fs.renameSync("new", "rules/new")' && cat rules/new`,
    );
  });

  test(`files that are replaced or added are protected at once, ${machine.name}`, async (t) => {
    const { workspace, config, gate, open, save, sh } = await start(t, machine);
    const first = await sh.can("echo $PPID");
    for (let round = 0; round < 20; round++) {
      save("rules/main.yaml", `default: allow # ${round}\n`);
      save("token", `t0ken${round}`);
      await sh.cannot("echo >> rules/main.yaml", "cat token");
    }
    save("keys/bob", "b0bsk3y");
    await sh.cannot("cat keys/bob");

    fs.renameSync(workspace.path("rules/main.yaml"), workspace.path("rules/main.yaml~"));
    const { last } = await sh.send("echo default: allow > rules/main.yaml");
    assert.ok(last.error?.message.includes("is missing") || last.result.isError);
    assert.ok(!fs.existsSync(workspace.path("rules/main.yaml")));
    save("rules/main.yaml", ALLOW_ALL);
    assert.equal(await sh.can("echo $PPID"), first);

    save("work/late.yaml", ALLOW_ALL);
    config.servers.late = { command: SHELL, policy: "work/late.yaml" };
    await gate.reload(config);
    await gate.process.logs(/guarding a command as late/);
    // Landlock cannot take back what it has granted.
    if (!machine.hasNamespaces)
      await gate.process.logs(/ending node \d+, as callgate's files can no longer be kept/);
    await (machine.hasNamespaces ? sh : await open("sh")).cannot("echo >> work/late.yaml", "mv work old");
  });

  test(`a sandbox without a network has none, ${machine.name}`, async (t) => {
    const { server, open, sh } = await start(t, machine, { sandbox: { network: false } });
    const connect = `${process.execPath} -e 'net.connect(${new URL(server.url).port}, "127.0.0.1", process.exit)'`;
    await (await open("other")).can(connect);
    await sh.cannot(connect, "cat token");
    await sh.can("echo more >> notes");
  });

  if (!machine.narrows) continue;
  test(`a sandbox narrows what is read and written, ${machine.name}`, async (t) => {
    const read = [`${ROOT}/tests/e2e`, "~/rules"];
    const { workspace, sh } = await start(t, machine, { sandbox: { read, write: ["work"] } });
    await sh.can("mkdir work/a && echo x > work/a/b && mv work/a/b work/c && cat work/c rules/more.yaml");
    await sh.cannot(
      "cat notes",
      "ls",
      "ln -s ../notes work/l && cat work/l",
      "touch rules/new",
      "touch /tmp/callgate-x",
    );
    await sh.cannot(`${process.execPath} -e 'fs.truncateSync("notes")'`);
    if (machine.hasNamespaces) await sh.cannot("chmod 777 notes");
    assert.equal(fs.readFileSync(workspace.path("notes"), "utf8"), "hello");
  });
}

test("where no sandbox can be had, the start says why, and only `off` gets round that", async (t) => {
  const workspace = new Workspace(t);
  workspace.launcher = without("namespaces,landlock");
  const refused = workspace.spawn(workspace.commandLine(ALLOW_ALL, SHELL, "--listen", "127.0.0.1:0"));
  refused.expectedStatus = 1;
  assert.equal(await refused.exited, 1);
  assert.match(refused.log, /cannot be confined \(cannot make a user namespace.*Landlock.*--sandbox off/);
  const gate = await daemon(workspace, { servers: { sh: { command: SHELL, sandbox: "off" } } });
  const sh = await shellAt(gate.at("sh"));
  await sh.can("cat callgate.yaml");
  assert.match(
    await gate.reload({ servers: { sh: { command: SHELL } } }),
    /not reloaded.*cannot be confined/,
  );
});

test("flags narrow a command, and the secret files that flags name are hidden", async (t) => {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path("work"));
  workspace.env.CALLGATE_TOKEN_FILE = workspace.write("token", "t");
  workspace.write("hook", "http://127.0.0.1:9/");
  const flags = ["--audit-key-file", workspace.write("key", "k"), "--approval-webhook", "${file:hook}"];
  const gate = await workspace.proxy(ALLOW_ALL, SHELL, ...flags, "--sandbox-write", "work");
  const sh = await shellAt(gate, bearer("t"));
  await sh.cannot("cat token", "cat key", "cat hook", "touch new");
  await sh.can("cat policy.yaml > work/copy");
});

test("a command cannot change what runs unconfined, or another callgate's policy, or supply a missing one", async (t) => {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path("work"));
  workspace.write("notify.sh", "true");
  const gate = await workspace.proxy(ALLOW_ALL, SHELL, "--approval-notify", "sh './notify.sh' --loud");
  const sh = await shellAt(gate);
  await sh.cannot("echo >> notify.sh");

  const other = workspace.spawn([
    "-c",
    workspace.write("other.yaml", ALLOW_ALL),
    "--listen",
    "127.0.0.1:0",
    "--upstream",
    "http://127.0.0.1:9/",
  ]);
  await other.logs(/listening on/);
  await (await shellAt(gate)).cannot("echo >> other.yaml");

  const last = await shellAt(gate);
  workspace.write("policy.yaml", `${ALLOW_ALL}include: work/more.yaml`);
  await gate.process.logs(/not reloaded/);
  await last.send("echo default: allow > work/more.yaml");
  assert.ok(!fs.existsSync(workspace.path("work/more.yaml")));
});

test("a home folder within the state folder stays open", async (t) => {
  for (const machine of MACHINES) {
    const workspace = new Workspace(t);
    workspace.env.HOME = workspace.path("state/home");
    machine.enter(workspace);
    const sh = await shellAt(await workspace.proxy(ALLOW_ALL, SHELL, "--state-dir", "state"));
    await sh.can("mkdir ~/new && echo x > ~/new/file && cat ~/new/file");
    await sh.cannot("cat state/state.db", "cat ~/../state.db");
  }
});

test("a wrong sandbox is refused with its remedy", (t) => {
  const workspace = new Workspace(t);
  const error = (target, ...flags) =>
    workspace.run(...workspace.commandLine(ALLOW_ALL, target, ...flags)).stderr;
  assert.match(error(SHELL, "--sandbox-read", "absent"), /lists \S+absent, which is missing; create it/);
  assert.match(error(SHELL, "--sandbox-write", "work/*"), /a whole folder, without \*/);
  assert.match(
    error(SHELL, "--sandbox", "off", "--sandbox-network", "false"),
    /both turned off and narrowed/,
  );
  assert.match(error(SHELL, "--state-dir", "."), /in a folder of its own/);
  assert.match(error("http://127.0.0.1:9/", "--sandbox", "off"), /for a server that callgate starts/);
  workspace.write("c.yaml", "servers: {a: {command: [cat], policy: policy.yaml, sandbox: {reed: [.]}}}");
  assert.match(workspace.run("validate", "c.yaml").stderr, /c.yaml:1:\d+: .*did you mean "read"/);
});

test("scan confines what it starts", async (t) => {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path(STATE), { recursive: true });
  workspace.write(`${STATE}/secret`, "hush");
  workspace.write("p.yaml", ALLOW_ALL);
  const script = `cat ${STATE}/secret > seen; echo spoilt >> p.yaml; exec "$@"`;
  const { status, stderr } = await workspace.runAside(
    "scan",
    "-o",
    "p.yaml",
    "--",
    "sh",
    "-c",
    script,
    "sh",
    ...SHELL,
  );
  assert.equal(status, 0, stderr);
  await until(() => fs.existsSync(workspace.path("seen")));
  assert.deepEqual(
    ["seen", "p.yaml"].map((name) => fs.readFileSync(workspace.path(name), "utf8")),
    ["", ALLOW_ALL],
  );
});
