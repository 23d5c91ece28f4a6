// Opens the console in real Chromium, and fails the test on anything that the page should never do.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { adminOriginOf, until, Workspace } from "./callgate.js";
import { result } from "./client.js";
import { recorder } from "./recorder.js";
import { daemon } from "./team.js";

export const TOKENS = {
  admin: "the-admin-token-for-these-tests",
  approver: "the-approver-token-for-these-tests",
  viewer: "the-viewer-token-for-these-tests",
};

function executable() {
  const found = process.env.PATH.split(path.delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
  return process.env.CHROMIUM ?? found ?? assert.fail("Install chromium, or set CHROMIUM to its path.");
}

/** A new browser at a URL. `prepare` gets its context before anything is loaded, and it may also go to the origins `elsewhere`. */
export async function visit(workspace, url, { prepare, elsewhere = [], ...options } = {}) {
  const browser = await chromium.launch({
    executablePath: executable(),
    // Chromium's own requests must not leave the machine either.
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const faults = [];
  workspace.defer(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });

  const context = await browser.newContext({ locale: "en-US", ...options });
  context.on("weberror", (event) => faults.push(event.error().stack));
  context.on("request", (request) => {
    if (![new URL(url).origin, ...elsewhere].includes(new URL(request.url()).origin))
      faults.push(`requested ${request.url()}`);
  });
  await context.exposeFunction("reportFault", (fault) => faults.push(fault));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      window.reportFault(`${event.violatedDirective} refused ${event.blockedURI}`),
    ),
  );
  await prepare?.(context);
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** `callgate serve` with a console, and one server, `shop`, whose policy is shop.yaml. */
export async function withConsole(
  t,
  policy,
  { tools, before, admin, answer = (x) => x.plainly(), ...config } = {},
) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, (x) =>
    tools && x.method === "tools/list" ? x.send(result({ tools }, x.id)) : answer(x),
  );
  workspace.write("shop.yaml", policy);
  before?.(workspace);
  const users = Object.entries(TOKENS).map(([role, token]) => ({
    name: `the-${role}`,
    token,
    roles: [role],
  }));
  const whole = {
    servers: { shop: { url: server.url, policy: "shop.yaml" } },
    admin: { listen: "127.0.0.1:0", edit_policy: true, users, ...admin },
    approvals: { hold: "0s" },
    ...config,
  };
  const team = await daemon(workspace, whole);
  const url = await adminOriginOf(team.process);
  const open = (role = "admin", options = {}) => visit(workspace, `${url}/#token=${TOKENS[role]}`, options);
  return { workspace, server, config: whole, team, url, open, gate: team.at("shop") };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const region = (within, name) => within.getByRole("region", { name, exact: true });
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

export async function goTo(page, name) {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { level: 1, name }).waitFor();
}

export const isGone = (within, text) => within.getByText(text).first().waitFor({ state: "detached" });
export const toolRow = (page, name) => region(page, "Tools").getByRole("listitem", { name, exact: true });
export const decisionRows = (page) => page.getByRole("table", { name: "Decisions" }).locator("tbody tr");

/** Waits for exactly this many rows of decisions. */
export const hasRows = (page, count) => until(async () => (await decisionRows(page).count()) === count);

/** Presses a button, and then the one that confirms it. */
export async function confirm(page, name, verb) {
  await button(page, name).click();
  await button(page.getByRole("dialog"), verb).click();
}

/** Replaces the policy's text. Playwright's fill() would have Chromium write a style, which the CSP refuses. */
export async function rewrite(page, text) {
  await page.getByRole("textbox", { name: "Policy", exact: true }).press("Control+a");
  await page.keyboard.press("Delete");
  await page.keyboard.insertText(text);
}
