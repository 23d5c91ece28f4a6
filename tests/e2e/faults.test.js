// The fault harness's quick run, and proof that its checks can fail. For a long run, see faults/run.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runEpisode } from "./faults/episode.js";
import { errandOf, MAX, SECRET } from "./faults/policy.js";
import { PROMISES, sortOf, violationsIn } from "./faults/promises.js";
import { Workspace } from "./support/callgate.js";
import { STORES } from "./support/redis.js";

const UNREAD = { id: null, error: { code: -32600 } };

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
    (history, { call }) => Object.assign(call, { caller: "token", status: 503, answer: UNREAD }),
    (history, { resumedList }) => resumedList.answer.id++,
    (history, { call }) => (call.answer.result.marker = "another's"),
    (history, { call }) => call.messages.push(call.messages[0]),
    (history, { call }) => Object.assign(call, { answer: undefined, broken: "reset", daemonKilled: false }),
  ],
  "5.": [
    (history, { list }) => (list.heard = list.heard.replace('"read"', '"wipe"')),
    (history, { resumedList }) => (resumedList.heard += '"wipe"'),
    (history, { resumedCall }) => (resumedCall.heard = resumedCall.heard.replace("[masked]", SECRET)),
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
    (history, { errand }) => {
      const isOthers = (each) => each.tool !== errand.tool || each.arguments.errand !== errand.args.errand;
      history.decisions = history.decisions.filter(isOthers);
    },
    ({ verification }) => (verification.status = 1),
  ],
  "an approval covers": [
    ({ approvals }, { approval }) => approvals.splice(approvals.indexOf(approval), 1),
    (history, { approval }) => (approval.at += 1e9),
    (history, { approval, errand }) => (approval.errand = errandOf({ ...errand, caller: "another" })),
    ({ calls, receipts, decisions }, { errand }) => {
      calls.push({ ...errand, marker: "again", left: true });
      receipts.push({ ...receipts.find(({ marker }) => marker === errand.marker), marker: "again" });
      decisions.push({ ...errand, outcome: "allowed", arguments: errand.args });
    },
  ],
  "a mark binds": [
    (history, { guarded, marking }) =>
      Object.assign(guarded, { caller: marking.caller, reads: marking.leaves, begunAt: Infinity }),
  ],
  "only a valid credential": [
    ...["revoked", "bad token", "wrong server"].map(
      (kind) =>
        (history, { call }) =>
          (call.kind = kind),
    ),
    (history, { call }) => Object.assign(call, { kind: "guest", status: 401, answer: UNREAD }),
  ],
  "callgate stays up": [
    ({ lives }) => lives.push({ status: 0, log: "" }),
    ({ lives }) => (lives[0].log += "WARNING: ThreadSanitizer: data race"),
  ],
  "callgate serves again": [({ letdowns }) => letdowns.push({ of: "service", what: "a fault" })],
  "the run proves something": [
    ({ letdowns }) => letdowns.push({ of: "bite", what: "a fault" }),
    ({ receipts }) => receipts.splice(0),
    ({ calls }) => calls.forEach((call) => delete call.resumedAt),
  ],
};

/** Calls of each sort that went well, and what they left behind. */
function specimensOf({ calls, receipts, decisions, approvals }) {
  const good = calls.filter((each) => each.answer?.result && !each.refusal);
  const find = (kind, isResumed = false) =>
    good.find((each) => each.kind === kind && Boolean(each.resumedAt) === isResumed);
  const [call, errand] = [find("allowed"), find("approve_me")];
  return {
    call,
    errand,
    guarded: find("guarded"),
    marking: good.find((each) => each.leaves),
    list: find("list"),
    resumedList: find("list", true),
    resumedCall: find("masked", true),
    approval: approvals.find((each) => each.errand === errandOf(errand)),
    receipt: receipts.find(({ marker }) => marker === call.marker),
    decision: decisions.find((each) => each.arguments?.marker === call.marker),
  };
}

/** Judging every call for each spoiler is slow. Limited calls stay, and two of each sort: one to spoil. */
function abridged(history) {
  const seen = {};
  const isEarly = (sort) => (seen[sort] = (seen[sort] ?? 0) + 1) <= 2;
  const calls = history.calls.filter((call) => call.kind === "limited" || isEarly(sortOf(call)));
  const markers = new Set(calls.map(({ marker }) => marker));
  return {
    ...history,
    calls,
    receipts: history.receipts.filter(({ marker }) => markers.has(marker)),
    decisions: history.decisions.filter(
      (each) => !each.arguments?.marker || markers.has(each.arguments.marker),
    ),
  };
}

let cleanHistory;

for (const [index, store] of Object.keys(STORES).entries()) {
  test(`${store}: every promise holds through every kind of fault`, async (t) => {
    const history = await runEpisode(new Workspace(t), { store, seed: index + 1, seconds: 12 });
    assert.deepEqual(violationsIn(history).slice(0, 10), []);
    cleanHistory = abridged(history);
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
