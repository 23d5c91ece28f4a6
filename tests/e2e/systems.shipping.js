// The released binary in other systems' roots and in an empty one. scripts/test-shipping runs this, as root.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { ALLOW_ALL, BINARY, clientOf, Process, Workspace } from "./support/callgate.js";
import { certify } from "./support/certificates.js";
import { call, text } from "./support/client.js";
import { recorder } from "./support/recorder.js";

/** resolv.conf cannot name a port, so the name server takes a loopback address of its own. */
const NAME_SERVER = "127.0.53.53";

function put(root, file, content) {
  fs.mkdirSync(path.dirname(root + file), { recursive: true });
  fs.rmSync(root + file, { force: true });
  fs.writeFileSync(root + file, content);
}

/** Answers each question for an IPv4 address with 127.0.0.1. */
async function nameServer(workspace) {
  const socket = dgram.createSocket("udp4", (query, from) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const answer = Buffer.from(
      question.readUInt16BE(question.length - 4) === 1 ? "c00c000100010000003c00047f000001" : "",
      "hex",
    );
    const head = Buffer.from(`81800001000${answer.length > 0 ? 1 : 0}00000000`, "hex");
    socket.send(Buffer.concat([query.subarray(0, 2), head, question, answer]), from.port, from.address);
  });
  await once(socket.bind(53, NAME_SERVER), "listening");
  workspace.defer(() => socket.close());
}

function trustAsDebian(root, certificate) {
  put(root, "/usr/local/share/ca-certificates/test.crt", certificate);
  execFileSync("chroot", [root, "/usr/sbin/update-ca-certificates"], { stdio: "ignore" });
}
const trustAt = (file) => (root, certificate) => put(root, file, certificate);

for (const [system, folder, trust] of [
  ["Debian 12", "bookworm", trustAsDebian],
  ["Debian 13", "trixie", trustAsDebian],
  [
    "an empty root with Alpine's path for certificates",
    "empty-1",
    trustAt("/etc/ssl/certs/ca-certificates.crt"),
  ],
  ["an empty root with Fedora's", "empty-2", trustAt("/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem")],
  ["an empty root with openSUSE's", "empty-3", trustAt("/etc/ssl/ca-bundle.pem")],
]) {
  test(`in ${system}, it resolves names and trusts the system's certificates, and no others`, async (t) => {
    const workspace = new Workspace(t);
    const root = `${process.env.ROOTS}/${folder}`;
    const { key, certificate } = certify(workspace, "DNS:listed.test,DNS:asked.test");
    const server = await recorder(workspace, undefined, {
      tls: { key: fs.readFileSync(key), cert: fs.readFileSync(certificate) },
    });
    await nameServer(workspace);
    put(root, "/policy.yaml", ALLOW_ALL);
    fs.copyFileSync(BINARY, `${root}/callgate`);
    const inside = (...words) => [root, "/callgate", ...words, "--state-dir", "/state"];
    async function reach(host) {
      const words = inside(
        "-c",
        "/policy.yaml",
        "--listen",
        "127.0.0.1:0",
        "--upstream",
        `https://${host}:${server.port}/mcp`,
      );
      const proxy = new Process("chroot", words, { env: { PATH: process.env.PATH } });
      workspace.defer(() => proxy.stop());
      const { last } = await (await clientOf(proxy)).post(call("read"));
      assert.equal(await proxy.stop(), 0, proxy.log);
      return last.result ?? proxy.log;
    }

    assert.match(await reach("127.0.0.1"), /certificate/);
    put(root, "/etc/hosts", "127.0.0.1 listed.test\n");
    put(root, "/etc/resolv.conf", `nameserver ${NAME_SERVER}\n`);
    assert.match(await reach("listed.test"), /certificate/);
    trust(root, fs.readFileSync(certificate));
    assert.deepEqual([await reach("listed.test"), await reach("asked.test")], [text("done"), text("done")]);

    // A user whom /etc/passwd lacks is what would make glibc load the system's modules.
    execFileSync("chown", ["-R", "54321", `${root}/state`]);
    const asStranger = (...words) =>
      execFileSync("chroot", ["--userspec=54321:54321", ...inside(...words)], { encoding: "utf8" });
    asStranger("pause", "--all");
    assert.match(asStranger("status"), /PAUSED: all, by uid 54321/);
  });
}
