// Runs the real binary in a scratch folder, and ends it with the test.
import assert from "node:assert/strict";
import { execFile, spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { LineClient, RawClient } from "./client.js";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const BINARY = path.resolve(process.env.CALLGATE ?? path.join(ROOT, "build/callgate"));
export const READ_ONLY = "default: deny\nhide: [wipe]\ntools: {read: {}}\n";
export const ALLOW_ALL = "default: allow\n";

export async function until(condition, seconds = 15) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `still not true: ${condition}`);
    await sleep(20);
  }
}

export const clientOf = async (proxy) => new RawClient((await proxy.logs(/listening on (\S+)/))[1]);
export const adminOriginOf = async (proxy) => (await proxy.logs(/metrics are at (\S+)\/metrics/))[1];
export const metricsOf = async (proxy, headers) =>
  (await fetch(`${await adminOriginOf(proxy)}/metrics`, { headers })).text();

/** False if its port is taken. */
const comesToListen = (socket) =>
  once(socket, "listening").then(
    () => true,
    (error) => (error.code === "EADDRINUSE" ? false : Promise.reject(error)),
  );

/**
 * It lies below the ports that the kernel hands out. The UDP port of the same number is held until this process
 * ends, which keeps other test files off it.
 */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_768);
    const claim = dgram.createSocket("udp4").unref();
    if (!(await comesToListen(claim.bind(port, "127.0.0.1")))) continue;
    const probe = net.createServer();
    if (!(await comesToListen(probe.listen(port, "127.0.0.1")))) continue;
    await once(probe.close(), "close");
    return port;
  }
}

/** A child process whose standard error is collected in `log`. */
export class Process {
  constructor(command, args, options) {
    this.child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"], ...options });
    this.log = "";
    this.child.stderr.on("data", (data) => (this.log += data));
    this.exited = once(this.child, "close").then(([status, signal]) => status ?? signal);
  }

  get running() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.exited;
  }

  async logs(pattern) {
    await until(() => pattern.test(this.log) || !this.running);
    if (!this.running) await this.exited;
    assert.match(this.log, pattern);
    return this.log.match(pattern);
  }
}

export class Workspace {
  #cleanups = [];
  /** The words that spawn() puts before callgate. */
  launcher = [];
  /** Added to the environment of its Redis. */
  redisEnv = {};

  constructor(t) {
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "callgate-"));
    this.env = { PATH: process.env.PATH, HOME: this.folder };
    // Node 18 has no time limit for tests, and a hung one should at least be named.
    const watchdog = setTimeout(() => {
      console.error(`hung: ${t.name}`);
      Promise.allSettled(this.#cleanups.map((cleanup) => cleanup()));
      process.exit(1);
    }, 120_000);
    t.after(async () => {
      const failures = [];
      for (const cleanup of this.#cleanups.reverse())
        await Promise.resolve(cleanup()).catch((e) => failures.push(e));
      clearTimeout(watchdog);
      fs.rmSync(this.folder, { recursive: true, force: true });
      if (failures.length > 0) throw failures[0];
    });
  }

  /** Cleanups run last in, first out. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, content) {
    // A running callgate may be watching it, and should see no change where there is none.
    const same =
      fs.existsSync(this.path(name)) && fs.readFileSync(this.path(name)).equals(Buffer.from(content));
    if (!same) fs.writeFileSync(this.path(name), content);
    return this.path(name);
  }

  /** It is moved first, since callgate may make new files in it while it is being emptied. */
  remove(folder) {
    fs.renameSync(this.path(folder), this.path("removed"));
    fs.rmSync(this.path("removed"), { recursive: true });
  }

  run(...args) {
    return spawnSync(BINARY, args, { env: this.env, cwd: this.folder, encoding: "utf8", timeout: 30_000 });
  }

  /** Like run(), for a command that talks to a server in this process. */
  runAside(...args) {
    return new Promise((resolve) => {
      execFile(BINARY, args, { env: this.env, cwd: this.folder, timeout: 30_000 }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  /** Fails the test if callgate does not end cleanly, which is how sanitizer reports surface. */
  spawn(args, options = {}) {
    const [program, ...first] = [...this.launcher, BINARY];
    const proxy = new Process(program, [...first, ...args], { env: this.env, cwd: this.folder, ...options });
    this.defer(async () => {
      const status = await proxy.stop();
      assert.ok(
        [proxy.expectedStatus ?? 0, "SIGKILL"].includes(status),
        `callgate ended with ${status}:\n${proxy.log}`,
      );
      assert.doesNotMatch(proxy.log, /Sanitizer|runtime error/);
    });
    return proxy;
  }

  /** callgate on stdio, in front of a URL or of a command given as an array. */
  piped(policy, target, ...flags) {
    return new LineClient(this.spawn(this.commandLine(policy, target, ...flags), { stdio: "pipe" }));
  }

  commandLine(policy, target, ...flags) {
    const where = Array.isArray(target) ? ["--", ...target] : ["--upstream", target];
    return ["-c", this.write("policy.yaml", policy), ...flags, ...where];
  }

  /** callgate listening in front of a URL, or of a command given as an array. */
  async proxy(policy, target, ...flags) {
    const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    const drain = flags.includes("--drain-timeout") ? [] : ["--drain-timeout", "100ms"];
    const process = this.spawn(this.commandLine(policy, target, ...listen, ...drain, ...flags));
    return Object.assign(await clientOf(process), { process });
  }
}
