// The policy that every server has.

/** Many small limits are used up in turn, so that one is near its end whenever a fault strikes. */
export const LIMITS = 400;
export const MAX = 20;
export const limitedTool = (number) => `limited_${number}`;

/** Every clock stays this near to the real one, so no window ends and MAX bounds the whole run. */
export const MOST_DAYS_OFF = 3;
const WINDOW = `${(2 * MOST_DAYS_OFF + 1) * 24}h`;

/** A mark and a limit in shadow mode each add steps in the store. Limits have neither, either or both in turn. */
export const markOf = (number) => (number % 2 === 1 ? `mark_${number}` : undefined);
const isWatched = (number) => number % 4 < 2;
export const hasSeveralSteps = (number) => Boolean(markOf(number)) || isWatched(number);

/** It is denied to a caller who has that limit's mark. */
export const guardedTool = (number) => `guarded_${number}`;

const numbers = Array.from({ length: LIMITS }, (_, number) => number);
const limitOf = (max) => `rate_limit: {max: ${max}, window: ${WINDOW}, scope: global}`;
const limits = numbers.map(
  (number) =>
    `  ${limitedTool(number)}: {${limitOf(MAX)}${markOf(number) ? `, marks: [${markOf(number)}]` : ""}}`,
);
const guards = numbers.filter(markOf).map((number) => {
  const isMarked = `{path: caller.marks, op: contains, value: ${markOf(number)}}`;
  return `  ${guardedTool(number)}: {action: deny, when: [${isMarked}]}`;
});
const watches = numbers.filter(isWatched).map((number) => `  ${limitedTool(number)}: {${limitOf(MAX / 2)}}`);

/** Its limits are used up first, and must refuse nothing. */
export const SHADOW_FILE = "shadow.yaml";
export const SHADOW_POLICY = `mode: shadow
default: allow
tools:
  approve_me: {${limitOf(1_000_000)}}
${watches.join("\n")}
`;

/** What the server puts in each result of `peek`, and no client may see. */
export const SECRET = "ACME-20260105";

/** Calls with the same errand are one call to an approval: the same caller, server, tool and arguments. */
export const errandOf = ({ caller, server, tool, args }) =>
  `${tool} ${args.errand} of ${caller} at ${server}`;

/** Editions decide alike, and a refusal shows which is in force. */
export const policy = (edition) => `default: deny
include: [${SHADOW_FILE}]
marks_ttl: ${WINDOW}
hide: [wipe]
tools:
  read: {}
  drop: {action: deny, reason: edition ${edition}.}
  pay: {conditions: [{path: args.amount, op: lte, value: 100}]}
  peek: {redact: [{regex: 'ACME-[0-9]+'}]}
  approve_me: {action: require_approval, approval_timeout: ${WINDOW}, marks: [approved]}
  deny_me: {action: require_approval, approval_timeout: ${WINDOW}}
  ignore_me: {action: require_approval, approval_timeout: 1s}
${limits.join("\n")}
${guards.join("\n")}
`;

/** If any of it took effect, forbidden calls would pass. */
export const BROKEN_POLICY = "default: allow\ntools: {read: {action: perhaps}}\n";
