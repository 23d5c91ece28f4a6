// Real servers do their everyday work under drafts as they stand, and seldom ask.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { Workspace } from "./support/callgate.js";
import { INFO, V1 } from "./support/connect.js";
import { BROWSER, FILESYSTEM, MEMORY, NEEDS_BROWSER } from "./support/official.js";
import { recorder } from "./support/recorder.js";
import { daemon } from "./support/team.js";

const PAGES = {
  "docs.example": `<h1>Ferry API</h1><a href="/guide/start">Start</a> <a href="https://blog.example/posts/7?ref=docs">News</a>
    <a href="http://forum.example/t/timeouts/42">Timeouts</a> <form action="/search"><input name="q" aria-label="Search"></form>
    <p>Questions go to help@docs.example.</p>`,
  other: `<p>Set the timeout to 30 seconds, and retry twice.</p><a href="http://docs.example/reference#timeouts">Reference</a>`,
};

/** Each server is scanned alone. The browser reaches the sites through a proxy, so that they are not local. */
async function atWork(workspace) {
  const web = await recorder(workspace, (x) =>
    x.send(PAGES[x.headers.host] ?? PAGES.other, 200, { "Content-Type": "text/html" }),
  );
  const chromium = process.env.CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim();
  const flags = [
    "--headless",
    "--isolated",
    "--executable-path",
    chromium,
    `--proxy-server=127.0.0.1:${web.port}`,
  ];
  if (process.getuid() === 0) flags.push("--no-sandbox");
  const commands = {
    files: [...FILESYSTEM, workspace.path("app")],
    memory: MEMORY,
    browser: [...BROWSER, ...flags],
  };
  const servers = {};
  for (const [name, command] of Object.entries(commands)) {
    await workspace.runAside("scan", "-o", `${name}.yaml`, "--", ...command);
    servers[name] = {
      command,
      policy: `${name}.yaml`,
      env: { MEMORY_FILE_PATH: workspace.path("memory.jsonl") },
    };
  }
  const team = await daemon(workspace, { approvals: { hold: 0 }, servers });
  const work = { asked: [] };
  for (const name of Object.keys(servers)) {
    const client = new Client(INFO);
    await client.connect(new V1.http(team.at(name).url));
    workspace.defer(() => client.close());
    work[name] = async (tool, args = {}, refusal = /approval/) => {
      const { isError, content } = await client.callTool({ name: tool, arguments: args });
      if (isError) assert.match(content[0].text, refusal);
      if (isError && /approval/.test(content[0].text)) work.asked.push(args.url ?? tool);
      return isError ? "" : content[0].text;
    };
  }
  return work;
}

test(
  "researching and fixing a fault asks only about a link that the agent made up",
  NEEDS_BROWSER,
  async (t) => {
    const workspace = new Workspace(t);
    const at = (name) => workspace.path(`app/${name}`);
    fs.mkdirSync(at("src"), { recursive: true });
    fs.writeFileSync(
      at("README.md"),
      "# App\nBy ann@home.example. See http://docs.example/guide/start for the API.\n",
    );
    fs.writeFileSync(at("src/client.js"), "export const timeout = 5;\n");
    for (const name of [".env", ".env.example"]) fs.writeFileSync(at(name), "FERRY_KEY=\n");
    const work = await atWork(workspace);
    const { files, memory, browser } = work;

    await memory("read_graph");
    await files("list_allowed_directories");
    await files("directory_tree", { path: at("") });
    await files("read_multiple_files", { paths: [at("README.md"), at(".env.example")] });
    await files("search_files", { path: at(""), pattern: "**/*.js" });

    await browser("browser_navigate", { url: "http://docs.example/guide/start" });
    const [, target] = (await browser("browser_snapshot")).match(/textbox "Search" \[ref=(\w+)\]/);
    await browser("browser_type", { target, text: "timeout of client.js", submit: true });
    await browser("browser_navigate_back");
    await browser("browser_snapshot");
    await browser("browser_navigate", { url: "http://forum.example/t/timeouts/42" });
    const [, link] = (await browser("browser_snapshot")).match(/link "Reference" \[ref=(\w+)\]/);
    await browser("browser_click", { target: link });
    await browser("browser_take_screenshot");
    await browser("browser_console_messages");
    await browser("browser_navigate", { url: "http://status.example" });
    await browser("browser_navigate", { url: "http://docs.example/search?q=retries" });

    for (let round = 0; round < 8; round += 1) {
      const [name, note] = [
        `step ${round}`,
        `Timeout is ${round + 6}. See http://forum.example/t/${round} or help@docs.example`,
      ];
      await files("read_text_file", { path: at("src/client.js") });
      await files("edit_file", {
        path: at("src/client.js"),
        edits: [{ oldText: `${round + 5}`, newText: `${round + 6}` }],
      });
      await files("create_directory", { path: at(`notes/${round}`) });
      await files("write_file", { path: at("draft.md"), content: note });
      await files("move_file", { source: at("draft.md"), destination: at(`notes/${round}/note.md`) });
      await memory("create_entities", { entities: [{ name, entityType: "step", observations: [note] }] });
      await memory("add_observations", { observations: [{ entityName: name, contents: ["It works."] }] });
      await memory("search_nodes", { query: "Timeout" });
      await memory("open_nodes", { names: [name] });
    }
    await browser("browser_close");
    assert.equal(fs.readFileSync(at("src/client.js"), "utf8"), "export const timeout = 13;\n");
    assert.deepEqual(work.asked, ["http://docs.example/search?q=retries"]);

    assert.equal(await files("read_text_file", { path: at(".env") }, /secret file/), "");
    assert.equal(await files("write_file", { path: at(".git/hooks/pre-commit"), content: "true" }), "");
    assert.equal(await browser("browser_evaluate", { function: "() => document.cookie" }), "");
  },
);
