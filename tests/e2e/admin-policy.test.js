// Trying, drafting and saving a policy through the admin API.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { administered } from "./support/api.js";
import { records } from "./support/audit.js";
import { until } from "./support/callgate.js";
import { call } from "./support/client.js";

const AT = "/servers/one/policy";
const POLICY = "# ours\ndefault: deny\ntools:\n  read: {} # harmless\n";
const EDITING = { admin: { edit_policy: true } };

test("a draft is validated, tried and replayed, and nothing is saved unless that is turned on", async (t) => {
  const { api, gate, workspace, server } = await administered(t, POLICY);
  const viewer = api.as("watcher");
  assert.equal((await viewer.ok("POST", `${AT}/replay`, {})).calls, 0);
  for (const tool of ["read", "read", "wipe"]) await gate.post(call(tool));
  await until(() => records(workspace, "decision").length === 3);

  const [mistake] = await viewer.ok("POST", `${AT}/validate`, { text: "default: deny\ntols: {}\n" });
  assert.deepEqual([mistake.severity, mistake.line, mistake.column], ["mistake", 2, 1]);
  const { text, treatment } = await viewer.ok("POST", `${AT}/draft`, { tool: "read", change: "deny" });
  assert.deepEqual([text, treatment.effects], [POLICY.replace("{}", "{action: deny}"), ["denied"]]);
  await viewer.refuses(422, /rate_limit/, "POST", `${AT}/draft`, {
    tool: "read",
    change: "limit",
    limit: "lots",
  });
  assert.equal(
    (await viewer.ok("POST", `${AT}/check`, { tool: "read", arguments: { a: 1 } })).outcome,
    "allowed",
  );
  assert.equal(
    (await viewer.ok("POST", `${AT}/check`, { text, tool: "read", arguments: "{}" })).code,
    "denied",
  );
  await viewer.refuses(422, /unjudged/, "POST", `${AT}/check`, { tool: "read", arguments: '{"a":1,"a":2}' });
  const { changes, unchanged } = await viewer.ok("POST", `${AT}/replay`, { text });
  assert.deepEqual([unchanged, changes[0].of, changes[0].would_be], [1, { read: 2 }, "denied"]);

  const { revision, why_not_save } = await api.get(AT);
  assert.match(why_not_save, /edit_policy/);
  await api.refuses(403, /saving is off/, "PUT", AT, { text, revision });
  assert.deepEqual([fs.readFileSync(workspace.path("p.yaml"), "utf8"), server.calls.length], [POLICY, 2]);
});

test("a draft cannot be used to read other files", async (t) => {
  const { api, workspace, team } = await administered(t, POLICY, EDITING);
  workspace.write("private.txt", "swordfish: 1");
  for (const text of ["include: [private.txt]", `pins: ${workspace.path("private.txt")}`]) {
    const said = JSON.stringify(await api.ok("POST", `${AT}/validate`, { text }));
    assert.deepEqual([/swordfish/.test(said), /only the files/.test(said)], [false, true]);
  }
  await team.reload(() => workspace.write("p.yaml", `${POLICY}include: [open.yaml]\n`));
  assert.deepEqual(
    await api.ok("POST", `${AT}/validate`, { text: "default: allow\ninclude: [open.yaml]" }),
    [],
  );
});

test("a file that is broken on the disk can be mended, includes and all", async (t) => {
  const text = `${POLICY}include: [open.yaml]\n`;
  const { api, workspace, team } = await administered(t, text, EDITING);
  await team.reload(() => workspace.write("p.yaml", "{"));
  assert.equal((await api.ok("PUT", AT, { text, revision: (await api.get(AT)).revision })).in_force, true);
});

test("a draft's regular expressions cannot take the proxy's memory", async (t) => {
  const { api } = await administered(t, POLICY);
  const tools = Array.from(
    { length: 100 },
    (_, n) => `  t${n}: {action: deny, when: {args.a: '${n}\\pL{100}'}}\n`,
  );
  const diagnostics = await api.ok("POST", `${AT}/validate`, { text: POLICY + tools.join("") });
  assert.match(diagnostics[0].message, /too much memory/);
});

test("saving keeps the file's link, mode and line ends, and refuses a mistake or a stale text", async (t) => {
  const { api, gate, workspace, team } = await administered(t, "default: allow\n", EDITING);
  const real = workspace.write("real.yaml", `\ufeff${POLICY.replaceAll("\n", "\r\n")}`);
  fs.chmodSync(real, 0o640);
  fs.symlinkSync(real, workspace.path("link"));
  await team.reload(() => fs.renameSync(workspace.path("link"), workspace.path("p.yaml")));
  const { text, revision, in_force } = await api.get(AT);
  assert.deepEqual([text, in_force], [POLICY, true]);

  const broken = await api.refuses(422, /line 5/, "PUT", AT, { text: `${text}hid: []\n`, revision });
  assert.equal(broken.body.diagnostics.length, 1);
  const saves = ["wipe", "other"].map((tool) => ({ text: `${text}  ${tool}: {}\n`, revision }));
  const replies = await Promise.all(saves.map((body) => api.as("ops").send("PUT", AT, body)));
  assert.deepEqual(replies.map((reply) => reply.status).sort(), [200, 409]);
  const won = replies.findIndex((reply) => reply.status === 200);
  assert.equal(fs.readFileSync(real, "utf8"), `\ufeff${saves[won].text.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(
    [fs.lstatSync(workspace.path("p.yaml")).isSymbolicLink(), fs.statSync(real).mode & 0o777],
    [true, 0o640],
  );
  await until(async () => !(await gate.post(call(["wipe", "other"][won]))).decision);
  const [saved] = records(workspace, "admin");
  assert.deepEqual(
    [saved.action, saved.by, saved.policy],
    ["save_policy", "ops", records(workspace, "decision").at(-1).policy],
  );

  await team.reload(() => fs.writeFileSync(real, "defualt: allow\n"));
  await api.refuses(409, /has changed/, "PUT", AT, { text, revision: replies[won].body.revision });
  assert.deepEqual([(await api.get(AT)).in_force, (await api.get("/overview")).troubles.length], [false, 1]);
});
