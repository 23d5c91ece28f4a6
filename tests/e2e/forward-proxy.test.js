// The way out: through tinyproxy, and with a client certificate.
import assert from "node:assert/strict";
import fs from "node:fs";
import net from "node:net";
import test from "node:test";
import tls from "node:tls";
import { once } from "node:events";
import { ALLOW_ALL, freePort, Process, until, Workspace } from "./support/callgate.js";
import { certify } from "./support/certificates.js";
import { call, result, text } from "./support/client.js";
import { collector } from "./support/collector.js";
import { people } from "./support/people.js";
import { event, onCall, recorder } from "./support/recorder.js";
import { wordsOf } from "./support/revisions.js";
import { bearer, daemon } from "./support/team.js";

/** This address leads to loopback too, but is not exempt from a proxy. */
const outside = (url) => url.replace("127.0.0.1", "0.0.0.0");

async function tinyproxy(workspace, ...settings) {
  const port = await freePort();
  const file = workspace.write(
    `${port}.conf`,
    [`Port ${port}`, "Listen 127.0.0.1", "LogLevel Info", ...settings, ""].join("\n"),
  );
  const process = new Process("sh", ["-c", 'exec tinyproxy -d -c "$0" >&2', file]);
  workspace.defer(() => process.stop("SIGKILL"));
  await process.logs(/Accepting connections/);
  const carried = (line) => until(() => process.log.includes(line));
  return { port, url: `http://127.0.0.1:${port}`, process, carried };
}

async function withServers(t, { answer, asks } = {}) {
  const workspace = new Workspace(t);
  const { key, certificate } = certify(workspace, "IP:127.0.0.1,IP:0.0.0.0");
  const identity = { key: fs.readFileSync(key), cert: fs.readFileSync(certificate) };
  const plain = await recorder(workspace, answer);
  const secure = await recorder(workspace, answer, {
    tls: { ...identity, ...(asks && { requestCert: true, ca: identity.cert }) },
  });
  workspace.env.CALLGATE_CA_FILE = certificate;
  return {
    workspace,
    identity,
    plain,
    secure: Object.assign(secure, { url: secure.url.replace("http", "https") }),
  };
}

const tryOnce = async (workspace, url, ...flags) => {
  const reply = await (await workspace.proxy(ALLOW_ALL, url, ...flags)).post(call("read"));
  return reply.last.error?.message ?? wordsOf(reply);
};

