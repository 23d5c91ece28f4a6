// Starts the test servers, on loopback and with an empty environment.
import { webcrypto } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Process } from "./callgate.js";

// The official clients want these of Node 20, and Debian 12 has Node 18.
globalThis.crypto ??= webcrypto;
if (![].toReversed) {
  Object.defineProperty(Array.prototype, "toReversed", {
    value() {
      return [...this].reverse();
    },
  });
}

const here = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const node = (script) => [process.execPath, "--require", here("servers/loopback.cjs"), here(script)];

export const EVERYTHING = node("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
export const FILESYSTEM = node("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
export const MEMORY = node("node_modules/@modelcontextprotocol/server-memory/dist/index.js");
export const BROWSER = [process.execPath, here("node_modules/@playwright/mcp/cli.js")];
/** The options of a test that starts BROWSER. */
export const NEEDS_BROWSER = {
  skip: parseInt(process.versions.node) < 20 && "Playwright's server needs Node 20",
};
export const CLASSIC = node("servers/classic.js");
export const UNTIDY = node("servers/untidy.js");
export const MODERN = node("servers/modern.js");

/** Returns the server's origin. */
export async function serve(workspace, [command, ...args]) {
  const server = new Process(command, args, { env: { PORT: "0" } });
  workspace.defer(() => server.stop("SIGKILL"));
  const [, port] = await server.logs(/loopback port (\d+)/);
  return `http://127.0.0.1:${port}`;
}
