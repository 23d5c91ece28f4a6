// Starts `callgate serve` in front of one server.
import { BINARY } from "../../../tests/e2e/support/callgate.js";
import { FULL_POLICY } from "./messages.js";

let started = 0;

/** The server has a `url` or a `command`. `others` are the URLs of more servers. `settings` are keys of the config, and each gate has its own state. */
export async function startGate(
  rig,
  server,
  { policy = FULL_POLICY, cores, env, others = {}, ...settings } = {},
) {
  const name = `gate-${++started}`;
  const policyFile = rig.write(`${name}-policy.yaml`, JSON.stringify(policy));
  const stateDir = rig.path(name);
  const config = {
    listen: "127.0.0.1:0",
    threads: 2,
    ...settings,
    state: { dir: stateDir, ...settings.state },
    servers: {
      shop: {
        url: server.url,
        command: server.command,
        sandbox: server.sandbox,
        headers: server.headers,
        oauth: server.oauth,
        policy: policyFile,
      },
    },
  };
  for (const [other, url] of Object.entries(others)) config.servers[other] = { url, policy: policyFile };
  const configFile = rig.write(`${name}.yaml`, JSON.stringify(config));
  const process = rig.spawn([BINARY, "serve", configFile], { cores, env });
  const [, origin] = await process.logs(/listening on (\S+)\/mcp/);
  return {
    process,
    pid: process.child.pid,
    url: `${origin}/mcp/shop`,
    server,
    configFile,
    policyFile,
    stateDir,
  };
}
