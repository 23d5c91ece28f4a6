// A `callgate serve` with a clock of its own, which can be killed and started again.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import { AUDIT } from "../support/audit.js";
import { adminOriginOf, BINARY, Process } from "../support/callgate.js";
import { descendantsOf } from "../support/processes.js";

const DAY_MS = 24 * 3600 * 1000;

function libfaketime() {
  const places = ["/usr/lib", ...fs.readdirSync("/usr/lib").map((name) => `/usr/lib/${name}`)];
  // The other build races with itself under several threads.
  const found = places.map((place) => `${place}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
  assert.ok(found, "libfaketime is missing; install the package faketime");
  return found;
}

/** No reader sees half of it. */
export function replaceFile(path, content) {
  fs.writeFileSync(`${path}.new`, content);
  fs.renameSync(`${path}.new`, path);
}

export class Daemon {
  /** Each process that it has been. One that the harness ends has `endedBy`, the signal. */
  lives = [];

  constructor(workspace, name) {
    Object.assign(this, { workspace, name, clockFile: workspace.path(`${name}.clock`) });
    this.setClock(0);
  }

  get life() {
    return this.lives.at(-1);
  }

  get pid() {
    return this.life.child.pid;
  }

  get isUp() {
    return Boolean(this.life.origin && this.life.running && !this.life.endedBy);
  }

  async start() {
    const env = {
      ...this.workspace.env,
      LD_PRELOAD: libfaketime(),
      FAKETIME_TIMESTAMP_FILE: this.clockFile,
      FAKETIME_NO_CACHE: "1",
      FAKETIME_DONT_FAKE_MONOTONIC: "1",
      NO_FAKE_STAT: "1",
      ASAN_OPTIONS: "verify_asan_link_order=0",
    };
    const life = new Process(BINARY, ["serve", "callgate.yaml"], { env, cwd: this.workspace.folder });
    life.agent = new http.Agent({ keepAlive: true });
    this.lives.push(life);
    this.workspace.defer(() => life.running && this.stop("SIGKILL"));
    life.adminOrigin = await adminOriginOf(life);
    [, life.origin] = await life.logs(/listening on (\S+)\/mcp/);
  }

  async stop(signal) {
    if (this.life.running) this.life.endedBy = signal;
    await this.life.stop(signal);
    // Only a clean exit makes libfaketime remove these.
    for (const name of ["faketime_shm", "sem.faketime_sem"])
      fs.rmSync(`/dev/shm/${name}_${this.pid}`, { force: true });
  }

  /** Returns a test of what it logs from now on. */
  watchLog(pattern) {
    const { life } = this;
    const from = life.log.length;
    return () => pattern.test(life.log.slice(from));
  }

  children() {
    return this.life.running ? descendantsOf(this.pid) : [];
  }

  /** Returns how to undo it. Only the soft limit changes, which any user may raise again. */
  lowerLimit(resource, value) {
    const prlimit = (...words) => execFileSync("prlimit", [`--pid=${this.pid}`, ...words]).toString();
    const before = prlimit(`--${resource}`, "--output=SOFT", "--noheadings").trim();
    prlimit(`--${resource}=${value}:`);
    return () => prlimit(`--${resource}=${before}:`);
  }

  setClock(daysOff) {
    this.daysOff = daysOff;
    replaceFile(this.clockFile, `${daysOff < 0 ? "" : "+"}${daysOff}d\n`);
  }

  /** Whether its latest audit file is named after the day that its clock was set to. */
  followsClock() {
    const chain = this.life.log.match(/audit head ([^:]+):/)?.[1];
    const files = fs.readdirSync(this.workspace.path(AUDIT)).map((name) => name.split("."));
    const [day] = files.filter((file) => file[1] === chain).sort((a, b) => b[2] - a[2])[0] ?? [];
    return new Date(Date.now() + this.daysOff * DAY_MS).toISOString().startsWith(day);
  }
}
