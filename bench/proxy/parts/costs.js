import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { adminOriginOf, BINARY, until } from "../../../tests/e2e/support/callgate.js";
import { redis } from "../../../tests/e2e/support/redis.js";
import { expectAnswer, openSession, send } from "../rig/client.js";
import { Connection } from "../rig/connection.js";
import { contest } from "../rig/contest.js";
import { LOAD_CORE, pin, PROXY_CORE } from "../rig/cores.js";
import { asHolderOf, makeGrants, WITH_GRANTS } from "../rig/credentials.js";
import { medianOf, verdict } from "../rig/figures.js";
import { startGate } from "../rig/gate.js";
import { listen } from "../rig/listen.js";
import {
  CALL,
  exportedRows,
  FULL_POLICY,
  guardedTool,
  halfOf,
  largeResult,
  LIST,
  request,
  RESULT,
  toolList,
} from "../rig/messages.js";
import { startFixedServer, startRelay } from "../rig/nginx.js";
import { repeat, repeatAcross } from "../rig/repeat.js";
import { GREETING } from "../rig/session-server.js";
import { cpuSeconds, residentBytes } from "../rig/usage.js";

const CHILD = fileURLToPath(new URL("../rig/fixed-child.js", import.meta.url));
const ONE_CORE = { threads: 1, cores: PROXY_CORE };

/** `measure` gives the figure for one size. The target is for the usual size. */
function row(what, usual, measure, { most, least, digits = 1, larger = 10 }) {
  return async (rig, effort) => {
    const figures = [];
    for (const times of [1, larger])
      figures.push(await measure(rig, Math.ceil(usual * times * effort.scale), effort));
    const target =
      most === undefined
        ? verdict(`${least} or more`, figures[0] >= least)
        : verdict(`${most} or less`, figures[0] <= most);
    return [[what, ...figures.map((figure) => figure.toFixed(digits)), target]];
  };
}

/** The CPU time of each target for one exchange, in rounds in which they alternate. */
function alternate(targets, body, { rounds }) {
  async function cost(target) {
    const before = cpuSeconds(target.pid);
    await expectAnswer(target, body, target.expected);
    // The scheduler's count is exact only once the thread has left its core.
    await sleep(5);
    return cpuSeconds(target.pid) - before;
  }
  return repeat(2 * rounds + 1, () => {
    const waiting = [...targets];
    return repeat(targets.length, () => cost(waiting.shift()));
  });
}

async function overNginx(rig, effort, { body, answer, gate, expected }) {
  const relay = await startRelay(rig, await startFixedServer(rig, { answer, cores: LOAD_CORE }), {
    cores: PROXY_CORE,
  });
  const rounds = await alternate(
    [
      { ...relay, expected: answer },
      { ...gate, expected },
    ],
    body,
    effort,
  );
  return medianOf(rounds, ([nginx, callgate]) => callgate / nginx);
}

async function stdioResult(rig, bytes, effort) {
  const answer = largeResult(bytes);
  const gate = await startGate(
    rig,
    { command: ["taskset", "-c", `${LOAD_CORE}`, process.execPath, CHILD, rig.write("result.json", answer)] },
    ONE_CORE,
  );
  const expected = JSON.stringify(JSON.parse(answer).result);
  return overNginx(rig, effort, {
    body: CALL,
    answer,
    gate: { ...gate, ...(await openSession(gate)) },
    expected,
  });
}

const list = (policyFor) => async (rig, count, effort) => {
  const answer = toolList(count);
  const server = await startFixedServer(rig, { answer, cores: LOAD_CORE });
  const gate = await startGate(rig, server, { ...ONE_CORE, policy: policyFor(count) });
  return overNginx(rig, effort, { body: LIST, answer, gate, expected: halfOf(answer) });
};

