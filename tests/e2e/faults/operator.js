// The person at the console, who decides requests for approval, and issues and revokes guests' grants.
// They work through the daemons, so a fault can leave them unsure whether an act took effect.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { RawClient } from "../support/client.js";
import { bearer } from "../support/team.js";
import { moment } from "./moment.js";
import { errandOf } from "./policy.js";
import { ADMIN_TOKEN, URL_SERVERS } from "./stage.js";

/** How soon docs/guides/callers.md says that a revocation takes hold. */
const REVOCATION_MS = 1000;
const PAUSE_MS = 100;

export const mustBeRefused = (grant) => moment() > grant.revokedAt + REVOCATION_MS;

export class Operator {
  /** Each request that they set out to approve, as {id, errand, at}, even if they never heard back. */
  approvals = [];
  /** The load adds each daemon that has served a grant to its `servedBy`, or refused it to `refusedBy`. */
  grants = [];
  #running = true;
  #loops;

  constructor(daemons, random) {
    this.daemons = daemons;
    const repeat = async (name, step) => {
      const own = random.for(name);
      for (let round = 0; this.#running; round++) await step(own, round).then(() => sleep(PAUSE_MS));
    };
    this.#loops = Promise.all([
      repeat("approvals", (own) => this.#decideAll(own)),
      repeat("grants", (own, round) => this.#tendGrant(own, `guest-${round}`)),
    ]);
  }

  stop() {
    this.#running = false;
    return this.#loops;
  }

  /** Resolves to {} if no answer came. */
  async #ask(random, method, path, body) {
    const { isUp, life } = random.pick(this.daemons);
    if (!isUp) return {};
    try {
      const options = { method, path: `/api${path}`, agent: life.agent };
      const response = await new RawClient(life.adminOrigin).open(body, bearer(ADMIN_TOKEN), options);
      const answer = await json(response);
      return { status: response.statusCode, answer: response.statusCode === 200 ? answer : undefined };
    } catch {
      return {};
    }
  }

  async #decideAll(random) {
    const { answer: requests = [] } = await this.#ask(random, "GET", "/approvals");
    for (const { id, tool } of requests.filter((each) => each.tool !== "ignore_me")) {
      const decision = tool === "approve_me" ? await this.#consider(random, id) : "deny";
      if (decision) await this.#ask(random, "POST", `/approvals/${id}`, { decision });
    }
  }

  /** An errand is approved only once, so that no spare approval can cover for a run too many. */
  async #consider(random, id) {
    const { answer: request } = await this.#ask(random, "GET", `/approvals/${id}`);
    if (!request?.arguments) return undefined;
    const errand = errandOf({ ...request, args: request.arguments });
    const earlier = this.approvals.find((each) => each.errand === errand);
    if (!earlier) this.approvals.push({ id, errand, at: moment() });
    return !earlier || earlier.id === id ? "approve" : "deny";
  }

  /** A grant is revoked when every daemon has it in mind, and replaced when every daemon has refused it. */
  async #tendGrant(random, name) {
    const grant = this.grants.at(-1);
    if (!grant || grant.refusedBy.size === this.daemons.length) {
      const { answer } = await this.#ask(random, "POST", "/grants", { name, servers: URL_SERVERS });
      if (!answer) return;
      const [servedBy, refusedBy] = [new Set(), new Set()];
      this.grants.push({ name, token: answer.token, revokedAt: Infinity, servedBy, refusedBy });
    } else if (grant.servedBy.size === this.daemons.length && grant.revokedAt === Infinity) {
      const { status } = await this.#ask(random, "DELETE", `/grants/${grant.name}`);
      // 404 means that an earlier try took effect.
      if (status === 200 || status === 404) grant.revokedAt = moment();
    }
  }
}
