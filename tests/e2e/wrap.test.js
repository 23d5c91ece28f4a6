// `wrap`, `unwrap` and `console`, on each client's config.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { Api } from "./support/api.js";
import { adminOriginOf, BINARY, until, Workspace } from "./support/callgate.js";
import { INFO, V1, words } from "./support/connect.js";
import { CLASSIC, EVERYTHING, FILESYSTEM, serve } from "./support/official.js";
import { recorder } from "./support/recorder.js";

const [NODE, ...SHOP] = [...CLASSIC, "stdio"];
const json = JSON.stringify;
const LOCAL = { command: NODE, args: SHOP };

function save(workspace, name, content) {
  fs.mkdirSync(path.dirname(workspace.path(name)), { recursive: true });
  return workspace.write(name, typeof content === "string" ? content : json(content, null, 2));
}
const read = (file) => fs.readFileSync(file, "utf8");

async function succeed(workspace, ...words) {
  const { status, stdout, stderr } = await workspace.runAside(...words);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** As a client starts it: from anywhere, and with few variables. */
async function clientOf(workspace, { command, args, env }) {
  const client = new Client(INFO);
  await client.connect(
    new V1.stdio({ command, args, env: { ...workspace.env, ...env }, cwd: "/", stderr: "ignore" }),
  );
  workspace.defer(() => client.close());
  return client;
}

test("with no argument, each client's config is wrapped, and unwrapped to the byte", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.KEY = "k-1234567890";
  const remote = await recorder(workspace, (x) =>
    x.headers.authorization === "Bearer k-1234567890" ? x.plainly() : x.send("", 401),
  );
  const bearer = (reference) => ({
    Authorization: `Bearer ${reference}`,
    "Content-Type": "application/json",
  });
  const configs = {
    ".config/Claude/claude_desktop_config.json": `\uFEFF${json({ mcpServers: { shop: LOCAL } }, null, "\t").replaceAll("\n", "\r\n")}`,
    ".claude.json": {
      projects: {
        [workspace.folder]: {
          mcpServers: { a: { type: "http", url: remote.url, headers: bearer("${KEY}") } },
        },
      },
    },
    ".cursor/mcp.json": json({ mcpServers: { b: { url: remote.url, headers: bearer("${env:KEY}") } } }),
    ".config/Code/User/mcp.json": `{"servers": { // Mine.
  "shop": {
    "command": ${json(NODE)}, // Node.
    "args": [ /* first */ ${SHOP.map((word) => `${json(word)}, // word\n`).join("")}],
  },
}}`,
    ".codeium/windsurf/mcp_config.json": {
      mcpServers: { c: { serverUrl: remote.url, headers: bearer("${env:KEY}") } },
    },
    ".gemini/settings.json": {
      mcpServers: { d: { httpUrl: remote.url, headers: bearer("$KEY"), timeout: 5 } },
    },
    ".codex/config.toml": `model = "é" # Mine.
[mcp_servers.shop]
command = '${NODE}' # Node.
args = [
  ${SHOP.map((word) => `${json(word)}, # word\n`).join("")}]
[mcp_servers.shop.env]
A = "b"

[mcp_servers."é f"]
url = "${remote.url}" # There.
bearer_token_env_var = "KEY"
[mcp_servers."é f".http_headers]
X-Team = "a"

