// A daemon with a server of each kind of revision, `old` and `new`.
import { Workspace } from "./callgate.js";
import { RawClient } from "./client.js";
import { SessionServer, StatelessServer } from "./revisions.js";
import { daemon } from "./team.js";

export const POLICY = "default: allow\nhide: [wipe]\n";
export const ALL = ["old__read", "old__ask", "new__read", "new__ask"];

/** `old` and `fresh` are the two servers' options, and the rest are keys of the config. */
export async function merged(t, { policy = POLICY, old, fresh, servers, ...more } = {}) {
  const workspace = new Workspace(t);
  workspace.write("p.yaml", policy);
  const pair = {
    old: await new SessionServer("old", old).start(workspace),
    new: await new StatelessServer("new", fresh).start(workspace),
  };
  const config = { ...more, servers: {} };
  for (const [name, server] of Object.entries({ ...pair, ...servers }))
    config.servers[name] = { url: (pair[name] ?? server).url, policy: "p.yaml", ...servers?.[name] };
  const gate = await daemon(workspace, config);
  return {
    workspace,
    config,
    gate,
    pair,
    old: pair.old,
    fresh: pair.new,
    all: new RawClient(`${gate.origin}/mcp`),
  };
}
