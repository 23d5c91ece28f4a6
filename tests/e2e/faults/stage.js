// Two daemons that share a store, and the servers behind them.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { records } from "../support/audit.js";
import { freePort, Process } from "../support/callgate.js";
import { redis } from "../support/redis.js";
import { bearer, grant, writeConfig } from "../support/team.js";
import { Daemon, replaceFile } from "./daemon.js";
import { policy, SHADOW_FILE, SHADOW_POLICY } from "./policy.js";
import { relayTo } from "./relay.js";

const SERVER = fileURLToPath(new URL("server.js", import.meta.url));
export const URL_SERVERS = ["json", "sse"];
export const SERVERS = [...URL_SERVERS, "command"];
export const AUDIT_FILE_BYTES = 64 * 1024;
export const ADMIN_TOKEN = "root";
const SHARED_TOKEN = "shared";
const MOST_CHILD_SECONDS = 8;

export class Stage {
  servers = {};
  /** The headers of the callers who are always welcome. Only ann's need the store. */
  callers = { token: bearer(SHARED_TOKEN) };
  #ports = {};
  #editions = 0;
  #configEdition;
  #childSeconds = 1;

  constructor(workspace) {
    this.workspace = workspace;
    this.receipts = workspace.path("receipts");
    this.daemons = ["first", "second"].map((name) => new Daemon(workspace, name));
  }

  async start(store) {
    fs.mkdirSync(this.receipts);
    if (store === "Redis") {
      this.redis = await redis(this.workspace, "--appendonly", "yes", "--appendfsync", "always");
      this.relay = await relayTo(this.workspace, this.redis.port);
    }
    for (const name of URL_SERVERS) {
      this.#ports[name] = await freePort();
      await this.startServer(name);
    }
    this.workspace.write(SHADOW_FILE, SHADOW_POLICY);
    this.renewPolicy();
    this.renewConfig();
    await Promise.all(this.daemons.map((daemon) => daemon.start()));
    this.callers.ann = await grant(this.workspace, "ann");
  }

  async startServer(name) {
    const server = new Process(process.execPath, [SERVER, this.receipts, name, this.#ports[name]]);
    this.servers[name] = server;
    this.workspace.defer(() => server.stop("SIGKILL"));
    await server.logs(/listening/);
  }

  writePolicy(text) {
    replaceFile(this.workspace.path("policy.yaml"), text);
  }

  /** Returns the new edition's number. */
  renewPolicy() {
    this.writePolicy(policy(++this.#editions));
    return this.#editions;
  }

  /** Each edition changes how every server is reached. */
  renewConfig() {
    this.#configEdition = String(++this.#editions);
    this.#writeConfig();
  }

  /** On a slow machine a child may never start in time. This reload ends no child or stream. */
  giveChildrenLonger() {
    if (this.#childSeconds === MOST_CHILD_SECONDS) return;
    this.#childSeconds *= 2;
    this.#writeConfig();
  }

  #writeConfig() {
    const edition = this.#configEdition;
    const common = { policy: "policy.yaml", timeout: "1s" };
    // A child would otherwise inherit a limit that was lowered for its daemon.
    const unlimited = ["prlimit", "--fsize=unlimited:", "--nofile=1024:"];
    const command = [...unlimited, process.execPath, SERVER, this.receipts, "command"];
    const timeout = `${this.#childSeconds}s`;
    const servers = { command: { ...common, command, timeout, env: { EDITION: edition } } };
    for (const [name, port] of Object.entries(this.#ports))
      servers[name] = { ...common, url: `http://127.0.0.1:${port}/mcp`, headers: { "X-Edition": edition } };
    const config = {
      state: { timeout: "500ms", dsn: this.relay && `redis://127.0.0.1:${this.relay.port}` },
      auth: { grants: true, token: SHARED_TOKEN },
      admin: { listen: "127.0.0.1:0", token: ADMIN_TOKEN },
      approvals: { hold: "400ms", max_pending: 500 },
      audit: { arguments: "args.marker,args.errand", rotate: `${AUDIT_FILE_BYTES / 1024}KiB` },
      servers,
    };
    fs.renameSync(writeConfig(this.workspace, config, "next.yaml"), this.workspace.path("callgate.yaml"));
  }

  /** Stops the daemons, and returns what they and the servers have left behind. */
  async finish() {
    await Promise.all(this.daemons.map((daemon) => daemon.stop("SIGTERM")));
    const lines = (name) => fs.readFileSync(`${this.receipts}/${name}`, "utf8").split("\n").slice(0, -1);
    const lives = this.daemons.flatMap((daemon) => daemon.lives);
    const { status, stdout, stderr } = this.workspace.run("audit", "verify");
    return {
      receipts: fs.readdirSync(this.receipts).flatMap((name) => lines(name).map((line) => JSON.parse(line))),
      decisions: records(this.workspace, "decision"),
      verification: { status, output: stdout + stderr },
      lives: await Promise.all(
        lives.map(async ({ endedBy, exited, log }) => ({ endedBy, status: await exited, log })),
      ),
    };
  }
}
