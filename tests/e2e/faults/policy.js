// The policy that every server has.

/** Many small limits are used up in turn, so that one is near its end whenever a fault strikes. */
export const LIMITS = 400;
export const MAX = 20;
export const limitedTool = (number) => `limited_${number}`;

/** Every clock stays this near to the real one, so no window ends and MAX bounds the whole run. */
export const MOST_DAYS_OFF = 3;
const WINDOW = `${(2 * MOST_DAYS_OFF + 1) * 24}h`;

const limits = Array.from(
  { length: LIMITS },
  (_, number) => `  ${limitedTool(number)}: {rate_limit: {max: ${MAX}, window: ${WINDOW}, scope: global}}`,
);

/** What the server puts in each result of `peek`, and no client may see. */
export const SECRET = "ACME-20260105";

/** Calls with the same errand are one call to an approval: the same caller, server, tool and arguments. */
export const errandOf = ({ caller, server, tool, args }) =>
  `${tool} ${args.errand} of ${caller} at ${server}`;

/** Editions decide alike, and a refusal shows which is in force. */
export const policy = (edition) => `default: deny
hide: [wipe]
tools:
  read: {}
  drop: {action: deny, reason: edition ${edition}.}
  pay: {conditions: [{path: args.amount, op: lte, value: 100}]}
  peek: {redact: [{regex: 'ACME-[0-9]+'}]}
  approve_me: {action: require_approval, approval_timeout: ${WINDOW}}
  deny_me: {action: require_approval, approval_timeout: ${WINDOW}}
  ignore_me: {action: require_approval, approval_timeout: 1s}
${limits.join("\n")}
`;

/** If any of it took effect, forbidden calls would pass. */
export const BROKEN_POLICY = "default: allow\ntools: {read: {action: perhaps}}\n";