function patternEach(count) {
  const patterns = Array.from({ length: Math.ceil(count / 2) }, (_, half) => [`get_*_${2 * half}`, {}]);
  return { default: "deny", tools: Object.fromEntries(patterns) };
}

const redaction = (answerOf, expected) => async (rig, bytes, effort) => {
  const answer = answerOf(bytes);
  const policy = { tools: { place_order: { redact: ["secrets"] } } };
  const gate = await startGate(rig, await startFixedServer(rig, { answer, cores: LOAD_CORE }), {
    ...ONE_CORE,
    policy,
  });
  const rounds = await alternate([{ ...gate, expected: expected ?? answer }], CALL, effort);
  return medianOf(rounds, ([seconds]) => answer.length / 1e6 / seconds);
};

async function pinnedLists(rig, count) {
  const [sessions, callsEach] = [45, 20];
  const results = { initialize: GREETING, "tools/list": toolList(count), "tools/call": RESULT };
  let lists = 0;
  const url = await listen(rig, async (incoming, answer) => {
    const { id, method } = await json(incoming);
    if (method === "tools/list") lists += 1;
    answer.writeHead(200, {
      "Content-Type": "application/json",
      "Mcp-Session-Id": incoming.headers["mcp-session-id"] ?? `${Math.random()}`,
    });
    answer.end(results[method].replace('"id":1', `"id":${JSON.stringify(id)}`));
  });
  const pins = rig.path(`tools-${count}.lock`);
  execFileSync(BINARY, ["pin", "--from", rig.write("tools.json", results["tools/list"]), "-o", pins], {
    stdio: "pipe",
  });
  const gate = await startGate(rig, { url }, { ...ONE_CORE, policy: { default: "allow", pins } });
  const opened = await repeat(sessions, () => openSession(gate));
  const call = (id) => request("tools/call", { name: "get_record_0" }).replace('"id":1', `"id":${id}`);
  for (let pass = 0; pass < 2; pass++) {
    for (const session of opened)
      await repeatAcross([1, 2, 3, 4], callsEach / 2, (_, id) =>
        expectAnswer(session, call(id), "is placed"),
      );
  }
  return lists / sessions;
}

async function sharedPolicy(rig, count) {
  const { url } = await startFixedServer(rig);
  const tools = Array.from({ length: 500 }, (_, number) => [
    `tool_${number}`,
    guardedTool(`^[a-z]+-${number}$`),
  ]);
  const policy = { default: "deny", tools: Object.fromEntries(tools) };
  const others = Object.fromEntries(Array.from({ length: count - 1 }, (_, number) => [`s${number}`, url]));
  const [one, many] = [
    await startGate(rig, { url }, { policy }),
    await startGate(rig, { url }, { policy, others }),
  ];
  return residentBytes(many.pid).all / residentBytes(one.pid).all;
}

async function heldCalls(rig, count, { rounds }) {
  const policy = { tools: { place_order: { action: "require_approval" } } };
  const settings = {
    policy,
    approvals: { hold: "10m", max_pending: 10_000 },
    admin: WITH_GRANTS.admin,
    log_level: "warn",
  };
  const gate = await startGate(rig, await startFixedServer(rig), settings);
  const metrics = {
    url: `${await adminOriginOf(gate.process)}/metrics`,
    headers: { Authorization: `Bearer ${WITH_GRANTS.admin.token}` },
  };
  for (let number = 0; number < count; number++) {
    const connection = new Connection(gate, { body: CALL.replace('"quantity":12', `"quantity":${number}`) });
    rig.defer(() => connection.close());
    connection.ask().catch(() => {});
    if (number % 100 === 0) await sleep(100);
  }
  await until(async () => new RegExp(`held\\S* ${count}\\n`).test((await send(metrics, "GET")).content), 60);
  await sleep(1000);
  const [before, seconds] = [cpuSeconds(gate.pid), 2 * rounds];
  await sleep(seconds * 1000);
  const share = (cpuSeconds(gate.pid) - before) / seconds;
  gate.process.stop("SIGKILL");
  return 100 * share;
}

