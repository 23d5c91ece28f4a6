// What can go wrong. A fault's `strike` returns `hasBitten`, which looks for its effect, given the regular
// clients' calls that have ended since, and `mend` if it must be undone.
// Faults that `need` the same thing do not overlap.
import fs from "node:fs";
import { RawClient } from "../support/client.js";
import { BROKEN_POLICY, MOST_DAYS_OFF } from "./policy.js";
import { slowRedis, slowSqlite } from "./slowness.js";
import { AUDIT_FILE_BYTES, URL_SERVERS } from "./stage.js";

/** So many that some are sure to fall between two steps of the store. */
const QUITS = 60;

const some = (test) => (calls) => calls.some(test);
const says = (call, words) => call.messages?.some((message) => message.includes(words));
const failedAt = (server) =>
  some(
    (call) =>
      call.server === server && call.answer?.error?.code === -32603 && call.kind !== "unfilterable list",
  );
const timedOutAt = (server) => some((call) => call.server === server && call.status === 504);
const storeIsDown = some((call) => call.refusal === "state_unavailable");

function signalAll(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

/** Returns how to undo it. */
function freeze(pids) {
  signalAll(pids, "SIGSTOP");
  return () => signalAll(pids, "SIGCONT");
}

function breakAnswers(load, servers, ways) {
  for (const server of servers) load.ways[server] = ways;
  const met = (calls, server, way) => failedAt(server)(calls.filter((call) => call.way === way));
  return {
    hasBitten: (calls) => servers.every((server) => ways.every((way) => met(calls, server, way))),
    mend: () => servers.forEach((server) => delete load.ways[server]),
  };
}

const clientFault = (manner) => ({
  needs: ["clients"],
  strike({ load }) {
    load.manner = manner;
    return {
      hasBitten: (calls) => calls.filter((call) => call.manner === manner).length >= load.regulars.length,
      mend: () => (load.manner = undefined),
    };
  },
});

/** Without the signal, each daemon finds the change by itself. */
function sometimesHangUp(stage, random) {
  if (random.oneIn(2)) for (const daemon of stage.daemons) daemon.life.child.kill("SIGHUP");
}

export const FAULTS = {
  "kill a server": {
    needs: ["servers"],
    async strike({ stage, random }) {
      const name = random.pick(URL_SERVERS);
      await stage.servers[name].stop("SIGKILL");
      return { hasBitten: failedAt(name), mend: () => stage.startServer(name) };
    },
  },
  "stall a server": {
    needs: ["servers"],
    strike({ stage, random }) {
      const name = random.pick(URL_SERVERS);
      return { hasBitten: timedOutAt(name), mend: freeze([stage.servers[name].child.pid]) };
    },
  },
  "reset servers": {
    needs: ["servers"],
    strike: ({ load }) => breakAnswers(load, URL_SERVERS, ["reset at once", "reset midway", "end midway"]),
  },

  "kill children": {
    needs: ["children"],
    strike({ daemon }) {
      signalAll(daemon.children(), "SIGKILL");
      return { hasBitten: some((call) => call.server === "command" && call.status === 404) };
    },
  },
  "stall children": {
    needs: ["children"],
    strike: ({ daemon }) => ({ hasBitten: timedOutAt("command"), mend: freeze(daemon.children()) }),
  },
  "reset children": {
    needs: ["children"],
    strike: ({ load }) => breakAnswers(load, ["command"], ["end midway"]),
  },

  "kill clients": clientFault("destroy"),
  "stall clients": clientFault("stall"),
  "reset clients": clientFault("resetAndDestroy"),

  "kill Redis": {
    needs: ["Redis"],
    async strike({ stage }) {
      await stage.redis.process.stop("SIGKILL");
      return { hasBitten: storeIsDown, mend: () => stage.redis.start() };
    },
  },
  "stall Redis": {
    needs: ["Redis"],
    strike: ({ stage }) => ({ hasBitten: storeIsDown, mend: freeze([stage.redis.process.child.pid]) }),
  },
  "reset Redis": {
    needs: ["Redis"],
    strike({ stage }) {
      const closed = Number(stage.redis.cli("client", "kill", "type", "normal"));
      return { hasBitten: () => closed > 0 };
    },
  },
  "slow the store": {
    needs: ["pace"],
    strike({ stage, load, random }) {
      load.stepMs = 15 + random.below(15);
      const { hasDelayed, mend } = (stage.redis ? slowRedis : slowSqlite)(stage, load.stepMs);
      const before = load.quits;
      return {
        hasBitten: () => hasDelayed() && load.quits >= before + QUITS,
        mend: () => ((load.stepMs = undefined), mend()),
      };
    },
  },

  "kill callgate": {
    needs: ["config", "disk", "descriptors"],
    async strike({ daemon }) {
      await daemon.stop("SIGKILL");
      return { hasBitten: () => !daemon.life.running, mend: () => daemon.start() };
    },
  },
  "reload the policy": {
    needs: ["config"],
    strike({ stage, daemon, random }) {
      const edition = stage.renewPolicy();
      sometimesHangUp(stage, random);
      return { hasBitten: some((call) => call.daemon === daemon.name && says(call, `edition ${edition}.`)) };
    },
  },
  "reload a broken policy": {
    needs: ["config"],
    strike({ stage, daemon, random }) {
      const hasBitten = daemon.watchLog(/was not reloaded/);
      stage.writePolicy(BROKEN_POLICY);
      sometimesHangUp(stage, random);
      return { hasBitten, mend: () => stage.renewPolicy() };
    },
  },
  "reload the servers": {
    needs: ["config"],
    strike({ stage, random }) {
      stage.renewConfig();
      sometimesHangUp(stage, random);
      return { hasBitten: some((call) => call.server === "command" && call.status === 404) };
    },
  },

  "fill the disk": {
    needs: ["disk"],
    strike: ({ daemon, random }) => ({
      hasBitten: some((call) => call.daemon === daemon.name && says(call, "audit log cannot be written")),
      // An audit file that has yet to reach this size does so in the middle of a record.
      mend: daemon.lowerLimit("fsize", random.below(AUDIT_FILE_BYTES)),
    }),
  },
  "use up descriptors": {
    needs: ["descriptors"],
    strike({ daemon, random }) {
      const hasBitten = daemon.watchLog(/cannot accept connections/);
      const open = fs.readdirSync(`/proc/${daemon.pid}/fd`).length;
      const restore = daemon.lowerLimit("nofile", open + 4 - random.below(16));
      const gate = new RawClient(daemon.life.origin);
      const idlers = Array.from({ length: open }, () => gate.connect().on("error", () => {}));
      return { hasBitten, mend: () => (restore(), idlers.forEach((idler) => idler.destroy())) };
    },
  },
  "step the clock": {
    needs: ["clock"],
    strike({ stage, random }) {
      const days = Array.from({ length: 2 * MOST_DAYS_OFF + 1 }, (_, index) => index - MOST_DAYS_OFF);
      // The daemons step apart, so that each run has a step forward and a step back.
      const daysOff = random.pick(days.filter((each) => each !== stage.daemons[0].daysOff));
      stage.daemons.forEach((daemon, index) => daemon.setClock(index === 0 ? daysOff : -daysOff));
      return { hasBitten: () => stage.daemons.every((daemon) => daemon.followsClock()) };
    },
  },
};
