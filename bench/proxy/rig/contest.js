// Loads proxies in turns. A machine's speed can halve within seconds, and short turns spread that evenly.
import assert from "node:assert/strict";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { until } from "../../../tests/e2e/support/callgate.js";
import { expectAnswer } from "./client.js";
import { CALL, HEADERS, RESULT } from "./messages.js";
import { repeat } from "./repeat.js";
import { cpuSeconds } from "./usage.js";

export const TURN_MS = 40;
const DRAIN_MS = 100;
const SCRIPT = fileURLToPath(new URL("post.lua", import.meta.url));

/** A wrk that is stopped between its turns. */
class Load {
  #target;
  #wrk;
  #report;
  #runningSeconds = 0;

  constructor(rig, target, { bodyFile, connections, cores }) {
    const headers = Object.entries({ ...HEADERS, ...target.headers }).flat();
    const flags = ["--threads", 1, "--connections", connections, "--duration", "10m", "--timeout", "1m"];
    const tokens = target.tokens
      ? rig.write(`${path.basename(bodyFile)}.tokens`, target.tokens.join("\n"))
      : "-";
    const command = ["wrk", ...flags, "--script", SCRIPT, target.url, bodyFile, tokens, ...headers];
    this.#target = target;
    this.#wrk = rig.spawn(command, { cores, stdout: "pipe" });
    this.#report = text(this.#wrk.child.stdout);
  }

  async #runDuring(wait) {
    const began = performance.now();
    this.#wrk.child.kill("SIGCONT");
    await wait();
    this.#wrk.child.kill("SIGSTOP");
    this.#runningSeconds += (performance.now() - began) / 1000;
  }

  warmUp(calls) {
    return this.#runDuring(() => until(async () => (await this.#target.server.served()) >= calls));
  }

  takeTurn() {
    return this.#runDuring(() => sleep(TURN_MS));
  }

  async totals() {
    const { pid, server } = this.#target;
    return { calls: await server.served(), cpu: cpuSeconds(pid), seconds: this.#runningSeconds };
  }

  async finish() {
    // wrk goes on waiting unless it is the main thread that takes the signal, so it may need several.
    const interrupting = setInterval(() => this.#wrk.child.kill("SIGINT"), 10);
    await this.#runDuring(() => this.#wrk.exited);
    clearInterval(interrupting);
    const report = await this.#report;
    const answered = Number(report.match(/answered (\d+) failed 0/)?.[1]);
    // To wrk, a refusal is a success.
    const relayed = answered <= (await this.#target.server.served());
    assert.ok(relayed, `Calls to ${this.#target.url} failed or were refused:\n${report}${this.#wrk.log}`);
  }
}

async function drainedTotals(loads) {
  await sleep(DRAIN_MS);
  return Promise.all(loads.map((load) => load.totals()));
}

async function playRound(loads, turns) {
  const before = await drainedTotals(loads);
  for (let turn = 0; turn < turns; turn++) for (const load of loads) await load.takeTurn();
  return (await drainedTotals(loads)).map((after, place) => {
    const gained = (key) => after[key] - before[place][key];
    return {
      cpuPerCall: gained("cpu") / gained("calls"),
      callsPerSecond: gained("calls") / gained("seconds"),
    };
  });
}

/**
 * Returns each round's scores, in the order of the targets. Each target needs a fixed server of its own, which
 * counts its calls, and may name its own `body`, the answer that is `expected`, and `tokens` to send in turn.
 */
export async function contest(rig, { rounds, turns }, targets, { body = CALL, connections, cores }) {
  const loads = [];
  for (const target of targets) {
    const bodyFile = rig.write(`request-${loads.length}.json`, target.body ?? body);
    await expectAnswer(target, target.body ?? body, target.expected ?? RESULT);
    const load = new Load(rig, target, { bodyFile, connections, cores });
    await load.warmUp(10 * connections);
    loads.push(load);
  }
  const scores = await repeat(rounds, () => playRound(loads, turns));
  for (const load of loads) await load.finish();
  return scores;
}
