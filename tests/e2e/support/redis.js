// A Redis of the test's own, on loopback, that keeps its data across a stop and a start.
import { execFileSync } from "node:child_process";
import { freePort, Process, until } from "./callgate.js";

/** Another build, such as valkey-server, can be named in its place. */
export const REDIS_SERVER = process.env.REDIS_SERVER ?? "redis-server";

export async function redis(workspace, ...settings) {
  const port = await freePort();
  const socket = workspace.path("redis.sock");
  const server = {
    port,
    dsn: `redis://127.0.0.1:${port}`,
    cli: (...words) =>
      execFileSync("redis-cli", ["-s", socket, ...words], { encoding: "utf8", stdio: "pipe" }).trim(),
    stop: () => server.process.stop(),
    async start() {
      const tls = settings.includes("--tls-cert-file");
      const where = [
        "--port",
        tls ? 0 : port,
        "--tls-port",
        tls ? port : 0,
        "--bind",
        "127.0.0.1",
        "--unixsocket",
        socket,
      ];
      server.process = new Process(
        REDIS_SERVER,
        [...where, "--dir", workspace.folder, "--logfile", "/dev/null", ...settings],
        { env: { ...process.env, ...workspace.redisEnv } },
      );
      await until(() => {
        try {
          return !server.cli("ping").includes("LOADING");
        } catch {
          return false;
        }
      });
    },
  };
  workspace.defer(() => server.process.stop("SIGKILL"));
  await server.start();
  return server;
}

/** The flags that choose each store. */
export const STORES = {
  SQLite: async () => [],
  Redis: async (workspace) => ["--state-dsn", (await redis(workspace)).dsn],
};
