// The console's record of decisions, and its pages at their largest.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { AUDIT, records } from "./support/audit.js";
import { button, decisionRows as rows, goTo, hasRows, region, sees, withConsole } from "./support/browser.js";
import { ALLOW_ALL, BINARY, READ_ONLY, until } from "./support/callgate.js";
import { call, request, result } from "./support/client.js";
import { onCall } from "./support/recorder.js";
import { bearer, grant } from "./support/team.js";

const MOST_ELEMENTS = 2500;
// A sanitised build is about a hundred times slower at these, and a fiftieth takes the same paths.
const SCALE = /__[at]san_init/.test(fs.readFileSync(BINARY, "latin1")) ? 1 / 50 : 1;
const scaled = (count) => Math.round(count * SCALE);
const shown = (count) => scaled(count).toLocaleString("en-US");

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
  const { y } = await rows(page).first().boundingBox();
  assert.ok(y > 0 && y < 200, `the older page begins at ${y}`);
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

test("filters take whole names or patterns, and find prompts, resources, 401s and 403s", async (t) => {
  const { workspace, server, config, team, gate, open } = await withConsole(t, READ_ONLY, {
    auth: { grants: true },
  });
  await team.reload({ ...config, servers: { ...config.servers, other: { url: server.url } } });
  const [ann, joanna] = [await grant(workspace, "ann"), await grant(workspace, "joanna", "--server", "shop")];
  for (const caller of [ann, joanna]) await gate.post(call("read"), caller);
  await gate.post(request("prompts/get", { name: "greet" }), ann);
  await gate.post(request("resources/read", { uri: "file:///etc/shadow" }), ann);
  assert.equal((await gate.post(call("read"), bearer("wrong"))).status, 401);
  assert.equal((await team.at("other").post(call("read"), joanna)).status, 403);
  const page = await open("viewer");
  await goTo(page, "Activity");
  await hasRows(page, 6);

  for (const [label, how, value, count, words] of [
    ["Caller", "fill", "ann", 3, "greet"],
    ["Caller", "fill", "*ann*", 5, "joanna"],
    ["Tool, resource or prompt", "fill", "greet", 1, "greet"],
    ["Tool, resource or prompt", "fill", "file:///etc/*", 1, "file:///etc/shadow"],
    ["Kind", "selectOption", "prompt", 1, "greet"],
    ["Kind", "selectOption", "auth", 2, "HTTP 401"],
    ["Reason", "selectOption", "forbidden", 1, "HTTP 403"],
  ]) {
    await page.getByLabel(label, { exact: true })[how](value);
    await hasRows(page, count);
    await sees(rows(page), words);
    await page.getByRole("link", { name: "Clear" }).click();
    await hasRows(page, 6);
  }
  await page.getByRole("link", { name: "HTTP 403" }).click();
  await sees(page.getByRole("dialog"), "joanna");
});

test("a time range is typed in the browser's zone", async (t) => {
  const { open } = await withConsole(t, READ_ONLY, { before: (workspace) => writeLog(workspace, 120) });
  const page = await open("viewer", { timezoneId: "Asia/Tokyo" });
  await goTo(page, "Activity");
  await total(page, "Denied 12");
  const hoursAgo = (hours) =>
    new Date(Date.now() + (9 - hours) * 3600_000 - 180_000).toISOString().slice(0, 16);
  await page.getByLabel("From").fill(hoursAgo(3));
  await page.getByLabel("To", { exact: true }).fill(hoursAgo(2));
  await hasRows(page, 10);
  await page.reload();
  await hasRows(page, 10);
  assert.notEqual(await page.getByLabel("From").inputValue(), "");
});

test("rows that are being read stay where they are and keep the focus, and newer ones are counted", async (t) => {
  const { gate, open } = await withConsole(t, READ_ONLY, { before: (workspace) => writeLog(workspace, 60) });
  const page = await open("viewer");
  await goTo(page, "Activity");
  const last = rows(page).last().getByRole("link");
  await last.focus();
  const before = [await last.getAttribute("href"), await last.boundingBox()];
  for (let count = 0; count < 3; count++) await gate.post(call("read"));
  await button(page, "Show 3 newer decisions").waitFor();
  assert.deepEqual([await page.locator(":focus").getAttribute("href"), await last.boundingBox()], before);
  await button(page, "Show 3 newer decisions").click();
  await sees(rows(page).first(), "anonymous");
});

test("a decision shows the result that was kept, unrounded, and links to its trace", async (t) => {
  const answer = onCall((x) =>
    x.send(
      JSON.stringify(result({ content: [{ type: "text", text: "one\ntwo" }], n: 0 }, x.id)).replace(
        '"n":0',
        '"n":9007199254740993',
      ),
    ),
  );
  const admin = { trace_url: "https://traces.example.com/trace/{trace_id}" };
  const { gate, open } = await withConsole(t, ALLOW_ALL, { answer, admin, audit: { results: "full" } });
  const trace = "4bf92f3577b34da6a3ce929d0e0e4736";
  await gate.post(call("read"), { traceparent: `00-${trace}-00f067aa0ba902b7-01` });
  const page = await open("viewer");
  await goTo(page, "Activity");
  await rows(page).getByRole("link").click();
  await sees(page.getByRole("dialog"), "9007199254740993");
  assert.equal(await page.locator(".nested-text").innerText(), "one\ntwo");
  const href = await page.getByRole("link", { name: "Open the trace" }).getAttribute("href");
  assert.equal(href, `https://traces.example.com/trace/${trace}`);
});
