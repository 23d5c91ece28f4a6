// The server and the files with which the first release was recorded, and with which its state is opened.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { result } from "../support/client.js";
import { recorder, TOOLS } from "../support/recorder.js";
import { redis } from "../support/redis.js";
import { daemon } from "../support/team.js";

export const folderOf = (store) => fileURLToPath(new URL(store, import.meta.url));
export const STORES = ["sqlite", "redis"];

/** A sign-in belongs to its server's URL, so the port cannot be a free one. */
const PORT = 28461;
const POLICY = `default: deny
pins: tools.lock
tools:
  read: {marks: [private], limits: [{counter: spent, window: day, max: 10, increment_from: args.n, scope: grant}]}
  send: {action: deny, when: [{path: caller.marks, op: contains, value: private}]}
  wipe: {action: require_approval}
`;

/** Without an issuer, it takes any token. Its `tools` may be changed. */
export async function shop(workspace, issuer) {
  const tools = [
    ...structuredClone(TOOLS),
    { name: "send", inputSchema: { type: "object", required: ["to", "body"] } },
  ];
  function answer(x) {
    if (x.path.startsWith("/.well-known"))
      x.send({ resource: server.url, authorization_servers: [issuer], scopes_supported: ["mcp"] });
    else if (!x.headers.authorization) x.send("", 401, { "WWW-Authenticate": "Bearer" });
    else if (x.method === "tools/list") x.send(result({ tools }, x.id));
    else x.plainly();
  }
  const server = await recorder(workspace, answer, { port: PORT });
  return Object.assign(server, { tools });
}

export async function serve(workspace, store, server) {
  const shared = store === "redis" ? await redis(workspace) : undefined;
  const team = await daemon(workspace, {
    auth: { grants: true },
    state: { dir: "state", dsn: shared?.dsn },
    approvals: { hold: "0s" },
    audit: { arguments: "full" },
    servers: { shop: { url: server.url, policy: workspace.write("shop.yaml", POLICY) } },
  });
  return { team, shared, gate: team.at("shop") };
}

export const factsOf = (store) => JSON.parse(fs.readFileSync(`${folderOf(store)}/facts.json`));