[mcp_servers]
g = { url = "${remote.url}", http_headers = { Authorization = "Bearer k-1234567890" }, tool_timeout_sec = 5 }
`,
  };
  const files = Object.entries(configs).map(([name, content]) => save(workspace, name, content));
  const originals = files.map(read);
  save(workspace, "project/.mcp.json", { mcpServers: { other: LOCAL } });

  assert.match(await succeed(workspace, "wrap", "--dry-run"), /would have \{"command"/);
  assert.deepEqual(
    [files.map(read), fs.existsSync(workspace.path(".config/callgate/shop.yaml"))],
    [originals, false],
  );

  const report = await succeed(workspace, "wrap");
  assert.equal(report.match(/guarded by/g).length, 9);
  assert.match(report, /1 tool hidden: wipe/);
  const wrapped = files.map(read);
  const comments = (text) => text.match(/(\/\/|#) \w+|\/\*.*\*\//g);
  assert.deepEqual(wrapped.map(comments), originals.map(comments));
  const backups = [...report.matchAll(/as it was is (\S+)/g)].map(([, file]) => read(file));
  assert.deepEqual(backups.sort(), [...originals].sort());
  assert.match(wrapped.at(-1), /env_vars = \["KEY"\]/);

  assert.doesNotMatch(await succeed(workspace, "wrap"), /guarded by/);
  assert.deepEqual(files.map(read), wrapped);
  await succeed(workspace, "unwrap");
  assert.deepEqual(files.map(read), originals);
});

test("an official client works through a wrapped command and a wrapped URL", async (t) => {
  const workspace = new Workspace(t);
  const [command, ...args] = [...FILESYSTEM, workspace.folder];
  const url = `${await serve(workspace, [...EVERYTHING, "sse"])}/sse`;
  const keyed = await recorder(workspace, (x) =>
    x.headers.key === "s3cret-value" ? x.plainly() : x.send("", 401),
  );
  const servers = {
    files: { command, args },
    old: { type: "sse", url },
    keyed: { url: keyed.url, headers: { Key: "s3cret-value" } },
  };
  const file = save(workspace, "mcp.json", { mcpServers: servers });
  await succeed(workspace, "wrap", file);
  const entries = JSON.parse(read(file)).mcpServers;
  const files = await clientOf(workspace, entries.files);
  assert.equal(await words(files, "read_text_file", { path: workspace.write("a", "hello") }), "hello");
  assert.match(
    await words(files, "read_text_file", { path: workspace.write(".env", "A=1") }),
    /secret files/,
  );
  assert.match(await words(await clientOf(workspace, entries.old), "get-sum", { a: 1, b: 2 }), /is 3/);
  assert.equal(await words(await clientOf(workspace, entries.keyed), "read", {}), "done");
  assert.doesNotMatch(
    json(entries.keyed.args) + read(workspace.path(".config/callgate/keyed.yaml")),
    /s3cret/,
  );
  assert.match(await succeed(workspace, "audit", "show", "--server", "files"), /read_text_file/);
  assert.match(await succeed(workspace, "scan", "--client-config", file), /read_text_file/);
});

test("edits to a wrapped entry and to its policy are kept", async (t) => {
  const workspace = new Workspace(t);
  const remote = await recorder(workspace);
  const servers = {
    shop: { ...LOCAL, env: { A: "one" } },
    far: { type: "http", url: remote.url, headers: { Key: "one" } },
  };
  const file = save(workspace, "mcp.json", { mcpServers: servers });
  const toml = save(
    workspace,
    "config.toml",
    `[mcp_servers.far]\nurl = "${remote.url}"\nhttp_headers = { Key = "one" }\n`,
  );
  await succeed(workspace, "wrap", file, toml);
  for (const each of [file, toml]) fs.writeFileSync(each, read(each).replaceAll('one"', 'two"'));
  const policy = workspace.write(".config/callgate/shop.yaml", "default: deny\ntools: {wipe: {}}\n");
  await succeed(workspace, "unwrap", file, toml);
  assert.deepEqual(JSON.parse(read(file)).mcpServers, JSON.parse(json(servers).replaceAll('"one"', '"two"')));
  assert.equal(read(toml), `[mcp_servers.far]\nurl = "${remote.url}"\nhttp_headers = {"Key" = "two"}\n`);
  assert.match(
    await succeed(workspace, "wrap", file),
    /shop.yaml, which was there already\n +1 tool allowed: wipe/,
  );
  assert.equal(read(policy), "default: deny\ntools: {wipe: {}}\n");
});

test("a lost policy or program is replaced, and a header that was added is kept", async (t) => {
  const workspace = new Workspace(t);
  const servers = {
    shop: { ...LOCAL, args: [...SHOP, "--key", "s3cret"] },
    far: { url: (await recorder(workspace)).url },
  };
  const file = save(workspace, "mcp.json", { mcpServers: servers });
  assert.doesNotMatch(await succeed(workspace, "wrap", "--dry-run", file), /s3cret/);
  await succeed(workspace, "wrap", file);
  const wrapped = JSON.parse(read(file));
  wrapped.mcpServers.far.env.CALLGATE_HEADER = "Key: new";
  const moved = structuredClone(wrapped);
  moved.mcpServers.far.command = "/gone/gate";
  save(workspace, "mcp.json", moved);
  fs.rmSync(workspace.path(".config/callgate/shop.yaml"));
  await succeed(workspace, "wrap", file);
  assert.equal(JSON.parse(read(file)).mcpServers.far.command, wrapped.mcpServers.far.command);
  assert.match(read(workspace.path(".config/callgate/shop.yaml")), /wipe/);
  await succeed(workspace, "unwrap", file);
  assert.deepEqual(JSON.parse(read(file)).mcpServers, {
    ...servers,
    far: { ...servers.far, headers: { Key: "new" } },
  });
});

test("what a client writes to its config during the scan is kept", async (t) => {
  const workspace = new Workspace(t);
  const remote = await recorder(workspace, (x) => {
    fs.writeFileSync(file, read(file).replace('"starts": 1', '"starts": 2'));
    x.plainly();
  });
  const file = save(workspace, "mcp.json", { starts: 1, mcpServers: { far: { url: remote.url } } });
  await succeed(workspace, "wrap", file);
  assert.match(read(file), /"starts": 2[^]*--policy/);
});

test("two servers of one name get a policy each, and one that fails is left as it was", async (t) => {
  const workspace = new Workspace(t);
  const [command, ...args] = [...FILESYSTEM, "."];
  const broken = { command: "no-such-server" };
  const first = save(workspace, "a.json", {
    mcpServers: { broken, x: LOCAL, off: { ...LOCAL, disabled: true } },
  });
  const second = save(workspace, "b.json", { mcpServers: { x: { command, args } } });
  const { status, stdout, stderr } = await workspace.runAside(
    "wrap",
    first,
    save(workspace, "c.json", "{"),
    second,
  );
  assert.equal(status, 1);
  assert.match(stderr, /"broken" is left as it was: .*no-such-server[^]*cannot read .*c\.json/);
  assert.match(stdout, /x\.yaml[^]*x-2\.yaml/);
  assert.deepEqual(JSON.parse(read(first)).mcpServers.broken, broken);
});

test("a project's config is read from its workspace, with its envFile, and only when it is named", async (t) => {
  const workspace = new Workspace(t);
  fs.chmodSync(
    save(workspace, "tools/serve", `#!/bin/sh\n[ "$A" = "b c" ] && exec ${[NODE, ...SHOP].join(" ")}\n`),
    0o755,
  );
  workspace.write("vars", '# Mine.\nexport A="b c"\n');
  const file = save(workspace, ".vscode/mcp.json", {
    servers: { own: { command: "tools/serve", envFile: "${workspaceFolder}/vars" } },
  });
  assert.match((await workspace.runAside("wrap")).stdout, /mcp\.json is not wrapped unless you name it/);
  assert.match(await succeed(workspace, "wrap", file), /own: guarded by/);
});

