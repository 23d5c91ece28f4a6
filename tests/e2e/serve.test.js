// `callgate serve`: its config, its reloads and its listener.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import test from "node:test";
import { records } from "./support/audit.js";
import { freePort, READ_ONLY, until, Workspace } from "./support/callgate.js";
import { childrenOf, exists } from "./support/processes.js";
import { certify } from "./support/certificates.js";
import { call, readReply, request, result, text } from "./support/client.js";
import { load } from "./support/limits.js";
import { EVERYTHING } from "./support/official.js";
import { onCall, recorder } from "./support/recorder.js";
import { bearer, daemon, writeConfig } from "./support/team.js";

test("each server has its own path, policy, credentials and sessions", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write("strict.yaml", READ_ONLY);
  workspace.write("token", "from-a-file\n");
  workspace.env.SECRET = "from-the-environment";
  const team = await daemon(workspace, {
    servers: {
      one: { url: server.url, policy: "strict.yaml", headers: { Authorization: "Bearer ${SECRET}" } },
      two: { url: server.url, headers: { "X-Key": "${file:token}" } },
      local: { command: [...EVERYTHING, "stdio"], env: { OWN: "${file:token}" } },
    },
  });
  await team.at("one").post(call("wipe"));
  await team.at("one").post(call("read"));
  await team.at("two").post(call("wipe"));
  assert.deepEqual(
    server.calls.map((x) => [x.headers.authorization, x.headers["x-key"]]),
    [
      ["Bearer from-the-environment", undefined],
      [undefined, "from-a-file"],
    ],
  );
  assert.equal((await team.at("two").post(call("read"), await team.at("one").initialize())).status, 404);
  for (const path of ["/sse", "/mcp/three", "/mcp/one/more", "/metrics"])
    assert.equal((await team.at("one").post(call("read"), {}, { path })).status, 404, path);

  const seen = await team.at("local").post(call("get-env"), await team.at("local").initialize());
  const environment = JSON.parse(seen.last.result.content[0].text);
  assert.deepEqual([environment.OWN, environment.SECRET], ["from-a-file", undefined]);
});

test("a server that hangs or is down costs the others nothing", async (t) => {
  const workspace = new Workspace(t);
  const [hung, sound] = [await recorder(workspace, () => {}), await recorder(workspace)];
  const down = `http://127.0.0.1:${await freePort()}/mcp`;
  const team = await daemon(workspace, {
    servers: { hung: { url: hung.url, max_requests: 3 }, down: { url: down }, sound: { url: sound.url } },
  });
  for (let id = 0; id < 3; id++)
    team
      .at("hung")
      .post(call("read", {}, id))
      .catch(() => {});
  await until(() => hung.calls.length === 3);
  assert.equal((await team.at("hung").post(call("read"))).status, 503);
  assert.equal((await team.at("down").post(call("read"))).status, 502);
  assert.deepEqual((await team.at("sound").post(call("read"))).last.result, text("done"));
});

