// One run on a fresh stage: each fault alone, and then several at once until the time is up.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/callgate.js";
import { PATIENCE_SECONDS } from "./exchange.js";
import { FAULTS } from "./faults.js";
import { Load, outcomeOf } from "./load.js";
import { Operator } from "./operator.js";
import { outcomesMissingFrom } from "./promises.js";
import { Random } from "./random.js";
import { Stage } from "./stage.js";

const MOST_AT_ONCE = 4;
const MOST_HOLD_MS = 150;
const MOST_OVERLAP_MS = 1500;
const SLOW_SERVICE_MS = 4000;

const comesTrue = (condition) =>
  until(condition, PATIENCE_SECONDS).catch((error) => {
    if (error.code !== "ERR_ASSERTION") throw error;
    return false;
  });

class Episode {
  faults = [];
  /** What the run waited for in vain. It ends at the first. */
  letdowns = [];

  constructor(stage, load, random) {
    Object.assign(this, { stage, load, random });
    this.kinds = Object.keys(FAULTS).filter((kind) => stage.redis || !FAULTS[kind].needs.includes("Redis"));
  }

  async run(seconds) {
    const deadline = Date.now() + seconds * 1000;
    const alone = this.random.shuffled(this.kinds);
    await this.#expectService("the start");
    while (this.letdowns.length === 0 && (alone.length > 0 || Date.now() < deadline)) {
      const kinds = alone.length > 0 ? [alone.pop()] : this.#chooseSeveral();
      // A fault fails if its daemon has crashed, and the history must survive to show why.
      for (const { reason } of await Promise.allSettled(
        kinds.map((kind) => this.#inflict(kind, kinds.length === 1)),
      ))
        if (reason) this.letdowns.push({ of: "bite", what: `a fault that failed with ${reason.stack}` });
      await this.#expectService(kinds.join(" + "));
    }
    // A slow machine may need longer to show them all.
    if (this.letdowns.length === 0) await comesTrue(() => outcomesMissingFrom(this.load.calls).length === 0);
  }

  #chooseSeveral() {
    const clash = (a, b) => FAULTS[a].needs.some((need) => FAULTS[b].needs.includes(need));
    const chosen = [];
    for (const kind of this.random.shuffled(this.kinds))
      if (!chosen.some((other) => clash(kind, other))) chosen.push(kind);
    return chosen.slice(0, 2 + this.random.below(MOST_AT_ONCE - 1));
  }

  /** One fault can hide another's effect, so only one that is alone must show it. */
  async #inflict(kind, isAlone) {
    const { stage, load } = this;
    const fault = { kind };
    const random = this.random.for(this.faults.push(fault));
    if (!isAlone) await sleep(random.below(MOST_HOLD_MS));
    const from = load.calls.length;
    const daemon = random.pick(stage.daemons);
    const { hasBitten, mend } = await FAULTS[kind].strike({ stage, load, daemon, random });
    // Other clients get errors without any fault, as when a grant is revoked.
    const look = () =>
      hasBitten(load.calls.slice(from).filter((call) => load.regulars.includes(call.client)));
    if (isAlone && !(await comesTrue(look))) this.letdowns.push({ of: "bite", what: kind });
    await sleep(random.below(isAlone ? MOST_HOLD_MS : MOST_OVERLAP_MS));
    fault.bit = look();
    await mend?.();
  }

  /** Every regular client gets a result from its server again, and each daemon an answer from the store. */
  async #expectService(after) {
    const { stage, load } = this;
    const [from, begun] = [load.calls.length, load.begun];
    const unserved = () => {
      const calls = load.calls.slice(from).filter((call) => call.number >= begun);
      const passed = new Set(calls.filter((call) => outcomeOf(call) === "result").map((call) => call.client));
      const counted = calls.filter(
        (call) => call.kind === "limited" && ["result", "limit_exceeded"].includes(outcomeOf(call)),
      );
      const names = stage.daemons.map(({ name }) => name);
      return [
        ...load.regulars.filter((client) => !passed.has(client)).map((client) => `client ${client}`),
        ...names.filter((name) => !counted.some((call) => call.daemon === name)),
      ];
    };
    const lengthening = setInterval(() => stage.giveChildrenLonger(), SLOW_SERVICE_MS);
    const isServing = await comesTrue(() => unserved().length === 0).finally(() =>
      clearInterval(lengthening),
    );
    if (!isServing) this.letdowns.push({ of: "service", what: `${after}, for ${unserved().join(", ")}` });
  }
}

/** Returns the history that promises.js judges. */
export async function runEpisode(workspace, { store, seed, seconds }) {
  const random = new Random(seed);
  const stage = new Stage(workspace);
  await stage.start(store);
  const operator = new Operator(stage.daemons, random.for("operator"));
  const load = new Load(stage, operator, random.for("load"));
  const episode = new Episode(stage, load, random.for("faults"));
  await episode.run(seconds).finally(() => Promise.all([load.stop(), operator.stop()]));
  const { faults, letdowns } = episode;
  return { calls: load.calls, approvals: operator.approvals, faults, letdowns, ...(await stage.finish()) };
}
