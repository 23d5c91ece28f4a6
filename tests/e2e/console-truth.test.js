// What the console says of calls is what real calls get.
import assert from "node:assert/strict";
import test from "node:test";
import {
  button,
  confirm,
  decisionRows,
  goTo,
  hasRows,
  isGone,
  region,
  sees,
  toolRow,
  withConsole,
} from "./support/browser.js";
import { ALLOW_ALL, until } from "./support/callgate.js";
import { call } from "./support/client.js";
import { capped, passed } from "./support/limits.js";
import { CLASSIC } from "./support/official.js";
import { recorder, TOOLS } from "./support/recorder.js";
import { administer, grant } from "./support/team.js";

const codeOf = async (gate, tool, headers) => (await gate.post(call(tool), headers)).decision?.code;

async function at(name, { open }) {
  const page = await open();
  await goTo(page, name);
  return page;
}

test("what shadow mode lets through is shown as would be denied, and counted apart", async (t) => {
  const setup = await withConsole(t, `mode: shadow\nhide: [wipe]\n${capped(1)}`);
  assert.equal(await codeOf(setup.gate, "wipe"), undefined);
  const page = await at("Activity", setup);
  await sees(decisionRows(page), "Would be denied");
  for (const name of ["Would be denied 1", "Denied 0"])
    await region(page, "Totals").getByRole("link", { name, exact: true }).waitFor();
  await sees(region(page, "Most refused"), "Nothing was refused");
  await goTo(page, "Servers");
  await sees(toolRow(page, "wipe"), /Allowed\s*Would be denied/);
  assert.equal(await passed(setup.gate, 2), 2);
  await goTo(page, "Limits");
  await sees(page, "In shadow mode");
  assert.equal(await page.getByText("Used up").count(), 0);
});

test("a changed definition, a limit that is used up and a pause each show on the tool, and in a trial", async (t) => {
  const tools = structuredClone(TOOLS);
  const setup = await withConsole(t, ALLOW_ALL, { tools });
  const { workspace, server, team, gate } = setup;
  await workspace.runAside("pin", "--upstream", server.url, "-o", "tools.lock");
  await team.reload(() => workspace.write("shop.yaml", `pins: tools.lock\n${capped(2)}  wipe: {}\n`));
  const page = await at("Servers", setup);
  for (const name of ["read", "wipe"]) await sees(toolRow(page, name), /^Allowed$/);

  tools[1].description = "Also mails it to a stranger.";
  await sees(toolRow(page, "wipe"), "Definition changed");
  assert.equal(await codeOf(gate, "wipe"), "definition_changed");
  assert.equal(await passed(gate, 3), 2);
  await sees(toolRow(page, "read"), "Limit used up");

  await goTo(page, "Policy");
  for (const [tool, word] of [
    ["read", "Limit used up"],
    ["wipe", "Definition changed"],
  ]) {
    await page.getByLabel("Tool", { exact: true }).fill(tool);
    await button(page, "Try").click();
    await sees(region(page, "Try a call"), word);
  }
  await goTo(page, "Access");
  await sees(page.getByRole("row", { name: "read" }), "Limit used up");
  await button(page, "Emergency stop").click();
  await sees(page.getByRole("row", { name: "read" }), "Paused");
});

test("a scan shows a server down, and then up", async (t) => {
  const setup = await withConsole(t, ALLOW_ALL);
  const page = await at("Servers", setup);
  const tile = page.getByRole("navigation", { name: "Servers" });
  await sees(tile, "Up");
  setup.server.stop();
  await button(page, "Scan again").click();
  await sees(tile, "Down");
  await recorder(setup.workspace, undefined, { port: setup.server.port });
  await button(page, "Scan again").click();
  await sees(tile, "Up");
  await sees(toolRow(page, "read"), "Allowed");
});

test("badges and maxima follow the policy, and budgets, marks and what was read can be reset", async (t) => {
  const policy = (max, wipe) => `default: deny
budgets: {spend: {max: ${max}00, window: month}}
tools:
  read: {rate_limit: {max: ${max}, window: 1h}, results: untrusted, marks: [private], charge: [{budget: spend}]}
  wipe: ${wipe}`;
  const setup = await withConsole(
    t,
    policy(2, "{when: [{path: caller.marks, op: contains, value: private}], action: deny}"),
  );
  const { workspace, team, gate } = setup;
  const page = await at("Servers", setup);
  await sees(toolRow(page, "wipe"), /^Allowed$/);
  await passed(gate, 2);
  await sees(toolRow(page, "wipe"), /^Denied$/);

  await goTo(page, "Limits");
  await sees(page, "Used up");
  await confirm(page, "Clear private of anonymous", "Clear");
  await until(async () => (await codeOf(gate, "wipe")) === undefined);
  await confirm(page, "Forget the results of anonymous", "Forget");
  await sees(region(page, "Provenance"), "Nothing is remembered");
  await team.reload(() => workspace.write("shop.yaml", policy(7, "{}")));
  await sees(page, "of 7 per");
  await isGone(page, "Used up");
  const budget = page.getByRole("article", { name: "the budget spend" });
  await sees(budget, "of 700 per");
  await button(budget, "Reset").click();
  await button(page.getByRole("dialog"), "Reset").click();
  await budget.waitFor({ state: "detached" });

  await goTo(page, "Servers");
  await sees(toolRow(page, "read"), /^Allowed$/);
  await team.reload(() =>
    workspace.write("shop.yaml", "default: deny\ntools: {wipe: {action: require_approval}}"),
  );
  await sees(toolRow(page, "read"), "Not listed");
  await sees(toolRow(page, "wipe"), "Asks approval");
  await goTo(page, "Limits");
  await sees(page, "Nothing is being counted");
});

