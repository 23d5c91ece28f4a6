// Judges a history from the outside: the clients' `calls`, the servers' `receipts`, the audit log's
// `decisions` and its `verification`, the daemons' `lives`, and the run's `letdowns`.
import { outcomeOf } from "./load.js";
import { MAX } from "./policy.js";

const MAY_PASS = ["handshake", "allowed", "limited", "list", "unfilterable list"];
const describe = (call) => `${call.marker} (${call.kind}, to ${call.server}, ${call.way ?? "plain"})`;
const withoutId = (body) => body.replace(/"id":[^,]*,/, "");

export function tally(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts];
}

/** Each receipt with the call that it came from, but for the cancellations that callgate writes itself. */
function arrivalsOf({ calls, receipts }) {
  const byMarker = new Map(calls.map((call) => [call.marker, call]));
  return receipts
    .filter(({ marker, body }) => marker || !body.includes('"notifications/cancelled"'))
    .map((receipt) => ({ ...receipt, call: byMarker.get(receipt.marker) }));
}

function* nothingUnjudged({ arrivals }) {
  for (const { call, server, body } of arrivals) {
    if (!call) yield `${server} got what no client sent: ${body.slice(0, 200)}`;
    else if (!MAY_PASS.includes(call.kind) || call.refusal || call.server !== server)
      yield `${describe(call)} reached ${server}, and its client got ${outcomeOf(call)}`;
  }
}

function* sentAsJudged({ known }) {
  for (const { call, server, body } of known) {
    const same = server === "command" ? withoutId(body) === withoutId(call.body) : body === call.body;
    if (!same) yield `${describe(call)} arrived as ${body.slice(0, 400)}`;
  }
}

function* sentAtMostOnce({ known }) {
  for (const [call, count] of tally(known.map(({ call }) => call)))
    if (count > 1) yield `${describe(call)} arrived ${count} times`;
}

function isOwnAnswer({ answer, messages, status, id, marker, kind }) {
  if (!answer || messages.length !== 1 || "result" in answer === "error" in answer) return false;
  if (answer.id === null) return kind === "ambiguous" && status >= 400;
  return answer.id === id && (answer.result?.marker ?? marker) === marker;
}

function* alwaysAnswered({ calls }) {
  for (const call of calls) {
    if (call.left || (call.broken && call.daemonKilled) || isOwnAnswer(call)) continue;
    yield `${describe(call)} with id ${call.id} got ${call.broken ?? `${call.status} ${call.messages}`}`;
  }
}

function* neverUnfiltered({ calls }) {
  for (const call of calls.filter(({ method, messages }) => method === "tools/list" && messages)) {
    const leaks = call.messages.some((message) => /"(wipe|unlisted)\\?"/.test(message));
    if (leaks || (["two lists", "no array"].includes(call.way) && call.answer?.result))
      yield `${describe(call)} got ${call.messages}`;
  }
}

/** A call that the server turned away as invalid gets its charge back. */
function limitsUsed(known) {
  const charged = known.filter(({ call }) => call.kind === "limited" && call.way !== "invalid");
  return tally(charged.map(({ call, server }) => `${call.tool} of ${server}`));
}

function* neverOverrun({ known }) {
  for (const [limit, used] of limitsUsed(known)) if (used > MAX) yield `${limit} let ${used} of ${MAX} pass`;
}

function* alwaysRecorded({ known, decisions, verification }) {
  const allowed = decisions.filter(({ outcome }) => outcome === "allowed");
  const recorded = new Set(allowed.map((each) => `${each.server} ${each.tool} ${each.arguments?.marker}`));
  for (const { call, server } of known)
    if (call.tool && !recorded.has(`${server} ${call.tool} ${call.marker}`))
      yield `${describe(call)} has no record`;
  if (verification.status !== 0) yield `audit verify: ${verification.output}`;
}

function* staysUp({ lives }) {
  for (const { endedBy, status, log } of lives) {
    const report = log.match(/.*(Sanitizer|runtime error)[^]{0,6000}/);
    if (report) yield report[0];
    else if (status !== { SIGKILL: "SIGKILL", SIGTERM: 0 }[endedBy])
      yield `ended with ${status}: ${log.slice(-1000)}`;
  }
}

function* servesAgain({ letdowns }) {
  for (const { of, what } of letdowns) if (of === "service") yield `no full service after ${what}`;
}

function* provesSomething({ letdowns, calls, known }) {
  for (const { of, what } of letdowns) if (of === "bite") yield `no effect was seen of: ${what}`;
  const seen = new Set(calls.map((call) => `${call.kind}: ${outcomeOf(call)}`));
  const wanted = [
    "allowed: result",
    "limited: limit_exceeded",
    "denied: denied",
    "hidden: hidden",
    "ambiguous: HTTP 400, error -32600",
    "list: result",
    "unfilterable list: HTTP 502, error -32603",
  ];
  for (const each of wanted) if (!seen.has(each)) yield `no call ended as "${each}"`;
  if (!limitsUsed(known).some(([, used]) => used >= MAX)) yield "no limit was used to its end";
}

const CHECKS = {
  "1. nothing unjudged goes upstream": nothingUnjudged,
  "2. what was judged is what is sent": sentAsJudged,
  "3. a call is sent at most once": sentAtMostOnce,
  "4. every request gets its own answer": alwaysAnswered,
  "5. a filter never fails open": neverUnfiltered,
  "6. a limit is never overrun": neverOverrun,
  "7. a call that arrived has a record": alwaysRecorded,
  "callgate stays up": staysUp,
  "callgate serves again": servesAgain,
  "the run proves something": provesSomething,
};
export const PROMISES = Object.keys(CHECKS);

/** Returns each violation as {promise, detail}. */
export function violationsIn(history) {
  const arrivals = arrivalsOf(history);
  const evidence = { ...history, arrivals, known: arrivals.filter(({ call }) => call) };
  return PROMISES.flatMap((promise) => [...CHECKS[promise](evidence)].map((detail) => ({ promise, detail })));
}
