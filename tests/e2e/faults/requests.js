// The kinds of request in the load. Each carries a marker, and the way in which the server is to answer.
import { encode, HELLO, modern, request } from "../support/client.js";
import { guardedTool, hasSeveralSteps, limitedTool, LIMITS, markOf } from "./policy.js";

/** Parsing and writing this again would change it. */
const ODDITIES = '[1.10,123456789012345678901234567890,"\\u00fc\\ud83d"]';
const callOf = (tool, more) => ({ method: "tools/call", tool, ...more });
const usualWay = (random) => (random.oneIn(5) ? "slow" : "plain");
const AMBIGUITIES = [
  (body) => body.replace('"name":"read"', '"name":"read","name":"wipe"'),
  (body) => body.replace('"name":"read"', '"name":"read","Name":"wipe"'),
  (body) => body.replace('"arguments":{', '"arguments":{"a":1,"\\u0061":2,'),
  (body) => body.replace('"tools/call"', '"Tools/Call"'),
  (body) => `[${body}]`,
  (body) => `${body}{}`,
  (body) => body.slice(0, -1),
];

const limitedCall = (number, way) => callOf(limitedTool(number), { way, leaves: markOf(number) });

/** `limit` is the first that is not known to be used up. Earlier ones must stay so. */
const KINDS = {
  allowed: (random) =>
    callOf(random.pick(["read", "pay"]), {
      way: usualWay(random),
      args: { amount: 100, padding: "x".repeat(random.oneIn(30) ? 40_000 : 0) },
    }),
  masked: (random) => callOf("peek", { way: usualWay(random) }),
  limited: (random, limit) =>
    limitedCall(
      random.oneIn(4) ? random.below(limit + 1) : limit,
      random.oneIn(8) ? "invalid" : usualWay(random),
    ),
  guarded(random, limit) {
    // Only odd limits leave marks. This one was left a moment ago, or is about to be.
    const number = Math.min(Math.max(limit - 1 + random.below(4), 0) | 1, LIMITS - 1);
    return callOf(guardedTool(number), { way: usualWay(random), reads: markOf(number) });
  },
  denied: (random) => callOf(random.pick(["drop", "pay"]), { args: { amount: 101 } }),
  hidden: (random) => callOf(random.pick(["wipe", "unlisted"])),
  ambiguous: (random) => callOf("read", { spoil: random.pick(AMBIGUITIES) }),
  list: (random) => ({ method: "tools/list", way: usualWay(random) }),
  "unfilterable list": (random) => ({ method: "tools/list", way: random.pick(["two lists", "no array"]) }),
};
const MIX = [...Object.keys(KINDS), ...Array(3).fill(["allowed", "limited"]).flat()];

export const HANDSHAKE = { kind: "handshake", method: "initialize", params: HELLO };

export function usualPlan(random, limit) {
  const kind = random.pick(MIX);
  return { kind, ...KINDS[kind](random, limit) };
}

/** A call that takes several steps in the store, to a limit that is in use or is next. */
export const steppedPlan = (limit) => ({
  kind: "limited",
  ...limitedCall(hasSeveralSteps(limit) ? limit : limit + 1, "plain"),
});

/** The tool's name tells the operator what to do. `errands` has each tool's first that is not yet denied. */
export function errandPlan(random, errands) {
  const tool = random.pick(["approve_me", "approve_me", "approve_me", "approve_me", "deny_me", "ignore_me"]);
  const latest = errands[tool] ?? 0;
  return callOf(tool, {
    kind: tool,
    way: random.oneIn(8) ? "invalid" : usualWay(random),
    args: { errand: random.oneIn(6) ? random.below(latest + 1) : latest },
  });
}

/** A call that the policy allows, so that only its credential can stop it. */
export const guestPlan = (random, kind) => ({ kind, ...KINDS.allowed(random) });

export function resumablePlan(random) {
  const kind = random.pick(["masked", "list", "unfilterable list"]);
  return { kind, ...KINDS[kind](random), isResumable: true };
}

function paramsOf({ tool, args, params }, label) {
  if (!tool) return { ...params, label };
  // The retries of an errand must have equal arguments.
  if (args?.errand !== undefined) return { name: tool, arguments: args, _meta: { label } };
  return { name: tool, arguments: { ...label, ...args } };
}

/** The body and headers of a plan's request. */
export function spell(plan, { id, marker, isModern }) {
  const { method, way, isResumable, spoil = (body) => body } = plan;
  const all = paramsOf(plan, { marker, way, isResumable, oddities: "ODDITIES" });
  const [message, headers] = isModern ? modern(method, all, id) : [request(method, all, id), {}];
  return { body: spoil(encode(message).replace('"ODDITIES"', ODDITIES)), headers };
}