test("a proxy with a password carries plain and TLS calls, whose streams flow", async (t) => {
  const { workspace, plain, secure } = await withServers(t, {
    answer: onCall((x) => x.stream(event(result(text("done")))).end()),
  });
  const proxy = await tinyproxy(workspace, "BasicAuth ann hush");
  const flag = proxy.url.replace("//", `//ann:\${file:${workspace.write("password", "hush\n")}}@`);
  for (const server of [plain, secure]) {
    const gate = await workspace.proxy(ALLOW_ALL, server.url, "--proxy", flag);
    for (let n = 0; n < 3; n++) assert.equal(wordsOf(await gate.post(call("read"))), "done");
    assert.ok(server.seen.every((x) => !x.headers["proxy-authorization"] && x.path === "/mcp"));
  }
  await proxy.carried(`POST ${plain.url} `);
  await proxy.carried(`CONNECT 127.0.0.1:${secure.port} `);

  for (const { url } of [plain, secure]) {
    assert.match(
      await tryOnce(workspace, url, "--proxy", proxy.url),
      /the proxy at .* HTTP 407 \(add USER:PASSWORD@.*nothing was sent/,
    );
    const wrong = await tryOnce(workspace, url, "--proxy", proxy.url.replace("//", "//ann:wrong@"));
    assert.match(wrong, /the proxy at [\d.:]+ refused with HTTP 40[17] \(check the user and password/);
  }
});

test("a refusal and an outage are reported as the proxy's", async (t) => {
  const { workspace, plain, secure } = await withServers(t);
  const strict = await tinyproxy(workspace, "Deny 127.0.0.1");
  for (const { url, seen } of [plain, secure]) {
    assert.match(
      await tryOnce(workspace, url, "--proxy", strict.url),
      /the proxy at [\d.:]+ refused with HTTP 403/,
    );
    assert.match(
      await tryOnce(workspace, url, "--proxy", `127.0.0.1:${await freePort()}`),
      /the proxy at [\d.:]+ Connection refused/,
    );
    assert.equal(seen.length, 0);
  }
  const socks = workspace.run(
    ...workspace.commandLine(ALLOW_ALL, plain.url, "--proxy", "socks5://ann:hush@gate"),
  );
  assert.match(socks.stderr, /--proxy is not of the form http/);
  assert.doesNotMatch(socks.stderr, /hush/);
});

test("a proxy may itself be reached by TLS", async (t) => {
  const { workspace, identity, plain, secure } = await withServers(t);
  const proxy = await tinyproxy(workspace);
  const front = tls.createServer(identity, (outer) => {
    const inner = net.connect(proxy.port, "127.0.0.1");
    for (const side of [outer, inner]) side.on("error", () => {});
    outer.pipe(inner).pipe(outer);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  workspace.defer(() => front.close());
  for (const { url } of [plain, secure])
    assert.equal(
      await tryOnce(workspace, url, "--proxy", `https://127.0.0.1:${front.address().port}`),
      "done",
    );
});

test("the variables apply in either case, but not to loopback or to what is exempt", async (t) => {
  const { workspace, plain, secure } = await withServers(t);
  const [dead, usual] = [`127.0.0.1:${await freePort()}`, workspace.env];
  for (const [env, url, isDirect, ...flags] of [
    [{ HTTP_PROXY: dead }, outside(plain.url), false],
    [{ https_proxy: dead, HTTPS_PROXY: "socks5://unused" }, outside(secure.url), false],
    [{ HTTPS_PROXY: dead }, outside(plain.url), true],
    [{ http_proxy: dead }, plain.url, true],
    [{ http_proxy: dead, NO_PROXY: "example.com, 0.0.0.0/8" }, outside(plain.url), true],
    [{ http_proxy: dead }, outside(plain.url), true, "--proxy", "none"],
  ]) {
    workspace.env = { ...usual, ...env };
    assert.match(
      await tryOnce(workspace, url, ...flags),
      isDirect ? /^done$/ : /the proxy at/,
      JSON.stringify(env),
    );
  }
});

test("scan, pin, login, keys, webhooks and traces take the proxy too", async (t) => {
  const { workspace, plain, secure } = await withServers(t);
  const [proxy, sink, company] = [
    await tinyproxy(workspace),
    await collector(workspace),
    await people(workspace),
  ];
  Object.assign(workspace.env, {
    HTTP_PROXY: proxy.url,
    HTTPS_PROXY: proxy.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: outside(sink.origin),
  });
  const policy = workspace.write("p.yaml", "tools: {read: {action: require_approval}}");
  for (const words of [["scan"], ["pin", "-o", "pins.json"]]) {
    const url = `${outside(plain.url)}/${words[0]}`;
    await workspace.runAside(...words, "--upstream", url);
    await proxy.carried(`POST ${url} `);
  }
  await workspace.runAside("login", "--upstream", `${plain.url}/login`, "--proxy", proxy.url, "--no-browser");
  await proxy.carried(`${plain.url}/login `);

  const team = await daemon(workspace, {
    auth: { token: "shared", jwt: [{ issuer: company.url, jwks_url: outside(secure.url) }] },
    approvals: { hold: "0s", webhook: { url: `${outside(plain.url)}/hook` } },
    servers: { one: { url: `${plain.url}/own`, proxy: proxy.url }, two: { url: plain.url, policy } },
  });
  for (const name of ["one", "two"]) await team.at(name).post(call("read"), bearer("shared"));
  await team.at("one").post(call("read"), bearer(await company.sign({ sub: "ann", aud: team.origin })));
  for (const line of ["/mcp/own ", "/mcp/hook ", "/v1/traces ", `CONNECT 0.0.0.0:${secure.port} `])
    await proxy.carried(line);
  await until(() => sink.spans.length === 2);
});

test("a server that wants a client certificate is offered one", async (t) => {
  const { workspace, secure } = await withServers(t, { asks: true });
  assert.match(await tryOnce(workspace, secure.url), /wants a client certificate.*nothing was sent/);
  assert.equal(
    await tryOnce(workspace, secure.url, "--client-certificate", "cert.pem", "--client-key", "key.pem"),
    "done",
  );
  const team = await daemon(workspace, {
    servers: { one: { url: secure.url, client_certificate: "cert.pem", client_key: "key.pem" } },
  });
  assert.equal(wordsOf(await team.at("one").post(call("read"))), "done");
});

test("an issuing authority is enough to trust", async (t) => {
  const workspace = new Workspace(t);
  const root = certify(workspace, "DNS:root", { file: "root" });
  const issuing = certify(workspace, "DNS:issuing", { file: "issuing", by: root });
  const leaf = certify(workspace, "IP:127.0.0.1", { by: issuing });
  const server = await recorder(workspace, undefined, {
    tls: { key: fs.readFileSync(leaf.key), cert: fs.readFileSync(leaf.certificate) },
  });
  assert.equal(
    await tryOnce(workspace, server.url.replace("http", "https"), "--ca-file", issuing.certificate),
    "done",
  );
});
