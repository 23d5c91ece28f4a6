// The console's record of decisions, and its pages at their largest.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { AUDIT, records } from "./support/audit.js";
import { button, goTo, region, sees, withConsole } from "./support/browser.js";
import { ALLOW_ALL, BINARY, READ_ONLY, until } from "./support/callgate.js";
import { call } from "./support/client.js";

const MOST_ELEMENTS = 2500;
// A sanitised build is about a hundred times slower at these, and a fiftieth takes the same paths.
const SCALE = /__[at]san_init/.test(fs.readFileSync(BINARY, "latin1")) ? 1 / 50 : 1;
const scaled = (count) => Math.round(count * SCALE);
const shown = (count) => scaled(count).toLocaleString("en-US");

const rows = (page) => page.getByRole("table", { name: "Decisions" }).locator("tbody tr");
const total = (page, name) =>
  region(page, "Totals").getByRole("link", { name, exact: true }).waitFor({ timeout: 100_000 });
const staysSmall = async (page) => assert.ok((await page.locator("*").count()) < MOST_ELEMENTS);

/** Decisions over the last 12 hours, in a file for each day. Each tenth is a refusal. */
function writeLog(workspace, count) {
  const folder = workspace.path(AUDIT);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const [chain, hash, span] = ["00000001-0a0b0c", "0".repeat(64), 12 * 3600_000];
  const start = Date.now() - span - 60_000;
  const timeOf = (seq) => new Date(start + (span * seq) / count).toISOString();
  const line = (seq) => {
    const verdict =
      seq % 10 === 0
        ? '"tool":"wipe","outcome":"denied","code":"hidden","rule":"hide"'
        : `"tool":"read_${seq % 50}","outcome":"allowed","code":null,"rule":null`;
    return (
      `{"v":1,"chain":"${chain}","seq":${seq},"time":"${timeOf(seq)}","type":"decision",` +
      `"id":"${seq.toString(16).padStart(16, "0")}","server":"shop","caller":"agent-${seq % 4}",` +
      `"method":"tools/call",${verdict},"shadow":false,"prev":"${hash}","hash":"${hash}"}\n`
    );
  };
  const files = new Map();
  for (let seq = 1; seq <= count; seq++) {
    const name = `${timeOf(seq).slice(0, 10)}.${chain}`;
    if (!files.has(name)) files.set(name, []);
    files.get(name).push(line(seq));
  }
  for (const [name, lines] of files) fs.writeFileSync(`${folder}/${name}.000001.jsonl`, lines.join(""));
}

test("decisions appear as they are made, are filtered by the address, and are explained", async (t) => {
  const { workspace, gate, open } = await withConsole(t, READ_ONLY);
  const page = await open("viewer");
  await goTo(page, "Activity");
  await sees(page, "No decisions");
  for (const tool of ["read", "read", "wipe"]) await gate.post(call(tool));
  await total(page, "Allowed 2");
  await total(page, "Denied 1");

  await page.getByLabel("Outcome").selectOption("denied");
  await page.reload();
  await until(async () => (await rows(page).count()) === 1);
  await rows(page).getByRole("link").press("Enter");
  await sees(page.getByRole("dialog"), "Refuses");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await page.getByLabel("Outcome").inputValue(), "denied");

  await page.getByLabel("Decision id").fill(records(workspace, "decision")[0].id);
  await button(page, "Look up").click();
  await sees(page.getByRole("dialog"), /^Result, after/);
});

test("a million records are counted, filtered and paged in a small page", async (t) => {
  const { open } = await withConsole(t, READ_ONLY, {
    before: (workspace) => writeLog(workspace, scaled(1_000_000)),
  });
  const page = await open("viewer");
  await goTo(page, "Activity");
  await total(page, `Allowed ${shown(900_000)}`);
  await total(page, `Denied ${shown(100_000)}`);
  await sees(region(page, "Most refused"), shown(100_000));
  await staysSmall(page);

  await page.getByLabel("Caller").fill("AGENT-2");
  await total(page, `Denied ${shown(50_000)}`);
  const newest = await rows(page).first().innerText();
  await page.getByRole("link", { name: "Older" }).click();
  await until(async () => (await rows(page).first().innerText()) !== newest);
  await total(page, `Allowed ${shown(200_000)}`);
  await staysSmall(page);
});

test("ten thousand tools are searched in a small page", async (t) => {
  const tools = Array.from({ length: scaled(10_000) }, (_, at) => ({
    name: `get_item_${at}`,
    description: `Gets item ${at}.`,
    inputSchema: { type: "object" },
  }));
  const page = await (await withConsole(t, ALLOW_ALL, { tools })).open();
  await goTo(page, "Servers");
  await page.getByText(`of ${shown(10_000)}`).waitFor({ timeout: 100_000 });
  await staysSmall(page);
  await page.getByLabel("Find a tool").fill(`ITEM_${scaled(9876)}`);
  await until(async () => (await region(page, "Tools").getByRole("listitem").count()) === 1);
});
