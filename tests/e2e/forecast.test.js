// On generated policies and histories, what the API forecasts is what real calls then get.
// CALLGATE_SEEDS sets how many are tried.
import assert from "node:assert/strict";
import test from "node:test";
import YAML from "yaml";
import { Random } from "./faults/random.js";
import { administered } from "./support/api.js";
import { ALLOW_ALL } from "./support/callgate.js";
import { call, result } from "./support/client.js";
import { bearer } from "./support/team.js";

const SEEDS = Number(process.env.CALLGATE_SEEDS ?? 12);
const NAMES = ["get_a", "get_b", "put"];
const CONDITIONS = [
  { path: "args.n", op: "lte", value: 2 },
  { path: "args.n", op: "gt", value: 2 },
  { path: "args.to", op: "exists", value: true },
  { path: "caller.roles", op: "contains", value: "staff" },
  { path: "caller.marks", op: "contains", value: "seen" },
  { path: "tool.name", op: "eq", value: "get_a" },
];

function rule(random, window, budget) {
  const scope = random.pick(["global", "grant", "session"]);
  const effect = random.pick([
    { action: "deny" },
    { action: "require_approval" },
    { action: "allow", when: [random.pick(CONDITIONS)] },
    { conditions: [random.pick(CONDITIONS)] },
    { rate_limit: { max: 1 + random.below(3), window, scope } },
    { rate_limit: { max: 2, window } },
    { charge: [{ budget, increment_from: "args.n" }] },
    { charge: [{ budget }] },
    { validate: { required_args: true } },
  ]);
  const isGuarded = random.oneIn(effect.rate_limit ? 4 : 2) && !effect.conditions;
  return { ...(isGuarded && { when: [random.pick(CONDITIONS)] }), ...effect };
}

/** The window and the budget are the seed's own, so that its counters start from nothing. */
function policy(random, seed, budget, more) {
  const entry = () => ({
    rules: Array.from({ length: random.below(3) }, () => rule(random, `${seed + 1}h`, budget)),
    ...(random.oneIn(4) && { marks: ["seen"] }),
    ...(random.oneIn(8) && { roles: ["staff"] }),
  });
  const listed = [...NAMES, "get_*"].filter(() => random.oneIn(2));
  return YAML.stringify(
    {
      default: random.oneIn(5) ? "deny" : "allow",
      mode: random.oneIn(5) ? "shadow" : "enforce",
      budgets: { [budget]: { max: 4, window: "month", scope: random.pick(["global", "grant"]) } },
      hide: NAMES.filter(() => random.oneIn(12)),
      tools: Object.fromEntries(listed.map((name) => [name, entry()])),
      ...more,
    },
    { aliasDuplicateObjects: false },
  );
}

/** A forecast for a whole tool is the best that a call gets, and is exact unless it names what it depends on. */
function holds(forecast, code) {
  if (forecast.depends_on.length === 0) return forecast.code === code;
  if (forecast.outcome === "denied") return code !== null && code !== "approval_pending";
  return forecast.outcome === "allowed" || code !== null;
}

test("tools' badges, the access table and trials agree with real calls", async (t) => {
  const tools = NAMES.map((name) => ({ name, inputSchema: { type: "object", required: ["to"] } }));
  const answer = (x) => (x.method === "tools/list" ? x.send(result({ tools }, x.id)) : x.plainly());
  const more = { answer, auth: { grants: true }, approvals: { hold: "0s", max_pending: 1000 } };
  const { workspace, server, team, gate, api } = await administered(t, ALLOW_ALL, more);
  await workspace.runAside("pin", "--upstream", server.url, "-o", "tools.lock");
  tools[1].description = "It has changed since.";
  const seen = new Set();

  for (let seed = 0; seed < SEEDS; seed++) {
    const random = new Random(seed);
    const own = policy(random, seed, `main${seed}`, {
      include: ["more.yaml"],
      ...(random.oneIn(4) && { pins: "tools.lock" }),
    });
    await team.reload(() => {
      workspace.write("more.yaml", policy(random, seed, `more${seed}`));
      workspace.write("p.yaml", own);
    });
    const callers = [];
    for (const [name, terms] of [
      [`ann${seed}`, { roles: ["staff"] }],
      [`bob${seed}`, random.oneIn(2) ? { policy: policy(random, seed, "own") } : {}],
    ])
      callers.push([
        name,
        bearer((await api.ok("POST", "/grants", { name, servers: ["one"], ...terms })).token),
      ]);

    for (let round = 0; round < 15; round++) {
      const [caller, headers] = random.pick(callers);
      const tool = random.pick(NAMES);
      const args = { n: random.below(5), ...(random.oneIn(2) && { to: "x" }) };
      const badge = async (name) =>
        (await api.get(`/servers/one/tools?caller=${name}`)).tools.find((each) => each.name === tool).now;
      const [forCaller, forAnybody] = [await badge(caller), await badge("")];
      const [own] = (await api.get(`/access?now=true&caller=${caller}&tool=${tool}`)).rows;
      const { rows } = await api.get(`/access?now=true&caller=${caller}`);
      const row =
        own &&
        [tool, `${tool.slice(0, 4)}*`, "*"]
          .map((name) => rows.find((each) => each.tool === name))
          .find(Boolean);
      const trial = await api.ok("POST", "/servers/one/policy/check", {
        live: true,
        caller,
        tool,
        arguments: args,
      });

      const session = await gate.initialize(headers);
      const code = (await gate.post(call(tool, args), { ...headers, ...session })).decision?.code ?? null;
      const [{ record }] = (await api.get(`/activity?limit=1&caller=${caller}`)).decisions;
      const about = `seed ${seed}, round ${round}: ${JSON.stringify({ caller, tool, args, code, forCaller, forAnybody, row })}`;
      assert.equal(trial.code, code, about);
      assert.ok(holds(forCaller, code) && holds(forAnybody, code), about);
      assert.ok(own ? holds(own.now, code) && holds(row.now, code) : code !== null, about);
      const ruling = trial.shadow ?? trial;
      assert.deepEqual(
        [ruling.code, ruling.place, ruling.by_grant],
        [record.code, record.place ?? null, record.by_grant ?? false],
        about,
      );
      seen
        .add(`${forCaller.code}`)
        .add(trial.shadow && "shadow")
        .add(ruling.by_grant && "grant");
    }
    for (const [name] of callers) await api.ok("DELETE", `/grants/${name}`);
  }
  for (const kind of [
    "null",
    "denied",
    "limit_exceeded",
    "approval_pending",
    "definition_changed",
    "shadow",
    "grant",
  ])
    assert.ok(seen.has(kind), `no case had ${kind}`);
});
