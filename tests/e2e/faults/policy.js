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

/** Editions decide alike, and a refusal shows which is in force. */
export const policy = (edition) => `default: deny
hide: [wipe]
tools:
  read: {}
  drop: {action: deny, reason: edition ${edition}.}
  pay: {conditions: [{path: args.amount, op: lte, value: 100}]}
${limits.join("\n")}
`;

/** If any of it took effect, forbidden calls would pass. */
export const BROKEN_POLICY = "default: allow\ntools: {read: {action: perhaps}}\n";
