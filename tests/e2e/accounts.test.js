// Each caller's own account at a server, with real providers, clients and Chromium.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  ElicitationCompleteNotificationSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { Api } from "./support/api.js";
import { records } from "./support/audit.js";
import { balancer } from "./support/balancer.js";
import { button, sees, visit } from "./support/browser.js";
import { adminOriginOf, freePort, until, Workspace } from "./support/callgate.js";
import { call, RawClient } from "./support/client.js";
import { INFO, V1, V2, words } from "./support/connect.js";
import { agreeAs, CLIENT, people, personalServer } from "./support/people.js";
import { redis } from "./support/redis.js";
import { inSession, wordsOf } from "./support/revisions.js";
import { administer, bearer, daemon, grant, writeConfig } from "./support/team.js";

const LINKS = { capabilities: { elicitation: { url: {} } } };
const linkIn = (reply) => reply.text.match(/http:[^ ]*\/connect\/\w+\?for=\w+/)?.[0];
const whoIs = async (gate, headers) => {
  const reply = await gate.post(call("read"), headers);
  return linkIn(reply) ? "nobody" : (reply.last.error?.message ?? wordsOf(reply));
};

async function withAccounts(t, { life, ...more } = {}) {
  const workspace = new Workspace(t);
  const provider = await people(workspace, { life });
  const server = await personalServer(workspace, provider);
  const config = {
    auth: { grants: true },
    servers: { one: { url: server.url, oauth: { per_caller: true } } },
    ...more,
  };
  const team = await daemon(workspace, config);
  const open = (link) => visit(workspace, link, { elsewhere: [team.origin, provider.url] });
  async function paste(link, headers) {
    const page = await open(link);
    await page.getByLabel("Your callgate token").fill(headers.Authorization);
    await page.getByRole("button").click();
    return page;
  }
  async function connect(link, headers, name) {
    const page = await paste(link, headers);
    await agreeAs(page, provider, name);
    await sees(page, "Connected");
    return page;
  }
  return {
    workspace,
    provider,
    server,
    config,
    team,
    gate: team.at("one"),
    open,
    paste,
    connect,
    ann: await grant(workspace, "ann"),
  };
}

test("two callers on two daemons connect, act as themselves, outlive a refresh and a restart, and disconnect", async (t) => {
  const workspace = new Workspace(t);
  const origin = `http://127.0.0.1:${await freePort()}`;
  const company = await people(workspace, { redirects: [`${origin}/connected`] });
  const provider = await people(workspace, { life: 4 });
  const [server, store] = [await personalServer(workspace, provider), await redis(workspace)];
  const config = {
    public_url: origin,
    auth: { jwt: [{ issuer: company.url, ...CLIENT }] },
    state: { dsn: store.dsn, key: "k".repeat(32) },
    servers: { one: { url: server.url, oauth: { per_caller: true } } },
  };
  const homes = [workspace, new Workspace(t)];
  const nodes = [await daemon(homes[0], config), await daemon(homes[1], config)];
  const front = await balancer(workspace, nodes, origin);
  const as = {
    ann: bearer(await company.sign({ sub: "ann", aud: origin })),
    bob: bearer(await company.sign({ sub: "bob", aud: origin })),
  };
  async function signIn(link, name) {
    const page = await visit(workspace, link, { elsewhere: [company.url, provider.url] });
    await button(page, "Sign in with 127.0.0.1").click();
    await agreeAs(page, company, name);
    return page;
  }
  const everybody = (gate) => Promise.all([whoIs(gate, as.ann), whoIs(gate, as.bob)]);

  const links = {
    ann: linkIn(await front.post(call("read"), as.ann)),
    bob: linkIn(await front.post(call("read"), as.bob)),
  };
  await sees(await signIn(links.bob, "ann"), "This link is not yours");
  assert.deepEqual([await everybody(front), server.calls.length], [["nobody", "nobody"], 0]);
  for (const name of ["ann", "bob"]) {
    const page = await signIn(links[name], name);
    await agreeAs(page, provider, `${name}-at-one`);
    await sees(page, "Connected");
  }

  const refreshes = () => provider.grants.filter((each) => each === "refresh_token").length;
  for (const enough = refreshes() + 4; refreshes() < enough; await sleep(20)) {
    for (const both of await Promise.all(nodes.map((node) => everybody(node.at("one")))))
      assert.deepEqual(both, ["ann-at-one", "bob-at-one"]);
  }
  assert.ok(!provider.grants.includes("refused"));
  await nodes[1].process.stop();
  const restarted = await daemon(homes[1], {
    ...config,
    state: { ...config.state, key: ["n".repeat(32), config.state.key] },
  });
  const page = await signIn(`${origin}/connect/one`, "ann");
  await sees(page, "Disconnected");
  await sleep(1000);
  assert.deepEqual(await everybody(restarted.at("one")), ["nobody", "bob-at-one"]);

  store.cli("config", "set", "rdbcompression", "no");
  store.cli("save");
  const kept = [
    fs.readFileSync(workspace.path("dump.rdb"), "latin1"),
    ...[...nodes, restarted].map((node) => node.process.log),
    await administer(workspace, "audit", "show"),
  ].join();
  assert.ok(provider.issued.every((token) => !kept.includes(token.slice(-20))));
  assert.match(
    await administer(workspace, "connections", "disconnect", "--caller", "jwt:bob"),
    /jwt:bob +one/,
  );
  for (const node of [nodes[0], restarted])
    await until(async () => (await whoIs(node.at("one"), as.bob)) === "nobody");
});