test("a waiting call raises a notification, and one console decides it", async (t) => {
  const workspace = new Workspace(t);
  const file = save(workspace, "mcp.json", { mcpServers: { "a<b": LOCAL, other: LOCAL } });
  save(
    workspace,
    ".config/callgate/a%3Cb.yaml",
    "default: deny\ntools: {wipe: {action: require_approval}}\n",
  );
  await succeed(workspace, "wrap", file);
  fs.chmodSync(
    save(workspace, "bin/notify-send", `#!/bin/sh\necho "$@" > ${workspace.path("notified")}\n`),
    0o755,
  );
  const env = { DISPLAY: ":0", PATH: `${workspace.path("bin")}:${workspace.env.PATH}` };
  const answer = words(
    await clientOf(workspace, { ...JSON.parse(read(file)).mcpServers["a<b"], env }),
    "wipe",
    {},
  );
  await until(
    () =>
      fs.existsSync(workspace.path("notified")) && /wipe on a&lt;b/.test(read(workspace.path("notified"))),
  );

  workspace.env.CALLGATE_ADMIN_TOKEN = "a".repeat(40);
  const api = new Api(await adminOriginOf(workspace.spawn(["console"]))).as("a".repeat(40));
  const { servers, approvals } = await api.get("/overview");
  assert.deepEqual(servers, ["a<b", "other"]);
  await api.ok("POST", `/approvals/${approvals[0].id}`, { decision: "approve" });
  assert.equal(await answer, "wiped");
});

test("the console sends the browser a private page that signs it in", async (t) => {
  const workspace = new Workspace(t);
  await succeed(workspace, "wrap", save(workspace, "mcp.json", { mcpServers: { shop: LOCAL } }));
  workspace.env.BROWSER = save(workspace, "browser", `#!/bin/sh\ncp -p "$1" ${workspace.path("opened")}\n`);
  fs.chmodSync(workspace.env.BROWSER, 0o755);
  const origin = await adminOriginOf(workspace.spawn(["console"]));
  const [, token] = await until(
    () => fs.existsSync(workspace.path("opened")) && read(workspace.path("opened")).match(/#token=([^"]+)"/),
  );
  assert.equal(fs.statSync(workspace.path("opened")).mode & 0o077, 0);
  assert.equal((await new Api(origin).as(token).get("/overview")).servers[0], "shop");
});

test("a server that is wrapped through npx still starts when npm's cache is gone", async (t) => {
  const workspace = new Workspace(t);
  const cached = save(workspace, ".npm/_npx/0a1b/node_modules/callgate-linux-x64/bin/callgate", "");
  fs.copyFileSync(BINARY, cached);
  const config = save(workspace, "mcp.json", { mcpServers: { shop: LOCAL } });
  execFileSync(cached, ["wrap", config], { env: workspace.env, stdio: "ignore" });
  fs.rmSync(workspace.path(".npm"), { recursive: true });
  const client = await clientOf(workspace, JSON.parse(read(config)).mcpServers.shop);
  assert.ok((await client.listTools()).tools.length > 0);

  await succeed(workspace, "wrap", config);
  assert.equal(JSON.parse(read(config)).mcpServers.shop.command, fs.realpathSync(BINARY));
});
