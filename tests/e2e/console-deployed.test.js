// The console as teams run it: on two daemons, with OAuth, and behind a proxy.
import assert from "node:assert/strict";
import net from "node:net";
import test from "node:test";
import { nginx } from "./support/balancer.js";
import {
  button,
  confirm,
  decisionRows,
  goTo,
  region,
  rewrite,
  sees,
  TOKENS,
  toolRow,
  visit,
  withConsole,
} from "./support/browser.js";
import { ALLOW_ALL, freePort, until, Workspace } from "./support/callgate.js";
import { certify } from "./support/certificates.js";
import { call, text } from "./support/client.js";
import { shiftedClock } from "./support/clock.js";
import { browse, protectedServer } from "./support/issuer.js";
import { capped, passed } from "./support/limits.js";
import { agreeAs, people, personalServer } from "./support/people.js";
import { redis } from "./support/redis.js";
import { grant } from "./support/team.js";

const ASKING = `${capped(2)}  wipe: {action: require_approval}\n`;

test("two daemons on Redis show each other's requests, counts and pauses, and say when Redis is gone", async (t) => {
  const store = await redis(new Workspace(t));
  const more = { state: { dsn: store.dsn }, approvals: { hold: "50s" } };
  const [one, two] = [await withConsole(t, ASKING, more), await withConsole(t, ASKING, more)];
  const [here, there] = [await one.open(), await two.open()];

  const answer = one.gate.post(call("wipe", { disk: "scratch" }));
  await sees(region(there, "Arguments"), "scratch");
  await button(there, "Approve").click();
  assert.deepEqual((await answer).last.result, text("done"));
  await sees(here, "Approved by the-admin");

  await goTo(there, "Servers");
  assert.equal(await passed(one.gate, 2), 2);
  await sees(toolRow(there, "read"), "Limit used up");

  const held = one.gate.post(call("wipe", { disk: "production" }));
  await goTo(there, "Approvals");
  await sees(region(there, "Arguments"), "production");
  store.cli("save");
  await store.stop();
  await there.getByRole("heading", { name: "The store cannot be reached" }).waitFor();
  assert.equal(await there.getByText("Nothing is waiting").count(), 0);
  await store.start();
  await button(there, "Deny").click();
  assert.equal((await held).decision.code, "approval_denied");
  await button(here, "Emergency stop").click();
  await sees(there, "All calls are paused");
  await goTo(here, "Activity");
  await sees(decisionRows(here).first(), "Denied");
});

test("a server that needs OAuth says how to sign in, and is scanned once that is done", async (t) => {
  const { url } = await protectedServer(t);
  const { workspace, open } = await withConsole(t, ALLOW_ALL, {
    servers: { shop: { url, policy: "shop.yaml" } },
  });
  const page = await open();
  await goTo(page, "Servers");
  await sees(page, "callgate login");

  const login = workspace.spawn(["login", "shop", "--server-config", "callgate.yaml"], {
    stdio: "pipe",
  });
  await fetch(await browse((await login.logs(/^http\S+(?=\n)/m))[0]));
  assert.equal(await login.exited, 0, login.log);
  await button(page, "Scan again").click();
  await sees(toolRow(page, "read"), "Allowed");
  await sees(region(page, "Server"), "One OAuth sign-in");
});

test("a caller's connection is shown, decides what its calls get, and is ended", async (t) => {
  const elsewhere = new Workspace(t);
  const provider = await people(elsewhere, {});
  const shop = {
    url: (await personalServer(elsewhere, provider)).url,
    oauth: { per_caller: true },
    policy: "shop.yaml",
  };
  const { workspace, team, gate, open } = await withConsole(t, "tools: {read: {}}", {
    servers: { shop },
    auth: { grants: true },
  });
  const ann = await grant(workspace, "ann");
  const page = await open();
  await goTo(page, "Servers");
  await sees(region(page, "Connections"), "Nobody has connected");
  await sees(toolRow(page, "read"), "Denied");

  const [link] = (await gate.post(call("read"), ann)).text.match(/http:[^ ]*\/connect\/\w+\?for=\w+/);
  const own = await visit(workspace, link, { elsewhere: [team.origin, provider.url] });
  await own.getByLabel("Your callgate token").fill(ann.Authorization);
  await own.getByRole("button").click();
  await agreeAs(own, provider, "ann");
  await sees(toolRow(page, "read"), "Allowed");
  await confirm(page, "Disconnect ann", "Disconnect");
  await sees(region(page, "Connections"), "Nobody has connected");
  await until(async () => (await gate.post(call("read"), ann)).text.includes("not connected"));
});

test("behind a proxy that ends TLS, under a prefix, every page works and nothing leaves the prefix", async (t) => {
  const port = await freePort();
  const outside = `https://127.0.0.1:${port}/tools/callgate`;
  const { workspace, gate, url } = await withConsole(t, ASKING, {
    admin: { url: outside },
    trusted_proxies: ["127.0.0.1"],
    allow_anonymous: true,
  });
  const { key, certificate } = certify(workspace, "IP:127.0.0.1");
  nginx(
    workspace,
    `server {
    listen 127.0.0.1:${port} ssl; ssl_certificate ${certificate}; ssl_certificate_key ${key};
    location /tools/callgate/ { proxy_pass ${url}/; proxy_set_header X-Forwarded-For $remote_addr; }
  }`,
  );
  await until(
    () =>
      new Promise((resolve) => {
        const probe = net
          .connect(port, "127.0.0.1", () => resolve(probe.end()))
          .on("error", () => resolve(false));
      }),
  );
  const asked = [];
  const prepare = (context) => context.on("request", (request) => asked.push(request.url()));
  const page = await visit(workspace, `${outside}/#token=${TOKENS.admin}`, {
    ignoreHTTPSErrors: true,
    prepare,
  });
  await gate.post(call("wipe"));
  await button(page, "Approve").click();
  await sees(page, "Approved by the-admin");
  for (const [name, words] of Object.entries({
    Activity: "Held, approved",
    Limits: "Nothing is being counted",
    Servers: "Asks approval",
    Policy: "In force",
    Access: "With approval",
    Grants: "No grants",
  })) {
    await goTo(page, name);
    await sees(page, words);
  }
  assert.deepEqual(
    asked.filter((each) => !each.startsWith(`${outside}/`)),
    [],
  );
  const [cookie] = await page.context().cookies();
  assert.deepEqual([cookie.secure, cookie.path], [true, "/tools/callgate/api"]);
});

test("a sign-in that expires says so, and the next one leads back to the page and its draft", async (t) => {
  const before = (workspace) => Object.assign(workspace.env, shiftedClock(workspace.write("clock", "+0")));
  const { workspace, open } = await withConsole(t, ALLOW_ALL, { before });
  const page = await open();
  await goTo(page, "Policy");
  const editor = page.getByRole("textbox", { name: "Policy", exact: true });
  await rewrite(page, "default: deny # unsaved\n");
  workspace.write("clock", "+13h");
  await sees(page, "Your sign-in has ended");
  await page.getByLabel("Admin token").fill(TOKENS.admin);
  await page.keyboard.press("Enter");
  await sees(editor, "unsaved");
});
