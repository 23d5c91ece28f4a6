// Real servers at work in the default sandbox, and path rules that follow links.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ALLOW_ALL, Workspace } from "./support/callgate.js";
import { call, request } from "./support/client.js";
import { connect, INFO, words } from "./support/connect.js";
import { BROWSER, FILESYSTEM, MEMORY, NEEDS_BROWSER } from "./support/official.js";
import { recorder } from "./support/recorder.js";

async function clientOf(workspace, server, policy = ALLOW_ALL) {
  const client = new Client(INFO);
  await connect(workspace, client, { front: "stdio", back: "stdio", server, policy });
  return (name, args) => words(client, name, args);
}

test("the filesystem server works in the home folder, and cannot rewrite its policy", async (t) => {
  const workspace = new Workspace(t);
  const use = await clientOf(workspace, [...FILESYSTEM, workspace.folder]);
  await use("create_directory", { path: workspace.path("docs") });
  await use("write_file", { path: workspace.path("a.txt"), content: "one" });
  await use("edit_file", { path: workspace.path("a.txt"), edits: [{ oldText: "one", newText: "two" }] });
  await use("move_file", { source: workspace.path("a.txt"), destination: workspace.path("docs/a.txt") });
  assert.equal(fs.readFileSync(workspace.path("docs/a.txt"), "utf8"), "two");
  assert.match(await use("search_files", { path: workspace.folder, pattern: "**/a.txt" }), /docs\/a.txt/);
  assert.match(await use("write_file", { path: workspace.path("policy.yaml"), content: "" }), /EBUSY|EROFS/);
  // Only root may enter the empty folder that hides it.
  assert.match(
    await use("read_text_file", { path: workspace.path(".local/state/callgate/state.db") }),
    /ENOENT|EACCES/,
  );
});

test("the memory server keeps its graph", async (t) => {
  const workspace = new Workspace(t);
  workspace.env.MEMORY_FILE_PATH = workspace.path("memory.jsonl");
  const use = await clientOf(workspace, MEMORY);
  await use("create_entities", { entities: [{ name: "tea", entityType: "drink", observations: ["hot"] }] });
  assert.match(await use("search_nodes", { query: "hot" }), /tea/);
  assert.match(fs.readFileSync(workspace.path("memory.jsonl"), "utf8"), /tea/);
});

test("a browser server fills in a form, and its password is masked", NEEDS_BROWSER, async (t) => {
  const workspace = new Workspace(t);
  const page = `<label>Login <input value="ann"></label><label>Password <input type="password" value="Vq7rLm29xTz4"></label>
    <button onclick="this.textContent = 'Welcome'">Go</button>`;
  const site = await recorder(workspace, (x) => x.send(page, 200, { "Content-Type": "text/html" }));
  const chromium = process.env.CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim();
  const flags = ["--headless", "--isolated", "--executable-path", chromium];
  if (process.getuid() === 0) flags.push("--no-sandbox");
  const use = await clientOf(
    workspace,
    [...BROWSER, ...flags],
    'default: allow\ntools: {"*": {redact: [secrets]}}',
  );
  await use("browser_navigate", { url: site.url });
  const [, target] = (await use("browser_snapshot", {})).match(/button "Go" \[ref=(\w+)\]/);
  await use("browser_click", { target });
  const snapshot = await use("browser_snapshot", {});
  assert.match(snapshot, /: ann[^]*button "Welcome"/);
  assert.doesNotMatch(snapshot, /Vq7rLm29xTz4/);
});

test("a path must pass under every name that links give it", async (t) => {
  const workspace = new Workspace(t);
  const link = (name, target) => fs.symlinkSync(target, workspace.path(name));
  for (const folder of ["disk/docs/sub", "vault/deep"])
    fs.mkdirSync(workspace.path(folder), { recursive: true });
  for (const file of ["vault/key", "disk/docs/a.txt"]) workspace.write(file, "text");
  link("docs", "disk/docs");
  link("docs/.env", "../../disk/docs/a.txt");
  link("docs/settings.txt", ".env");
  link("docs/same.txt", "sub/../a.txt");
  link("docs/out", "../../vault/deep");
  link("docs/dangling", "../../vault/new");
  link("docs/loop", "loop");
  const server = await recorder(workspace);
  const gate = await workspace.proxy(
    `default: allow
tools:
  read: {conditions: [{path: args.path, op: path_in, value: "${workspace.path("docs/**")}"}, {path: args.path, op: path_not_in, value: "**/.env"}]}
  peek: {action: deny, when: [{path: args.path, op: path_in, value: "${workspace.path("docs/sub/**")}"}]}
resources: {allow: ["file://${workspace.path("docs/*")}"], deny: ["*/.env"]}`,
    server.url,
  );
  const paths = {
    "a.txt": true,
    "same.txt": true,
    "sub/new.txt": true,
    "settings.txt": false,
    "out/x": false,
    "out/../key": false,
    dangling: false,
    loop: false,
  };
  for (const [name, passes] of Object.entries(paths)) {
    const path = `${workspace.folder}/docs/${name}`;
    assert.equal(!(await gate.post(call("read", { path }))).decision, passes, name);
    assert.equal(
      !(await gate.post(request("resources/read", { uri: `file://${path}` }))).last.error,
      passes,
      name,
    );
  }
  assert.ok((await gate.post(call("peek", { path: workspace.path("disk/docs/sub/x") }))).decision);
  assert.ok((await gate.post(call("peek", { path: "/proc/self/cwd/x" }))).decision);
});

test("a relative path is followed from the folders that a command is given", async (t) => {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path("docs"));
  workspace.write("docs/.env", "hush");
  workspace.write("docs/a.txt", "hello");
  fs.symlinkSync(".env", workspace.path("docs/settings.txt"));
  const policy =
    'default: deny\ntools: {read_text_file: {conditions: [{path: args.path, op: path_not_in, value: "**/.env"}]}}';
  const use = await clientOf(workspace, [...FILESYSTEM, "docs"], policy);
  assert.equal(await use("read_text_file", { path: "a.txt" }), "hello");
  fs.symlinkSync(".env", workspace.path("docs/caf\u00e9.txt"));
  for (const path of ["settings.txt", "~/docs/settings.txt", "cafe\u0301.txt"])
    assert.match(await use("read_text_file", { path }), /is linked to another place/);
});