async function smallCalls(rig, effort, gates) {
  const rounds = await contest(rig, effort, gates, { connections: 64, cores: LOAD_CORE });
  for (const gate of gates) await gate.process.stop();
  return medianOf(rounds, ([usual, other]) => other.cpuPerCall / usual.cpuPerCall);
}

const startSmall = async (rig, settings) =>
  startGate(rig, await startFixedServer(rig, { cores: LOAD_CORE }), { ...ONE_CORE, ...settings });

const manyGrants = (inUse) => async (rig, count, effort) => {
  const gates = [];
  for (const grants of [1, count]) {
    const gate = await startSmall(rig, WITH_GRANTS);
    const tokens = (await makeGrants(gate, grants)).slice(0, inUse);
    assert.ok(tokens.length > 0);
    gates.push({ ...asHolderOf(tokens[0], gate), tokens });
  }
  return smallCalls(rig, effort, gates);
};

async function onRedis(rig, limits, effort) {
  const store = await redis(rig);
  pin(store.process.child.pid, LOAD_CORE);
  const rules = Array.from({ length: limits }, (_, number) => ({
    rate_limit: { max: 9e8, window: `${number + 1}h` },
    scope: "global",
  }));
  const policy = limits === 1 ? FULL_POLICY : { default: "deny", tools: { place_order: { rules } } };
  const ratio = await smallCalls(rig, effort, [
    await startSmall(rig, { policy }),
    await startSmall(rig, { policy, state: { dsn: store.dsn } }),
  ]);
  await store.stop();
  return ratio;
}

export default {
  title: "Large things",
  method: [
    "Each figure is from callgate's CPU time, where the row does not say otherwise. Where it is a ratio, the two sides alternate,",
    "and it is the median of the rounds. For a command, nginx relays the same bytes from a server at a URL.",
  ],
  columns: ["Usual size", "Figure", "At ten times the size", "Target"],
  cases: {
    "stdio-result": row("A 5 MB result from a command, in times nginx", 5e6, stdioResult, { most: 2 }),
    "long-list": row(
      "Filtering 10,000 tools, in times nginx",
      10_000,
      list(() => FULL_POLICY),
      { most: 8 },
    ),
    patterns: row("The same with 5,000 patterns", 10_000, list(patternEach), { most: 15 }),
    "redact-prose": row("Redacting 5 MB of prose, in MB/s", 5e6, redaction(largeResult), {
      least: 100,
      digits: 0,
    }),
    "redact-rows": row("The same of JSON records within a text", 5e6, redaction(exportedRows), {
      least: 100,
      digits: 0,
    }),
    "redact-secrets": row(
      "The same with a password in every hundredth",
      5e6,
      redaction((bytes) => exportedRows(bytes, 100), "[masked]"),
      { least: 100, digits: 0 },
    ),
    pins: row("Lists fetched for each session of 20 calls, with 1,000 tools pinned", 1000, pinnedLists, {
      most: 1,
    }),
    "shared-policy": row(
      "Memory with 50 servers that name one policy, in times that with one",
      50,
      sharedPolicy,
      { most: 1.2, digits: 2 },
    ),
    held: row(
      "5,000 calls that await approval, in percent of a core; and then twice as many",
      5000,
      heldCalls,
      { most: 2, larger: 2 },
    ),
    grants: row(
      "A call among 5,000 grants of which 64 are in use, in times that with one",
      5000,
      manyGrants(64),
      { most: 1.2, digits: 2 },
    ),
    "grants-in-use": row("The same with all in use, in turn", 5000, manyGrants(Infinity), {
      most: 1.2,
      digits: 2,
    }),
    "on-redis": row("A call with one limit on Redis, in times that on SQLite", 1, onRedis, {
      most: 1.3,
      digits: 2,
    }),
  },
};