test("a config's mistakes are all reported, each at its place and with no secret", (t) => {
  const workspace = new Workspace(t);
  workspace.env.SECRET = "hunter2";
  workspace.write("bad.yaml", "default: maybe\n");
  const lines = [
    ["listen: ${SECRET}", /listen cannot be "\$\{SECRET\}"/],
    ["tls:", /needs a `certificate` and a `key`/],
    ["auth: {grant: true}", /did you mean "grants"/],
    ["trusted_proxies: [balancer]", /an address or a range/],
    ["state: {dsn: '${UNSET}'}", /UNSET/],
    ["servers:"],
    ["  a: {url: 'http://127.0.0.1/'}", /has no policy/],
    ["  b: {command: npx server, policy: bad.yaml}", /write it as a list/],
    ["  c/d: {url: 'http://127.0.0.1/', policy: bad.yaml}", /does not fit in a URL/],
    ["  e: {url: 'http://${caller.name}/', policy: bad.yaml}", /cannot choose where its calls go/],
    ["  f: {url: 'http://127.0.0.1/', roles: [], policy: gone.yaml}", /roles is empty/],
    ["  g: {url: 'http://127.0.0.1/', headers: {Content-Length: 1}, policy: bad.yaml}", /callgate manages/],
  ];
  workspace.write("callgate.yaml", lines.map(([line]) => line).join("\n"));
  for (const command of ["validate --need-secrets", "serve"]) {
    const { status, stderr } = workspace.run(...command.split(" "), "callgate.yaml");
    assert.equal(status, 1);
    lines.forEach(([, expected], index) => {
      if (expected)
        assert.match(stderr, new RegExp(`^callgate.yaml:${index + 1}:\\d+: .*${expected.source}`, "m"));
    });
    assert.equal(stderr.match(/^bad.yaml:1:/gm).length, 1);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

test("a config that would let everybody in by accident is refused", (t) => {
  const workspace = new Workspace(t);
  const servers = { one: { url: "http://127.0.0.1/mcp" } };
  const jwt = { issuer: "https://id.example.com" };
  for (const [config, expected] of [
    [{ listen: "0.0.0.0:0" }, /anyone on the network/],
    [{ auth: null }, /turns nothing on/],
    [{ auth: { token: "" } }, /auth.token is empty/],
    [{ auth: { jwt: [{ issuer: "http://id.example.com" }] } }, /an https URL/],
    [{ auth: { jwt: [{ ...jwt, algorithms: ["none", "HS256"] }] } }, /cannot be "none"[^]*cannot be "HS256"/],
    [{ auth: { jwt: [jwt, { issuer: "https://other.example.com" }] } }, /give each a `prefix`/],
    [{ auth: { token: "t" }, admin: { listen: "127.0.0.1:0", token: "t" } }, /use two tokens/],
  ]) {
    const { status, stderr } = workspace.run("validate", writeConfig(workspace, { ...config, servers }));
    assert.equal(status, 1);
    assert.match(stderr, expected);
  }
});

test("a reload is all or nothing, and leaves connections and untouched servers be", async (t) => {
  const workspace = new Workspace(t);
  const [old, next, busy] = [
    await recorder(
      workspace,
      onCall(() => {}),
    ),
    await recorder(workspace),
    await recorder(workspace),
  ];
  const steady = { busy: { url: busy.url }, local: { command: [...EVERYTHING, "stdio"] } };
  const team = await daemon(workspace, {
    servers: { ...steady, moved: { url: old.url }, gone: steady.local },
  });
  const session = await team.at("local").initialize();
  const [kept] = childrenOf(team.process.child.pid);
  await team.at("gone").initialize();
  const doomed = childrenOf(team.process.child.pid).find((pid) => pid !== kept);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  workspace.defer(() => agent.destroy());
  const portOf = async () => {
    const response = await team.at("busy").open(call("read"), {}, { agent });
    const port = response.socket.localPort;
    await readReply(response);
    return port;
  };
  const port = await portOf();
  const inFlight = team.at("moved").post(call("read"));
  await until(() => old.calls.length === 1);
  const calls = load(team.at("busy"), "read", 3);

  const servers = { ...steady, moved: { url: next.url }, added: { url: next.url } };
  assert.match(
    await team.reload({ servers: { ...servers, broken: { url: "nowhere" } } }),
    /old one stays in force/,
  );
  assert.match(await team.reload({ servers, threads: 3 }), /`threads` has changed, which takes a restart/);
  assert.equal((await team.at("added").post(call("read"))).status, 404);
  assert.match(await team.reload({ servers }), /reloaded the config/);

  for (const name of ["moved", "added"]) await team.at(name).post(call("read"));
  assert.equal(next.calls.length, 2);
  old.calls[0].send(result(text("late")));
  assert.deepEqual((await inFlight).last.result, text("late"));
  assert.equal((await team.at("gone").post(request("ping"))).status, 404);
  await until(() => !exists(doomed));
  assert.deepEqual((await team.at("local").post(request("ping"), session)).last.result, {});
  assert.deepEqual(childrenOf(team.process.child.pid), [kept]);
  assert.equal(await portOf(), port);
  await calls.stop();
  assert.deepEqual([...new Set(calls.outcomes)], ["allowed"]);
  assert.deepEqual(
    records(workspace, "reload").map((record) => record.outcome),
    ["refused", "refused", "loaded"],
  );
});

test("changed policies and secrets are taken up", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  workspace.write("token", "first");
  const team = await daemon(workspace, {
    servers: { one: { url: server.url, headers: { "X-Key": "${file:token}" } } },
  });
  const session = await team.at("one").initialize();
  await team.reload(() => workspace.write("token", "second"));
  await team.at("one").post(call("read"), session);
  assert.equal(server.calls[0].headers["x-key"], "second");
  await team.reload(() => workspace.write("open.yaml", "default: deny\n"));
  assert.ok((await team.at("one").post(call("read"), session)).decision);
});

test("the listeners speak TLS, and take up a renewed certificate", async (t) => {
  const workspace = new Workspace(t);
  const server = await recorder(workspace);
  const tls = certify(workspace, "IP:127.0.0.1");
  const team = await daemon(workspace, {
    tls,
    admin: { listen: "127.0.0.1:0", token: "a", tls },
    servers: { one: { url: server.url } },
  });
  const [, metrics] = await team.process.logs(/metrics are at (\S+)/);
  const ask = async (ca, url = `${team.origin}/mcp/one`, method = "POST") => {
    const headers = { "Content-Type": "application/json", ...bearer("a") };
    const sent = https.request(url, { method, ca, headers, agent: false });
    return readReply(
      (
        await once(
          sent.end(method === "POST" ? JSON.stringify(call("read", { big: "x".repeat(300_000) })) : ""),
          "response",
        )
      )[0],
    );
  };
  const first = fs.readFileSync(tls.certificate);
  assert.deepEqual((await ask(first)).last.result, text("done"));
  assert.match(await team.reload(() => workspace.write("key.pem", "not a key")), /old one stays in force/);
  assert.equal((await ask(first)).status, 200);
  certify(workspace, "IP:127.0.0.1");
  // A reload that comes between the new key and its certificate is refused.
  await team.process.logs(/reloaded the config/);
  await assert.rejects(ask(first), /self.signed/);
  assert.equal((await ask(fs.readFileSync(tls.certificate))).status, 200);
  assert.equal((await ask(fs.readFileSync(tls.certificate), metrics, "GET")).status, 200);
});

test("X-Forwarded-For counts only from trusted proxies", async (t) => {
  const workspace = new Workspace(t);
  const servers = { one: { url: (await recorder(workspace)).url } };
  const team = await daemon(workspace, { servers });
  const headers = { "X-Forwarded-For": "192.0.2.66, 192.0.2.1, 10.1.1.1" };
  await team.at("one").post(call("read"), headers);
  await team.reload({ servers, allow_anonymous: true, trusted_proxies: ["127.0.0.1", "10.0.0.0/8"] });
  await team.at("one").post(call("read"), headers);
  assert.deepEqual(
    records(workspace, "decision").map((record) => record.address),
    ["127.0.0.1", "192.0.2.1"],
  );
});
