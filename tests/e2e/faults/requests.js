// The kinds of request in the load. Each carries a marker, and the way in which the server is to answer.
import { encode, HELLO, modern, request } from "../support/client.js";
import { limitedTool } from "./policy.js";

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

/** `limit` is the first that is not known to be used up. Earlier ones must stay so. */
const KINDS = {
  allowed: (random) =>
    callOf(random.pick(["read", "pay"]), {
      way: usualWay(random),
      args: { amount: 100, padding: "x".repeat(random.oneIn(30) ? 40_000 : 0) },
    }),
  limited: (random, limit) =>
    callOf(limitedTool(random.oneIn(4) ? random.below(limit + 1) : limit), {
      way: random.oneIn(8) ? "invalid" : usualWay(random),
    }),
  denied: (random) => callOf(random.pick(["drop", "pay"]), { args: { amount: 101 } }),
  hidden: (random) => callOf(random.pick(["wipe", "unlisted"])),
  ambiguous: (random) => callOf("read", { spoil: random.pick(AMBIGUITIES) }),
  list: (random) => ({ method: "tools/list", way: usualWay(random) }),
  "unfilterable list": (random) => ({ method: "tools/list", way: random.pick(["two lists", "no array"]) }),
};
const MIX = [...Object.keys(KINDS), ...Array(3).fill(["allowed", "limited"]).flat()];

export const HANDSHAKE = { kind: "handshake", method: "initialize", params: HELLO };

export function choosePlan(random, limit) {
  const kind = random.pick(MIX);
  return { kind, ...KINDS[kind](random, limit) };
}

/** The body and headers of a plan's request. */
export function spell({ method, tool, args, params, way, spoil = (body) => body }, { id, marker, isModern }) {
  const label = { marker, way, oddities: "ODDITIES" };
  const all = tool ? { name: tool, arguments: { ...label, ...args } } : { ...params, label };
  const [message, headers] = isModern ? modern(method, all, id) : [request(method, all, id), {}];
  return { body: spoil(encode(message).replace('"ODDITIES"', ODDITIES)), headers };
}
