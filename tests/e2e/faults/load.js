// Clients that call every server through both daemons, and keep what they sent and got.
import { setTimeout as sleep } from "node:timers/promises";
import { encode, notification } from "../support/client.js";
import { bearer } from "../support/team.js";
import { exchange, PATIENCE_SECONDS } from "./exchange.js";
import { moment } from "./moment.js";
import { mustBeRefused } from "./operator.js";
import { limitedTool, LIMITS } from "./policy.js";
import {
  errandPlan,
  guestPlan,
  HANDSHAKE,
  resumablePlan,
  spell,
  steppedPlan,
  usualPlan,
} from "./requests.js";
import { SERVERS, URL_SERVERS } from "./stage.js";

/** Those who are not regulars pause longer, to keep the run light. */
const MOST_PAUSE_MS = { regular: 50, asker: 250, guest: 300, resumer: 100, quitter: 50 };
/** An admission, a limit in shadow mode, and two writes for a mark. */
const MOST_STEPS = 4;

export function outcomeOf({ left, broken, refusal, status, answer }) {
  if (left) return "client left";
  if (broken) return "connection lost";
  return refusal ?? (answer?.result ? "result" : `HTTP ${status}, error ${answer?.error?.code}`);
}

/** Held and resumed calls have clients of their own, as they would slow down the search for a fault's effect. */
function clientsAt(daemon, server, [inSession, stateless]) {
  const classic = { daemon, server, isModern: false, caller: inSession };
  const modern = { daemon, server, isModern: true, caller: stateless };
  return [
    // Two 2026-07-28 clients share a child, where their ids collide.
    ...[classic, modern, modern].map((each) => ({ ...each, role: "regular" })),
    // A caller's askers race for one approval. Another session would mean another child to start.
    ...[server === "command" ? modern : classic, modern].map((each) => ({ ...each, role: "asker" })),
    { ...modern, role: "guest" },
    ...(server === "command" ? [] : [classic, modern].map((each) => ({ ...each, role: "quitter" }))),
    ...(server === "sse" ? [{ ...classic, role: "resumer" }] : []),
  ];
}

export class Load {
  /** In the order in which they ended. */
  calls = [];
  begun = 0;
  /** While set, the ways in which each named server is to answer. */
  ways = {};
  /** While set, how clients misbehave; see exchange(). */
  manner;
  /** While set, about how long a step in the store takes, and quitters give up between the steps. */
  stepMs;
  /** How many calls they have given up. */
  quits = 0;
  #limits = Object.fromEntries(SERVERS.map((server) => [server, 0]));
  /** For each caller at each server; see errandPlan(). */
  #errands = {};
  #running = true;
  #loops;

  constructor(stage, operator, random) {
    Object.assign(this, { stage, operator });
    const callers = (index) => (index === 0 ? ["ann", "token"] : ["token", "ann"]);
    const clients = stage.daemons
      .flatMap((daemon, index) => SERVERS.flatMap((server) => clientsAt(daemon, server, callers(index))))
      .map((client, number) => ({ ...client, number, random: random.for(number) }));
    this.regulars = clients.filter(({ role }) => role === "regular").map(({ number }) => number);
    this.#loops = Promise.all(clients.map((client) => this.#loop(client)));
  }

  stop() {
    this.#running = false;
    return this.#loops;
  }

  async #loop(client) {
    const act = {
      regular: this.#call,
      asker: this.#ask,
      guest: this.#visit,
      resumer: this.#callResumably,
      quitter: this.#quit,
    };
    for (let id = 1; this.#running; id++) {
      const needsSession = !client.isModern && !client.session;
      if (client.daemon.isUp) await (needsSession ? this.#greet : act[client.role]).call(this, client, id);
      await sleep(client.random.below(MOST_PAUSE_MS[client.role]));
    }
  }

