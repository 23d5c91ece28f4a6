// The console in a browser: signing in, approvals, the emergency stop, grants, and what each role may do.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { records } from "./support/audit.js";
import { button, confirm, goTo, region, sees, TOKENS, visit, withConsole } from "./support/browser.js";
import { ALLOW_ALL, until } from "./support/callgate.js";
import { call } from "./support/client.js";
import { INFO, words } from "./support/connect.js";
import { capped, passed } from "./support/limits.js";
import { CLASSIC } from "./support/official.js";
import { administer, bearer, grant } from "./support/team.js";

const ASKING = "default: allow\ntools:\n  wipe: {name: careful, action: require_approval}\n";
const PHONE = { viewport: { width: 390, height: 800 } };

const shown = (page) => page.getByRole("article", { name: "Request" });
const ask = async (gate, args, headers) => (await gate.post(call("wipe", args), headers)).decision;

test("an official client's held call is read in full, approved, and completes", async (t) => {
  const servers = { shop: { command: [...CLASSIC, "stdio"], policy: "shop.yaml" } };
  const { workspace, gate, open } = await withConsole(t, ASKING, { servers, approvals: { hold: "50s" } });
  const page = await open("approver");
  await sees(page, "Nothing is waiting");
  assert.doesNotMatch(page.url(), /token/);

  const client = new Client(INFO);
  await client.connect(new StreamableHTTPClientTransport(gate.url));
  workspace.defer(() => client.close());
  const letter = `Dear all,\n\n${"This is long. ".repeat(5000)}\nThe end`;
  const answer = words(client, "wipe", { letter, disks: [1, 2] });

  await sees(shown(page), "careful");
  await sees(shown(page), "Destructive");
  const values = await region(page, "Arguments").getByRole("definition").allTextContents();
  assert.ok(values.includes(letter));
  await until(async () => (await page.title()) === "(1) Approvals · callgate");
  await button(page, "Approve").click();
  assert.equal(await answer, "wiped");
  await sees(page, "Approved by the-approver");
  assert.match(records(workspace, "approval").at(-1).by, /the-approver/);
});

test("a request says where its destination came from, and an approval can be remembered", async (t) => {
  const policy = `default: allow
tools: {read: {results: untrusted}, wipe: {action: require_approval, when: [{path: args.to, op: unfamiliar}]}}`;
  const { workspace, gate, open } = await withConsole(t, policy);
  await gate.post(call("read"));
  await ask(gate, { to: "<b>done</b>" });
  const page = await open("approver");
  await sees(shown(page), '"<b>done</b>" is a destination that was not in use before');
  await page.getByLabel("An approval covers").selectOption("1h");
  await button(page, "Approve").click();
  await sees(page, "Approved by the-approver");
  assert.equal(await ask(gate, { to: "<b>done</b>", again: true }), undefined);
  assert.equal((await ask(gate, { to: "other" })).code, "approval_pending");

  await sees(region(page, "Standing approvals"), "the-approver");
  await button(page, "Withdraw wipe for anonymous").click();
  await sees(region(page, "Standing approvals"), "There are none");
  assert.equal(records(workspace, "admin").at(-1).action, "forget");
});

test("on a phone, a webhook's link leads through signing in to a denial, whose note reaches the agent", async (t) => {
  const { workspace, server, gate, url } = await withConsole(t, ASKING);
  const body =
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe","arguments":{"n":9007199254740993}}}';
  await ask(gate, { older: true });
  const { approvalId } = (await gate.post(body)).decision;

  const page = await visit(workspace, `${url}/#/approvals/${approvalId}`, PHONE);
  await page.getByLabel("Admin token").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").waitFor();
  await page.getByLabel("Admin token").fill(TOKENS.approver);
  await page.keyboard.press("Enter");

  await sees(shown(page), "9007199254740993");
  await page.getByLabel("Note").fill("Not on a Friday");
  await button(page, "Deny").click();
  await sees(page, "Denied by the-approver");
  const retry = await gate.post(body);
  assert.equal(retry.decision.code, "approval_denied");
  assert.match(retry.last.result.content[0].text, /Not on a Friday/);
  assert.equal(server.calls.length, 0);

  await page.reload();
  await sees(page, "Not on a Friday");
  await page.goto(`${url}/#/approvals/0123456789abcdef`);
  await sees(page, "This request is gone");
});

test("a megabyte that is hard to lay out is all there, and does not freeze the page", async (t) => {
  const { gate, open } = await withConsole(t, ASKING);
  const mixed = "a\u05d0\u4e2d\u{1f642}".repeat(40_000);
  await ask(gate, { mixed, spaced: "a\u200b".repeat(100_000) });
  const page = await open();
  await button(page, "Deny").waitFor();
  const values = await page.locator(".members dd").allTextContents();
  assert.ok(values.includes(mixed) && values.includes("a⟨U+200B⟩".repeat(100_000)));
  await button(page, "Deny").click();
  await sees(page, "Denied by");
});

