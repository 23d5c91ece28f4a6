// The fault harness's quick run, and proof that its checks can fail. For a long run, see faults/run.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runEpisode } from "./faults/episode.js";
import { MAX } from "./faults/policy.js";
import { PROMISES, violationsIn } from "./faults/promises.js";
import { Workspace } from "./support/callgate.js";
import { STORES } from "./support/redis.js";

/** Ways to spoil a history, by how the name of the promise that they break begins. */
const SPOILERS = {
  "1.": [
    (history, { call }) => (call.kind = "denied"),
    (history, { call }) => (call.refusal = "state_unavailable"),
    (history) => history.receipts.push({ server: "json", body: "{}" }),
  ],
  "2.": [(history, { receipt }) => (receipt.body = receipt.body.replace("1.10", "1.1"))],
  "3.": [(history, { receipt }) => history.receipts.push(receipt)],
  "4.": [
    (history, { call }) => call.answer.id++,
    (history, { call }) => (call.answer.id = null),
    (history, { call }) => (call.answer.result.marker = "another's"),
    (history, { call }) => call.messages.push(call.messages[0]),
    (history, { call }) => Object.assign(call, { answer: undefined, broken: "reset", daemonKilled: false }),
  ],
  "5.": [
    (history, { list }) => (list.messages[0] = list.messages[0].replace('"read"', '"wipe"')),
    (history, { list }) => (list.way = "two lists"),
  ],
  "6.": [
    ({ calls, receipts, decisions }, { call, receipt }) => {
      for (let extra = 0; extra <= MAX; extra++) {
        const marker = `extra ${extra}`;
        calls.push({ ...call, marker, kind: "limited", left: true });
        receipts.push({ ...receipt, marker });
        decisions.push({ outcome: "allowed", server: call.server, tool: call.tool, arguments: { marker } });
      }
    },
  ],
  "7.": [
    ({ decisions }, { decision }) => decisions.splice(decisions.indexOf(decision), 1),
    (history, { decision }) => (decision.outcome = "denied"),
    ({ verification }) => (verification.status = 1),
  ],
  "callgate stays up": [
    ({ lives }) => lives.push({ status: 0, log: "" }),
    ({ lives }) => (lives[0].log += "WARNING: ThreadSanitizer: data race"),
  ],
  "callgate serves again": [({ letdowns }) => letdowns.push({ of: "service", what: "a fault" })],
  "the run proves something": [
    ({ letdowns }) => letdowns.push({ of: "bite", what: "a fault" }),
    ({ receipts }) => receipts.splice(0),
  ],
};

/** A call and a list that went well, and what the call left behind. */
function specimensOf({ calls, receipts, decisions }) {
  const [call, list] = ["allowed", "list"].map((kind) =>
    calls.find((each) => each.kind === kind && each.answer?.result && !each.refusal),
  );
  return {
    call,
    list,
    receipt: receipts.find(({ marker }) => marker === call.marker),
    decision: decisions.find((each) => each.arguments?.marker === call.marker),
  };
}

let cleanHistory;

for (const [index, store] of Object.keys(STORES).entries()) {
  test(`${store}: every promise holds through every kind of fault`, async (t) => {
    const history = await runEpisode(new Workspace(t), { store, seed: index + 1, seconds: 12 });
    assert.deepEqual(violationsIn(history).slice(0, 10), []);
    cleanHistory = history;
  });
}

test("a history that breaks one promise is found to break that one", (t) => {
  if (!cleanHistory) return t.skip("no run above left a history to spoil");
  for (const promise of PROMISES) {
    const [, spoilers] = Object.entries(SPOILERS).find(([start]) => promise.startsWith(start));
    for (const spoil of spoilers) {
      const history = JSON.parse(JSON.stringify(cleanHistory));
      spoil(history, specimensOf(history));
      const broken = new Set(violationsIn(history).map((violation) => violation.promise));
      assert.deepEqual([...broken], [promise], String(spoil));
    }
  }
});
