// Puts load through callgate under faults, and exits with 1 if it breaks a promise.
//   node tests/e2e/faults/run.js [--seed N] [--seconds S] [--store SQLite|Redis]
// A seed repeats the faults and their order, but not the timing.
import { parseArgs } from "node:util";
import { Workspace } from "../support/callgate.js";
import { STORES } from "../support/redis.js";
import { runEpisode } from "./episode.js";
import { outcomeOf } from "./load.js";
import { PROMISES, tally, violationsIn } from "./promises.js";

/** A long run is many episodes, which bounds its memory and files, and makes a failure quick to repeat. */
const EPISODE_SECONDS = 40;
const MOST_DETAILS = 20;
const totals = { "Calls by outcome": {}, "Faults by kind": {}, "Violations by promise": {} };

function readOptions() {
  const options = { seed: { type: "string" }, seconds: { type: "string" }, store: { type: "string" } };
  const { seed = 1, seconds = 60, store } = parseArgs({ options }).values;
  if (!Number.isInteger(Number(seed)) || !(seconds > 0) || (store && !(store in STORES))) {
    console.error("usage: run.js [--seed N] [--seconds S] [--store SQLite|Redis]");
    process.exit(2);
  }
  return { seed: Number(seed), seconds: Number(seconds), stores: store ? [store] : Object.keys(STORES) };
}

function add(title, counts) {
  for (const [key, count] of counts) totals[title][key] = (totals[title][key] ?? 0) + count;
}

async function play(settings) {
  const name = `--seed ${settings.seed} --store ${settings.store} --seconds ${settings.seconds}`;
  let cleanUp;
  const workspace = new Workspace({ name, after: (hook) => (cleanUp = hook) });
  const history = await runEpisode(workspace, settings).finally(cleanUp);
  const violations = violationsIn(history);
  console.log(`${name}: ${history.calls.length} calls, ${violations.length} violations`);
  for (const { promise, detail } of violations.slice(0, MOST_DETAILS)) console.log(`  ${promise}: ${detail}`);
  if (violations.length > 0) process.exitCode = 1;
  add("Calls by outcome", tally(history.calls.map(outcomeOf)));
  add(
    "Faults by kind",
    tally(history.faults.map(({ kind, bit }) => (bit ? kind : `${kind} (no effect seen)`))),
  );
  add("Violations by promise", [
    ...PROMISES.map((each) => [each, 0]),
    ...tally(violations.map((each) => each.promise)),
  ]);
}

const { seed, seconds, stores } = readOptions();
const rounds = Math.ceil(seconds / stores.length / EPISODE_SECONDS);
for (let round = 0; round < rounds; round++)
  for (const store of stores)
    await play({ store, seed: seed + round, seconds: Math.ceil(seconds / stores.length / rounds) });

for (const [title, counts] of Object.entries(totals)) {
  console.log(`\n${title}`);
  for (const key of Object.keys(counts).sort()) console.log(`${String(counts[key]).padStart(9)}  ${key}`);
}