  async #greet(client, id) {
    const { answer, session } = await this.#send(client, id, HANDSHAKE);
    if (answer?.result) client.session = session;
  }

  async #call(client, id) {
    const { server, random } = client;
    const plan = usualPlan(random, this.#limits[server]);
    const { refusal } = await this.#sendUnderFaults(client, id, plan);
    if (refusal === "limit_exceeded" && plan.tool === limitedTool(this.#limits[server]))
      this.#limits[server] = Math.min(this.#limits[server] + 1, LIMITS - 1);
  }

  /** An errand is sent until it is denied, so an approved one is tried again after it has run. */
  async #ask(client, id) {
    const errands = (this.#errands[`${client.caller} ${client.server}`] ??= {});
    const plan = errandPlan(client.random, errands);
    const { refusal } = await this.#sendUnderFaults(client, id, plan);
    if (refusal === "approval_denied")
      errands[plan.tool] = Math.max(errands[plan.tool] ?? 0, plan.args.errand + 1);
  }

  async #visit(client, id) {
    const { daemon, server, random } = client;
    const { grants } = this.operator;
    const grant = random.oneIn(8) ? random.pick(grants) : grants.at(-1);
    const send = (kind, credential) =>
      this.#sendUnderFaults({ ...client, caller: "a guest", credential }, id, guestPlan(random, kind));
    if (!grant || random.oneIn(5)) {
      // The daemon has ann's grant in mind, and this differs from it only in its last character.
      const forged = this.stage.callers.ann.Authorization.replace(/.$/, (last) => (last === "a" ? "b" : "a"));
      return send("bad token", random.pick([{ Authorization: forged }, bearer("wrong"), {}]));
    }
    if (!URL_SERVERS.includes(server)) return send("wrong server", bearer(grant.token));
    const kind = mustBeRefused(grant) ? "revoked" : "guest";
    const { status, answer } = await send(kind, bearer(grant.token));
    if (answer?.result) grant.servedBy.add(daemon);
    if (kind === "revoked" && status === 401) grant.refusedBy.add(daemon);
  }

  async #callResumably(client, id) {
    await this.#sendUnderFaults(client, id, resumablePlan(client.random));
  }

  /** Some calls are seen through, since a refund too many is lost on a counter that stands at zero. */
  async #quit(client, id) {
    const { caller, server, session, random } = client;
    if (!this.stepMs) return;
    const errands = this.#errands[`${caller} ${server}`] ?? {};
    const plan = random.oneIn(5) ? errandPlan(random, errands) : steppedPlan(this.#limits[server]);
    const cancel = session && random.oneIn(2) ? () => this.#cancel(client, id) : undefined;
    const manner = random.oneIn(4) ? undefined : { afterMs: random.below(MOST_STEPS * this.stepMs), cancel };
    const { left, status } = await this.#send(client, id, plan, manner);
    if (left) this.quits++;
    if (status === 404) client.session = undefined;
  }

  #cancel({ daemon: { life }, server, caller, session }, requestId) {
    const body = encode(notification("notifications/cancelled", { requestId }));
    const headers = { ...this.stage.callers[caller], "Mcp-Session-Id": session };
    return exchange(`${life.origin}/mcp/${server}`, { body, headers, agent: life.agent });
  }

  async #sendUnderFaults(client, id, plan) {
    const { server, random } = client;
    if (this.ways[server] && random.oneIn(2)) plan.way = random.pick(this.ways[server]);
    const reply = await this.#send(client, id, plan, random.oneIn(2) ? this.manner : undefined);
    if (reply.status === 404) client.session = undefined;
    return reply;
  }

  async #send(client, id, plan, manner) {
    const { daemon, server, caller, isModern, session, random } = client;
    const { life } = daemon;
    const number = this.begun++;
    const marker = `m${number}`;
    const { body, headers } = spell(plan, { id, marker, isModern });
    Object.assign(headers, client.credential ?? this.stage.callers[caller]);
    if (session) headers["Mcp-Session-Id"] = session;
    // A quitter may be answered before it gives up, and must not then close a connection that another has taken.
    const agent = random.oneIn(20) || client.role === "quitter" ? false : life.agent;
    const begunAt = moment();
    let reply = await exchange(`${life.origin}/mcp/${server}`, { body, headers, agent, manner, random });
    if (reply.lastEvent && !reply.answer) reply = await this.#resume(client, headers, reply);
    this.calls.push({
      ...plan,
      ...reply,
      number,
      begunAt,
      marker,
      id,
      body,
      server,
      caller,
      manner,
      daemon: daemon.name,
      client: client.number,
      daemonKilled: life.endedBy === "SIGKILL",
    });
    return reply;
  }

  /** Tries until an answer comes. The first try may go to the other daemon, which never saw the request. */
  async #resume(client, sessionHeaders, { lastEvent, heard }) {
    const { server, random } = client;
    const headers = { ...sessionHeaders, "Last-Event-ID": lastEvent };
    const deadline = moment() + PATIENCE_SECONDS * 1000;
    for (let daemon = random.pick(this.stage.daemons); moment() < deadline; daemon = client.daemon) {
      const { isUp, life } = daemon;
      const reply = isUp
        ? await exchange(`${life.origin}/mcp/${server}`, { headers, agent: life.agent })
        : {};
      heard += reply.heard ?? "";
      if (reply.status === 200 && reply.answer) return { ...reply, heard, resumedAt: daemon.name };
      // A session that was opened while Redis was down dies with its daemon.
      if (reply.status === 404 && daemon === client.daemon) return { broken: "session lost", heard };
      await sleep(random.below(MOST_PAUSE_MS.resumer));
    }
    return { broken: "no answer on resuming", heard };
  }
}