test("when somebody else decides the open request, the next does not take its place", async (t) => {
  const { workspace, gate, open } = await withConsole(t, ASKING);
  const first = await ask(gate, { disk: "scratch" });
  const page = await open();
  await sees(shown(page), "scratch");
  await ask(gate, { disk: "production" });
  await sees(page, "2 calls waiting");

  await administer(workspace, "approvals", "deny", first.approvalId);
  await sees(shown(page), "Denied by");
  assert.equal(await button(page, "Approve").count(), 0);
  await page.getByRole("link", { name: "Next request" }).click();
  await sees(shown(page), "production");
});

test("a new request makes one notification, on whatever page is open", async (t) => {
  const { gate, open } = await withConsole(t, ASKING);
  await ask(gate, { before: true });
  const notified = [];
  async function prepare(context) {
    await context.grantPermissions(["notifications"]);
    await context.exposeFunction("notified", (body) => notified.push(body));
    await context.addInitScript(() => {
      window.Notification = class extends Notification {
        constructor(title, options) {
          super(title, options);
          window.notified(options.body);
          window.latest = this;
        }
      };
    });
  }
  const page = await open("approver", { prepare });
  await sees(page, "Notifications are on");
  await goTo(page, "Limits");
  await ask(gate, { disk: "new-disk" });
  await until(() => notified.length > 0);
  await page.evaluate(() => window.latest.dispatchEvent(new Event("click")));
  await sees(shown(page), "new-disk");
  assert.deepEqual(notified, ["anonymous wants to call wipe on shop"]);
});

test("where Notification cannot be constructed, as on Android, a service worker notifies", async (t) => {
  const { gate, open } = await withConsole(t, ASKING);
  async function prepare(context) {
    await context.grantPermissions(["notifications"]);
    await context.addInitScript(() => {
      if (!isSecureContext) return;
      window.Notification = new Proxy(Notification, {
        construct() {
          throw new TypeError("Illegal constructor");
        },
      });
      ServiceWorkerRegistration.prototype.showNotification = async (_, { tag }) => (window.tag = tag);
    });
  }
  const page = await open("approver", { prepare });
  await sees(page, "Nothing is waiting");
  const { approvalId } = await ask(gate);
  assert.equal(await until(() => page.evaluate(() => window.tag)), approvalId);
});

test("more hidden tabs than a browser has connections all learn of a request", async (t) => {
  const { gate, url, open } = await withConsole(t, ASKING);
  const prepare = (context) =>
    context.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  const first = await open("viewer", { prepare });
  await sees(first, "Nothing is waiting");
  for (let count = 0; count < 6; count++) {
    const tab = await first.context().newPage();
    await tab.goto(url, { timeout: 15_000 });
    await sees(tab, "Nothing is waiting");
  }
  await ask(gate);
  for (const tab of first.context().pages()) await until(async () => (await tab.title()).startsWith("(1)"));
});

test("the emergency stop is one click, and a server is paused from its page", async (t) => {
  const { gate, open } = await withConsole(t, ALLOW_ALL);
  const becomes = (code) => until(async () => (await gate.post(call("read"))).decision?.code === code);
  const page = await open();
  await goTo(page, "Servers");

  await button(page, "Emergency stop").click();
  await sees(page, "All calls are paused. By the-admin");
  await becomes("paused");
  await button(page, "Resume").click();
  await becomes(undefined);

  await button(page, "Pause server shop").click();
  await sees(page, "The server shop is paused.");
  await becomes("paused");
  await button(page, "Resume server shop").click();
  await becomes(undefined);
});

test("a grant is created, used, seen to be used, and revoked", async (t) => {
  const { gate, open } = await withConsole(t, ALLOW_ALL, { auth: { grants: true } });
  const page = await open();
  await goTo(page, "Grants");
  await button(page, "New grant").click();
  await page.getByLabel("Name", { exact: true }).fill("ci-bot");
  await page.getByLabel("Roles").fill("reader, builder");
  await button(page, "Create").click();

  const snippet = (name) => page.getByRole("group", { name, exact: true }).innerText();
  const token = await snippet("Token");
  const { shop } = JSON.parse(await snippet("Client config")).mcpServers;
  assert.deepEqual([shop.url, shop.headers], [gate.url.href, bearer(token)]);
  await confirm(page, "Done", "Done");
  const row = page.getByRole("row", { name: "ci-bot" });
  await sees(row, "Not yet");
  assert.ok(!(await page.content()).includes(token));

  assert.equal((await gate.post(call("read"), shop.headers)).status, 200);
  await row.getByText("Not yet").waitFor({ state: "detached" });

  await button(row, "Revoke ci-bot").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await sees(page, "No grants");
  await until(async () => (await gate.post(call("read"), shop.headers)).status === 401);
});