test("a link, a form or a provider's page that is passed on connects nobody", async (t) => {
  const { workspace, provider, team, gate, open, paste, ann } = await withAccounts(t);
  const eve = await grant(workspace, "eve");
  const link = linkIn(await gate.post(call("read"), eve));
  await sees(await paste(link, ann), "This link is not yours");
  await sees(await paste(link, bearer("wrong")), "the bearer token is wrong");

  const post = (headers) =>
    fetch(link, {
      method: "POST",
      headers,
      body: new URLSearchParams({ token: eve.Authorization }),
      redirect: "manual",
    });
  for (const headers of [{}, { Origin: provider.url }]) assert.equal((await post(headers)).status, 403);
  const page = await open((await post({ Origin: team.origin })).headers.get("location"));
  await agreeAs(page, provider, "ann");
  await sees(page, "This sign-in is not yours");
  assert.deepEqual([await whoIs(gate, eve), provider.grants], ["nobody", []]);
  assert.equal(records(workspace, "auth")[0].caller, "ann");
});

for (const [where, path, prefix] of [
  ["its own URL", "/mcp/one", ""],
  ["the merged URL", "/mcp", "one__"],
]) {
  test(`at ${where}, the official client with sessions gets an elicitation, and then the tools`, async (t) => {
    const { workspace, team, connect, ann } = await withAccounts(t);
    const client = new Client(INFO, LINKS);
    const heard = [];
    for (const schema of [ElicitationCompleteNotificationSchema, ToolListChangedNotificationSchema])
      client.setNotificationHandler(
        schema,
        ({ params }) => void heard.push(params?.elicitationId ?? "tools"),
      );
    await client.connect(new V1.http(new URL(path, team.origin), { requestInit: { headers: ann } }));
    workspace.defer(() => client.close());
    const names = async () => (await client.listTools()).tools.map((tool) => tool.name);
    assert.deepEqual(await names(), [`${prefix}callgate_connect`]);
    const [asked] = await words(client, `${prefix}callgate_connect`).catch((error) => error.elicitations);
    await connect(asked.url, ann, "ann-at-one");
    await until(() => heard.includes("tools") && heard.includes(asked.elicitationId));
    assert.match(await words(client, `${prefix}callgate_connect`), /is connected/);
    assert.deepEqual(
      [await names(), await words(client, `${prefix}read`)],
      [[`${prefix}read`, `${prefix}wipe`], "ann-at-one"],
    );
  });

  test(`at ${where}, the call of a 2026-07-28 client goes on once its user has connected`, async (t) => {
    const { workspace, team, server, connect, ann } = await withAccounts(t);
    const client = new v2.Client(INFO, { ...LINKS, versionNegotiation: { mode: { pin: "2026-07-28" } } });
    const browsing = [];
    client.setRequestHandler("elicitation/create", ({ params }) => {
      browsing.push(connect(params.url, ann, "ann-at-one"));
      return { action: "accept" };
    });
    await client.connect(new V2.http(new URL(path, team.origin), { requestInit: { headers: ann } }));
    workspace.defer(() => client.close());
    assert.equal(await words(client, `${prefix}read`), "ann-at-one");
    assert.deepEqual([(await Promise.all(browsing)).length, server.calls.length], [1, 1]);
  });
}

test("a client without elicitation gets the link as a result, and again when its account has lapsed", async (t) => {
  const { workspace, provider, server, gate, connect, ann } = await withAccounts(t);
  const early = await inSession(gate, { headers: ann });
  const first = await early.call("read");
  assert.ok(first.last.result.isError);
  await connect(linkIn(first), ann, "ann");
  const later = await inSession(gate, { headers: ann });
  assert.deepEqual([wordsOf(await early.call("read")), wordsOf(await later.call("read"))], ["ann", "ann"]);

  await provider.revoke("ann");
  server.refused.push("ann");
  for (const session of [later, early]) assert.equal(linkIn(await session.call("read")), linkIn(first));
  assert.deepEqual(
    records(workspace, "admin")
      .filter((each) => each.server)
      .map((each) => [each.action, each.by]),
    [
      ["connect", "ann"],
      ["disconnect", provider.url],
    ],
  );
});