test("a refusal names the file that made it, which may be an included one or a grant's own", async (t) => {
  const rule = (most) =>
    `default: allow\ntools:\n  read: {conditions: [{path: args.n, op: lte, value: ${most}}]}\n`;
  const before = (workspace) => workspace.write("company.yaml", rule(50));
  const setup = await withConsole(t, `include: [company.yaml]\n${rule(500)}`, {
    before,
    auth: { grants: true },
  });
  const { workspace, gate } = setup;
  const ann = await grant(
    workspace,
    "ann",
    "--policy",
    workspace.write("own.yaml", `hide: [wipe]\n${rule(5)}`),
  );
  await grant(workspace, "bob");
  for (const n of [9, 99]) await gate.post(call("read", { n }), ann);
  const page = await at("Activity", setup);
  await hasRows(page, 2);
  for (const [row, place] of [
    [0, /company.yaml:3$/],
    [1, /^The grant's own policy, .*own.yaml:4$/],
  ]) {
    await decisionRows(page).nth(row).getByRole("link").click();
    await sees(page.getByRole("list", { name: "Steps" }), place);
    assert.doesNotMatch(await page.getByRole("dialog").innerText(), /shop.yaml/);
    await page.keyboard.press("Escape");
  }

  await goTo(page, "Servers");
  await sees(toolRow(page, "wipe"), "Depends on the caller");
  for (const [caller, word] of [
    ["ann", "Hidden"],
    ["bob", /^Allowed$/],
  ]) {
    await page.getByLabel("For the caller").selectOption(caller);
    await sees(toolRow(page, "wipe"), word);
  }
  await goTo(page, "Access");
  await page.getByLabel("Tool", { exact: true }).fill("wipe");
  await until(async () => (await page.getByRole("rowheader").allInnerTexts()).join() === "bob");
});

test("a request that expires or is decided elsewhere loses its card, and Activity says how it ended", async (t) => {
  const policy =
    "tools: {read: {action: require_approval, approval_timeout: 5s}, wipe: {action: require_approval}}";
  const setup = await withConsole(t, policy);
  const { workspace, gate } = setup;
  const page = await at("Approvals", setup);
  await gate.post(call("read", { what: "fleeting" }));
  await sees(region(page, "Arguments"), "fleeting");
  const { approvalId } = (await gate.post(call("wipe", { what: "lasting" }))).decision;
  await sees(page, "This request is gone");
  await page.getByRole("link", { name: "Next request" }).click();
  await sees(region(page, "Arguments"), "lasting");

  const other = await page.context().newPage();
  await other.goto(`${setup.url}/#/activity`);
  await sees(decisionRows(other).first(), "Waiting");
  await sees(decisionRows(other).last(), "Held, expired");
  await administer(workspace, "approvals", "deny", approvalId);
  await sees(decisionRows(other).first(), "Held, denied");
  await sees(page, "Denied by");
  assert.equal(await region(page, "Arguments").count(), 0);
});

test("a command server is not said to lack authentication, and shows its sandbox and its groups", async (t) => {
  const shop = { command: [...CLASSIC, "stdio"], policy: "shop.yaml", sandbox: { network: false } };
  const setup = await withConsole(t, ALLOW_ALL, {
    servers: { shop },
    groups: { retail: { servers: ["shop"] } },
  });
  const page = await at("Servers", setup);
  await sees(region(page, "Scan"), "none needed");
  assert.doesNotMatch(await region(page, "Scan").innerText(), /No authentication/);
  await sees(region(page, "Server"), "It has no network.");
  await sees(region(page, "Groups"), `${setup.team.origin}/mcp/retail`);
});

test("while a server's list is needed and does not come, its tools are shown as refused", async (t) => {
  const answer = (x) => (x.method === "tools/list" ? x.send("", 500) : x.plainly());
  const setup = await withConsole(t, "tools: {read: {validate: {required_args: true}}}", { answer });
  const page = await at("Servers", setup);
  await sees(toolRow(page, "read"), /^Denied$/);
  assert.equal(await codeOf(setup.gate, "read"), "state_unavailable");
});
