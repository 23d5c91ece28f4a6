// What clients and servers say in the benchmarks, and the policies that judge it.
export const HEADERS = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };

export const request = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
export const response = (result) => JSON.stringify({ jsonrpc: "2.0", id: 1, result });
export const event = (message) => `event: message\ndata: ${message}\n\n`;

const textResult = (text) => response({ content: [{ type: "text", text }] });
const fill = (bytes, piece) => Array(Math.round(bytes / JSON.stringify(piece).length)).fill(piece);

/** Quotes and line ends need escapes, which keep a JSON reader off its fastest path. */
const prose = (bytes) => fill(bytes, 'The "north" depot is\nout of stock.').join("  ");

function order(more) {
  const note = "Leave it with the porter if nobody answers, and ring the number on the label before noon. ";
  const usual = { depot: "north", customer: "harbour-books", quantity: 12, note: note.padEnd(140, ".") };
  return request("tools/call", { name: "place_order", arguments: { ...usual, ...more } });
}

export const CALL = order({});
export const RESULT = textResult("Order 2093 is placed");
export const LIST = request("tools/list", {});

/** Half is one long string, and half is many small values. */
export const largeCall = (bytes) =>
  order({ letter: prose(bytes / 2), items: fill(bytes / 2, { sku: "B-1207", count: 3, wrapped: true }) });

export const largeResult = (bytes) => textResult(prose(bytes));

/** Records as JSON within a text, of which one in `every` has a password. */
export function exportedRows(bytes, every) {
  const row = (_, id) => ({
    id,
    kind: "order",
    name: "Harbour Books",
    ...(id % every === 1 && { password: "s3cret-word" }),
  });
  return textResult(JSON.stringify(Array.from({ length: bytes / 60 }, row)));
}

/** FULL_POLICY lists every other one. */
export function toolList(count) {
  const tool = (_, number) => ({
    name: `${number % 2 === 0 ? "get" : "erase"}_record_${number}`,
    description: `Acts on one record of table ${number}, which is found by its key.`,
    inputSchema: { type: "object", properties: { key: { type: "string" } }, required: ["key"] },
  });
  return response({ tools: Array.from({ length: count }, tool) });
}

export function halfOf(list) {
  return response({ tools: JSON.parse(list).result.tools.filter((tool) => tool.name.startsWith("get_")) });
}

/** The limit is too high to be reached, but every call is charged to it. */
export function guardedTool(customerPattern) {
  const conditions = [
    { path: "args.depot", op: "in", value: ["north", "south"] },
    { path: "args.customer", op: "regex", value: customerPattern },
  ];
  return { rules: [{ conditions }, { rate_limit: "900000000/day" }] };
}

export const BARE_POLICY = { default: "deny", tools: { place_order: {} } };
export const FULL_POLICY = { default: "deny", tools: { place_order: guardedTool("^[a-z-]+$"), "get_*": {} } };