test("an account ends with its grant, at an administrator's or its caller's word, and with the server's URL", async (t) => {
  const admin = { listen: "127.0.0.1:0", token: "t".repeat(32) };
  const { workspace, server, config, team, gate, connect, ann } = await withAccounts(t, { admin });
  const api = new Api(await adminOriginOf(team.process), bearer(admin.token));
  const link = linkIn(await gate.post(call("read"), ann));
  const endings = [
    () => api.ok("DELETE", "/connections?caller=ann&server=one"),
    () => new RawClient(link).open(undefined, ann, { method: "DELETE" }),
  ];
  for (const end of endings) {
    await connect(link, ann, "ann");
    assert.deepEqual([await whoIs(gate, ann), (await api.get("/connections")).length], ["ann", 1]);
    await end();
    await until(async () => (await whoIs(gate, ann)) === "nobody");
  }
  await connect(link, ann, "ann");
  await team.reload({ ...config, servers: { one: { ...config.servers.one, url: `${server.url}/other` } } });
  await until(async () => (await whoIs(gate, ann)) === "nobody");
  await administer(workspace, "grants", "revoke", "ann");
  assert.deepEqual(await api.get("/connections"), []);
});

test("a caller's token is exchanged once, and itself goes no further", async (t) => {
  const workspace = new Workspace(t);
  const company = await people(workspace);
  const server = await personalServer(workspace, company);
  const oauth = { exchange: true, issuer: company.url, ...CLIENT };
  const team = await daemon(workspace, {
    auth: { grants: true, jwt: [{ issuer: company.url }] },
    servers: { one: { url: server.url, oauth } },
  });
  const tokens = await Promise.all(
    ["ann", "bob", "eve"].map((sub) => company.sign({ sub, aud: team.origin })),
  );
  const ask = (token) => whoIs(team.at("one"), bearer(token));
  const twenty = Array.from({ length: 20 }, (_, i) => i % 2);
  assert.deepEqual(
    await Promise.all(twenty.map((i) => ask(tokens[i]))),
    twenty.map((i) => ["ann", "bob"][i]),
  );
  await sleep(1000);
  assert.deepEqual([await ask(tokens[0]), company.grants.length], ["ann", 2]);
  assert.match(await ask(tokens[2]), /has given no token for you/);
  assert.match(await whoIs(team.at("one"), await grant(workspace, "bot")), /only callers who have signed in/);
  const told = JSON.stringify(server.seen.map((x) => x.headers)) + team.process.log;
  assert.ok(
    tokens.every(
      (token) => !told.includes(token.slice(-20)) && !team.process.log.includes(token.slice(0, 30)),
    ),
  );
});

test("reloading the last page redeems no code twice", async (t) => {
  const { provider, gate, connect, ann } = await withAccounts(t);
  const page = await connect(linkIn(await gate.post(call("read"), ann)), ann, "ann");
  await page.reload();
  await sees(page, "Connected");
  assert.deepEqual(provider.grants, ["authorization_code"]);
});

test("a token for one server cannot touch the account at another, and a search says how to connect", async (t) => {
  const { provider, config, team } = await withAccounts(t);
  const groups = { all: { servers: ["one"], search: true } };
  const servers = { ...config.servers, two: config.servers.one };
  await team.reload({ ...config, servers, groups, auth: { jwt: [{ issuer: provider.url }] } });
  const as = async (path) => bearer(await provider.sign({ sub: "ann", aud: team.origin + path }));
  const disconnect = async (path) =>
    (await fetch(`${team.origin}/connect/one`, { method: "DELETE", headers: await as(path) })).status;
  assert.deepEqual([await disconnect("/mcp/two"), await disconnect("/mcp/one")], [403, 200]);
  const client = await inSession(team.at("all"), { headers: await as("") });
  assert.match(wordsOf(await client.call("find_tools", { query: "read" })), /one__callgate_connect/);
});

test("a config that could not keep accounts safe is refused", (t) => {
  const workspace = new Workspace(t);
  const complaint = (oauth, more, url = "https://example.com/mcp") =>
    workspace.run(
      "validate",
      writeConfig(workspace, { auth: { grants: true }, servers: { one: { url, oauth } }, ...more }),
    ).stderr;
  const own = { per_caller: true };
  assert.equal(complaint(own), "");
  assert.match(complaint(own, { auth: { token: "shared" } }), /cannot be told apart/);
  assert.match(complaint(own, { state: { dsn: "redis://127.0.0.1:1" } }), /give it as state.key/);
  assert.match(complaint(own, { state: { key: "short" } }), /under 32 characters/);
  assert.match(complaint(own, { public_url: "http://mcp.example.com" }), /https URL/);
  assert.match(complaint(own, {}, "http://example.com/mcp"), /unencrypted/);
  assert.match(complaint({ exchange: { audience: "a" } }), /give oauth.issuer/);
});
