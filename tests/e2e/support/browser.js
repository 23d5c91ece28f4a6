// Opens the console in real Chromium, and fails the test on anything that the page should never do.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { adminOriginOf, Workspace } from "./callgate.js";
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
export async function withConsole(t, policy, { tools, before, admin, ...config } = {}) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, (x) =>
    tools && x.method === "tools/list" ? x.send(result({ tools }, x.id)) : x.plainly(),
  );
  workspace.write("shop.yaml", policy);
  before?.(workspace);
  const users = Object.entries(TOKENS).map(([role, token]) => ({
    name: `the-${role}`,
    token,
    roles: [role],
  }));
  const team = await daemon(workspace, {
    servers: { shop: { url: server.url, policy: "shop.yaml" } },
    admin: { listen: "127.0.0.1:0", edit_policy: true, users, ...admin },
    approvals: { hold: "0s" },
    ...config,
  });
  const url = await adminOriginOf(team.process);
  const open = (role = "admin", options = {}) => visit(workspace, `${url}/#token=${TOKENS[role]}`, options);
  return { workspace, server, team, url, open, gate: team.at("shop") };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const region = (within, name) => within.getByRole("region", { name, exact: true });
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

export async function goTo(page, name) {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { level: 1, name }).waitFor();
}
