// Clients that call every server through both daemons, and keep what they sent and got.
import { setTimeout as sleep } from "node:timers/promises";
import { exchange } from "./exchange.js";
import { limitedTool, LIMITS } from "./policy.js";
import { choosePlan, HANDSHAKE, spell } from "./requests.js";
import { SERVERS } from "./stage.js";

const MOST_PAUSE_MS = 50;

export function outcomeOf({ left, broken, refusal, status, answer }) {
  if (left) return "client left";
  if (broken) return "connection lost";
  return refusal ?? (answer?.result ? "result" : `HTTP ${status}, error ${answer?.error?.code}`);
}

export class Load {
  /** In the order in which they ended. */
  calls = [];
  begun = 0;
  /** While set, the ways in which each named server is to answer. */
  ways = {};
  /** While set, how clients misbehave; see exchange(). */
  manner;
  #limits = Object.fromEntries(SERVERS.map((server) => [server, 0]));
  #running = true;
  #loops;

  constructor(daemons, random) {
    // Two 2026-07-28 clients share a child, where their ids collide.
    const places = daemons.flatMap((daemon) =>
      SERVERS.flatMap((server) => [false, true, true].map((isModern) => ({ daemon, server, isModern }))),
    );
    this.clients = places.map((place, number) => ({ ...place, random: random.for(number) }));
    this.#loops = Promise.all(this.clients.map((client) => this.#loop(client)));
  }

  stop() {
    this.#running = false;
    return this.#loops;
  }

  async #loop(client) {
    for (let id = 1; this.#running; id++) {
      const needsSession = !client.isModern && !client.session;
      if (client.daemon.isUp) await (needsSession ? this.#greet(client, id) : this.#call(client, id));
      await sleep(client.random.below(MOST_PAUSE_MS));
    }
  }

  async #greet(client, id) {
    const { answer, session } = await this.#send(client, id, HANDSHAKE);
    if (answer?.result) client.session = session;
  }

  async #call(client, id) {
    const { server, random } = client;
    const plan = choosePlan(random, this.#limits[server]);
    if (this.ways[server] && random.oneIn(2)) plan.way = random.pick(this.ways[server]);
    const { status, refusal } = await this.#send(client, id, plan, random.oneIn(2) ? this.manner : undefined);
    if (status === 404) client.session = undefined;
    if (refusal === "limit_exceeded" && plan.tool === limitedTool(this.#limits[server]))
      this.#limits[server] = Math.min(this.#limits[server] + 1, LIMITS - 1);
  }

  async #send(client, id, plan, manner) {
    const { daemon, server, isModern, session, random } = client;
    const { life } = daemon;
    const number = this.begun++;
    const marker = `m${number}`;
    const { body, headers } = spell(plan, { id, marker, isModern });
    if (session) headers["Mcp-Session-Id"] = session;
    const agent = random.oneIn(20) ? false : life.agent;
    const reply = await exchange(`${life.origin}/mcp/${server}`, { body, headers, agent, manner, random });
    this.calls.push({
      ...plan,
      ...reply,
      number,
      marker,
      id,
      body,
      server,
      manner,
      daemon: daemon.name,
      client: this.clients.indexOf(client),
      daemonKilled: life.endedBy === "SIGKILL",
    });
    return reply;
  }
}
