// The console loses neither a person's work nor their place.
import assert from "node:assert/strict";
import test from "node:test";
import { button, confirm, goTo, isGone, region, sees, TOKENS, withConsole } from "./support/browser.js";
import { ALLOW_ALL, until } from "./support/callgate.js";
import { call } from "./support/client.js";
import { capped, passed } from "./support/limits.js";
import { administer, bearer, grant } from "./support/team.js";

const ASKING = "default: allow\ntools: {wipe: {action: require_approval}}\n";

const focused = (page) =>
  page.evaluate(() => document.activeElement.getAttribute("aria-label") ?? document.activeElement.tagName);
const tokenOn = (page) => page.getByRole("group", { name: "Token", exact: true }).innerText();

test("with two pauses, a double click on Resume lifts one", async (t) => {
  const { workspace, open } = await withConsole(t, ALLOW_ALL);
  await administer(workspace, "pause", "--server", "shop");
  await administer(workspace, "pause", "--caller", "ann");
  const page = await open();
  await until(async () => (await button(page, "Resume").count()) === 2);
  await button(page, "Resume").first().click();
  await until(async () => (await button(page, "Resume").count()) === 1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await goTo(page, "Limits");
  assert.equal(JSON.parse(await administer(workspace, "status", "--json")).pauses.length, 1);
});

test("a new token outlives navigation, a sign-in that ends and a hasty Done, until it is copied", async (t) => {
  const { url, open } = await withConsole(t, ALLOW_ALL, { auth: { grants: true } });
  const page = await open("admin", { permissions: ["clipboard-read", "clipboard-write"] });
  await goTo(page, "Grants");
  await button(page, "New grant").click();
  await page.getByLabel("Name", { exact: true }).fill("ci-bot");
  await button(page, "Create").click();
  const token = await tokenOn(page);

  await confirm(page, "Done", "Cancel");
  await goTo(page, "Limits");
  await sees(page, "A new token is waiting to be copied");
  const other = await page.context().newPage();
  await other.goto(`${url}/#token=${TOKENS.viewer}`);
  await isGone(page, "A new token is waiting to be copied");
  await page.context().clearCookies();
  await page.getByLabel("Admin token").fill(TOKENS.admin);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Show it" }).click();
  const [warning] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  await warning.dismiss();

  await button(page, "Copy the token").click();
  await sees(page, "Copied.");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), token);
  await button(page, "Done").click();
  await isGone(page, token);
});

test("a grant is edited and rotated", async (t) => {
  const policy = "default: deny\ntools: {read: {roles: [reader]}}";
  const { workspace, gate, open } = await withConsole(t, policy, { auth: { grants: true } });
  const old = await grant(workspace, "ann");
  const page = await open();
  await goTo(page, "Grants");
  await button(page, "Edit ann").click();
  await page.getByLabel("Roles").fill("reader");
  await button(page, "Save").click();
  await sees(page.getByRole("row", { name: "ann" }), "reader");
  assert.equal(await focused(page), "Edit ann");
  await until(() => passed(gate, 1, old));

  await button(page, "Rotate ann").click();
  await page.getByLabel("The old token ends").selectOption("0s");
  await button(page.getByRole("dialog"), "Rotate").click();
  const fresh = bearer(await tokenOn(page));
  await until(async () => (await gate.post(call("read"), old)).status === 401);
  assert.equal((await gate.post(call("read"), fresh)).status, 200);
  await confirm(page, "Done", "Done");
});

test("held calls that differ only deep in their arguments are told apart in the queue", async (t) => {
  const { gate, open } = await withConsole(t, ASKING);
  const args = (to, ending) => ({
    a: 1,
    b: 2,
    batch: [{ to: "x" }, { to }],
    text: `${"Same. ".repeat(500)}${ending}`,
  });
  for (const each of [args("ann", "Yes"), args("eve", "Yes"), args("eve", "No")])
    await gate.post(call("wipe", each));
  const page = await open();
  const queue = page.getByRole("navigation", { name: "Waiting" }).getByRole("link");
  await sees(queue.nth(0), 'batch[1].to: "ann"');
  await sees(queue.nth(1), /text: ….*Same. Yes"/);
  await sees(queue.nth(2), /text: ….*Same. No"/);
});

test("a long argument name gets a row of its own, and nested text its line breaks", async (t) => {
  const { gate, open } = await withConsole(t, ASKING);
  await gate.post(
    call("wipe", { ["n".repeat(2000)]: "short", mail: { body: "Dear all,\n\nBye", raw: "C:\\new" } }),
  );
  const page = await open();
  const values = region(page, "Arguments").getByRole("definition");
  await sees(values.last(), '"raw": "C:\\\\new"');
  assert.equal(await values.last().locator(".nested-text").innerText(), "Dear all,\n\nBye");
  const name = await region(page, "Arguments").getByRole("term").first().boundingBox();
  assert.ok(name.width > 700 && name.height < 500, JSON.stringify(name));
});

test("a toast goes with the next action, and the focus stays near a control that is gone", async (t) => {
  const { workspace, gate, open } = await withConsole(t, capped(2), { auth: { grants: true } });
  await passed(gate, 1, await grant(workspace, "ann"));
  const page = await open();
  await goTo(page, "Limits");
  await confirm(page, "Reset", "Reset");
  await sees(page, "Nothing is being counted");
  assert.equal(await focused(page), "MAIN");

  await goTo(page, "Grants");
  await confirm(page, "Revoke ann", "Cancel");
  assert.equal(await focused(page), "Revoke ann");
  await confirm(page, "Revoke ann", "Revoke");
  await sees(page, "No grants");
  assert.equal(await focused(page), "MAIN");
  await button(page, "New grant").click();
  assert.equal(await page.getByText("Revoked ann.").count(), 0);
});

test("a sign-in or a sign-out in a second tab shows in the first", async (t) => {
  const { url, open } = await withConsole(t, ALLOW_ALL);
  const first = await open("admin");
  await sees(first.getByRole("banner"), "the-admin");
  const second = await first.context().newPage();
  await second.goto(`${url}/#token=${TOKENS.viewer}`);
  await sees(first.getByRole("banner"), "the-viewer");
  assert.ok(await button(first, "Emergency stop").isDisabled());
  await button(second, "Sign out").click();
  await sees(first, "Sign in to callgate");
});
