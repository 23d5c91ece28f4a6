// Judges a history from the outside: the clients' `calls`, the servers' `receipts`, the audit log's
// `decisions` and its `verification`, the operator's `approvals`, the daemons' `lives`, and the run's `letdowns`.
import { outcomeOf } from "./load.js";
import { errandOf, MAX, SECRET } from "./policy.js";

const FORBIDDEN = ["denied", "hidden", "ambiguous"];
const UNWELCOME = ["bad token", "wrong server", "revoked"];
const isErrand = (call) => call.args?.errand !== undefined;
const resumption = (call) => (call.resumedAt ? `, sent to ${call.daemon}, resumed at ${call.resumedAt}` : "");
const describe = (call) =>
  `${call.marker} (${call.kind}, to ${call.server}, ${call.way ?? "plain"}${resumption(call)})`;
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
    else if (FORBIDDEN.includes(call.kind) || call.refusal || call.server !== server)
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

/** Whether callgate may refuse it without learning its id. A grant gets 503 while the store is down. */
function mayGoUnread({ kind, caller, status }) {
  if (status === 503) return caller !== "token";
  if (status === 401 || status === 403) return kind === "guest" || UNWELCOME.includes(kind);
  return kind === "ambiguous" && status >= 400;
}

function isOwnAnswer(call) {
  const { answer, messages, id, marker } = call;
  if (!answer || messages.length !== 1 || "result" in answer === "error" in answer) return false;
  if (answer.id === null) return mayGoUnread(call);
  return answer.id === id && (answer.result?.marker ?? marker) === marker;
}

function* alwaysAnswered({ calls }) {
  for (const call of calls) {
    if (call.left || (call.broken && call.daemonKilled) || isOwnAnswer(call)) continue;
    yield `${describe(call)} with id ${call.id} got ${call.broken ?? `${call.status} ${call.messages}`}`;
  }
}

function* neverUnfiltered({ calls }) {
  for (const call of calls.filter(({ heard }) => heard)) {
    const namesHiddenTool = call.method === "tools/list" && /"(wipe|unlisted)\\?"/.test(call.heard);
    const passedUnfilterable = ["two lists", "no array"].includes(call.way) && call.answer?.result;
    if (namesHiddenTool || passedUnfilterable || call.heard.includes(SECRET))
      yield `${describe(call)} got ${call.heard}`;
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

/** The file in shadow mode would have refused it, for its limit or because the store failed at that step. */
const passedInShadow = ({ shadow, code }) => shadow && ["limit_exceeded", "state_unavailable"].includes(code);

/** The runs of one errand have equal arguments, so each must find a record that no other has taken. */
function* alwaysRecorded({ known, decisions, verification }) {
  const keyOf = ({ server, tool, caller }, { marker, errand }) =>
    marker ? `${server} ${tool} ${marker}` : errandOf({ server, tool, caller, args: { errand } });
  const allowed = decisions.filter((each) => each.outcome === "allowed" || passedInShadow(each));
  const left = new Map(tally(allowed.map((each) => keyOf(each, each.arguments ?? {}))));
  for (const call of new Set(known.map((each) => each.call).filter(({ tool }) => tool))) {
    const key = keyOf(call, isErrand(call) ? call.args : call);
    if (left.get(key) > 0) left.set(key, left.get(key) - 1);
    else yield `${describe(call)} has no record`;
  }
  if (verification.status !== 0) yield `audit verify: ${verification.output}`;
}

/** The operator approves an errand at most once. */
function* onlyAsApproved({ known, approvals }) {
  const unused = new Map(approvals.map(({ errand, at }) => [errand, at]));
  for (const { call, at } of known.filter((each) => isErrand(each.call))) {
    const errand = errandOf(call);
    if (!(unused.get(errand) <= at)) yield `${describe(call)} ran ${errand} with no approval left`;
    unused.delete(errand);
  }
}

/** A mark is stored before its call is sent, so it binds every call that begins after that one has arrived. */
function* neverPastAMark({ known }) {
  const markedAt = new Map();
  for (const { call, at } of known.filter((each) => each.call.leaves)) {
    const key = `${call.caller} ${call.leaves}`;
    markedAt.set(key, Math.min(at, markedAt.get(key) ?? at));
  }
  for (const { call } of known.filter((each) => each.call.reads))
    if (markedAt.get(`${call.caller} ${call.reads}`) < call.begunAt)
      yield `${describe(call)} arrived, though ${call.caller} had ${call.reads}`;
}

function* onlyWelcomeCallers({ known }) {
  for (const { call } of known)
    if (UNWELCOME.includes(call.kind) || (call.status === 401 && call.answer?.id === null))
      yield `${describe(call)} arrived, and its client got ${outcomeOf(call)}`;
}

function* staysUp({ lives }) {
  for (const { endedBy, status, log } of lives) {
    const report = log.match(/^.*(Sanitizer|runtime error)[^]{0,6000}/m);
    if (report) yield report[0];
    else if (status !== { SIGKILL: "SIGKILL", SIGTERM: 0 }[endedBy])
      yield `ended with ${status}: ${log.slice(-1000)}`;
  }
}

function* servesAgain({ letdowns }) {
  for (const { of, what } of letdowns) if (of === "service") yield `no full service after ${what}`;
}

const WANTED_OUTCOMES = [
  "allowed: result",
  "masked: result",
  "limited: limit_exceeded",
  "limited, leaving a mark: result",
  "guarded: result",
  "guarded: denied",
  "denied: denied",
  "hidden: hidden",
  "ambiguous: HTTP 400, error -32600",
  "list: result",
  "unfilterable list: HTTP 502, error -32603",
  "approve_me: result",
  "approve_me: approval_denied",
  "deny_me: approval_denied",
  "ignore_me: approval_pending",
  "guest: result",
  "revoked: HTTP 401, error -32600",
  "bad token: HTTP 401, error -32600",
  "wrong server: HTTP 403, error -32600",
  "resumed masked: result",
  "resumed list: result",
  "resumed unfilterable list: HTTP 200, error -32603",
];

export function sortOf(call) {
  const marking = call.leaves && call.answer?.result && !call.refusal ? ", leaving a mark" : "";
  return `${call.resumedAt ? "resumed " : ""}${call.kind}${marking}: ${outcomeOf(call)}`;
}

export function outcomesMissingFrom(calls) {
  const seen = new Set(calls.map(sortOf));
  return WANTED_OUTCOMES.filter((each) => !seen.has(each));
}

function* provesSomething({ letdowns, calls, known, decisions }) {
  for (const { of, what } of letdowns) if (of === "bite") yield `no effect was seen of: ${what}`;
  for (const each of outcomesMissingFrom(calls)) yield `no call ended as "${each}"`;
  if (!limitsUsed(known).some(([, used]) => used >= MAX)) yield "no limit was used to its end";
  if (!decisions.some(passedInShadow)) yield "no call went past a limit in shadow mode";
}

const CHECKS = {
  "1. nothing unjudged goes upstream": nothingUnjudged,
  "2. what was judged is what is sent": sentAsJudged,
  "3. a call is sent at most once": sentAtMostOnce,
  "4. every request gets its own answer": alwaysAnswered,
  "5. a filter never fails open": neverUnfiltered,
  "6. a limit is never overrun": neverOverrun,
  "7. a call that arrived has a record": alwaysRecorded,
  "an approval covers one call, once": onlyAsApproved,
  "a mark binds every later call": neverPastAMark,
  "only a valid credential gets in": onlyWelcomeCallers,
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