test("a limit is shown as a gauge, and an admin resets it", async (t) => {
  const { gate, open } = await withConsole(t, capped(2));
  assert.equal(await passed(gate, 3), 2);
  const page = await open();
  await goTo(page, "Limits");
  await sees(page, "Used up");
  assert.equal(await page.getByRole("meter").getAttribute("aria-valuenow"), "2");
  await button(page, "Reset").click();
  await button(page.getByRole("dialog"), "Reset").click();
  await page.getByText("Used up").waitFor({ state: "detached" });
  assert.equal(await passed(gate, 3), 2);
});

test("a viewer sees everything, and each control that would change something says why it is off", async (t) => {
  const policy = `${capped(5)}  wipe: {action: require_approval}\n`;
  const { workspace, gate, open } = await withConsole(t, policy, { auth: { grants: true } });
  const ann = await grant(workspace, "ann");
  await passed(gate, 1, ann);
  await ask(gate, {}, ann);
  const page = await open("viewer");

  for (const [name, controls] of Object.entries({
    Approvals: ["Approve", "Deny", "Emergency stop"],
    Limits: ["Reset"],
    Servers: ["Pause server shop"],
    Grants: ["New grant", "Revoke ann", "Pause caller ann"],
  })) {
    await goTo(page, name);
    for (const control of controls) assert.ok(await button(page, control).isDisabled(), control);
  }
  await button(page, "Emergency stop").press("Enter");
  await sees(page, "Only an admin can do this.");
  assert.equal(await passed(gate, 1, ann), 1);
});

test("the page says when callgate is gone, and signing out ends the session", async (t) => {
  const { open } = await withConsole(t, ALLOW_ALL);
  const page = await open();
  await sees(page, "Nothing is waiting");
  await page.route("**/api/overview*", (route) => route.abort());
  await button(page, "Emergency stop").click();
  await sees(page, "Connection lost");
  await page.unrouteAll();
  await page.getByText("Connection lost").waitFor({ state: "detached" });

  await button(page, "Sign out").click();
  await sees(page, "Sign in to callgate");
  await page.reload();
  await sees(page, "Sign in to callgate");
});

test("hostile names, descriptions and arguments stay text on every page, and fit a phone", async (t) => {
  const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`;
  const name = `${markup}\u202egnp.exe#?/%${"W".repeat(60)}`;
  const visible = `${markup}U+202Egnp.exe#?/%`;
  const properties = { [name]: { type: "string", description: name } };
  const tools = [name, "__proto__"].map((each) => ({
    name: each,
    description: `${name}\u{e0041}`,
    inputSchema: { type: "object", properties },
  }));
  const policy = `default: allow\ntools:\n  ${JSON.stringify(name)}:\n    rules:
      - {rate_limit: {max: 9, window: 1h, scope: global}}
      - {when: [{path: args.ask, op: exists}], action: require_approval}
      - {when: [{path: args.deny, op: exists}], action: deny}\n`;
  const { gate, open } = await withConsole(t, policy, { tools, audit: { arguments: "full" } });
  const args = { [name]: `${name}\u200b`, ["__proto__"]: { nested: name } };
  for (const more of [{}, { ask: true }, { deny: true }]) await gate.post(call(name, { ...args, ...more }));

  const page = await open("admin", PHONE);
  async function staysText(within, ...more) {
    for (const text of [visible, ...more]) await sees(within, text);
    assert.equal(await page.locator("[onerror], main script").count(), 0);
    assert.doesNotMatch(await page.locator("body").innerText(), /[\u202e\u200b\u{e0041}]/u);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
  await staysText(region(page, "Arguments"), "U+200B", "__proto__");

  await goTo(page, "Activity");
  await region(page, "Most refused").getByRole("link").click();
  assert.equal(await page.getByLabel("Tool, resource or prompt").inputValue(), name);
  await staysText(page.getByRole("table"));
  await page.getByRole("table").getByRole("link").first().click();
  await staysText(page.getByRole("dialog"), "Recorded arguments");

  await goTo(page, "Limits");
  await staysText(page);

  await goTo(page, "Servers");
  const tool = region(page, "Tools").getByRole("listitem", { name: markup });
  await tool.getByRole("button", { expanded: false }).click();
  await staysText(tool, "U+E0041", "Parameters");

  await button(tool, "Deny").click();
  await staysText(region(page, "Replay"));
  await sees(page.getByLabel("Your changes"), markup);
});
