// What the first release, commit 2596862, has stored opens whole. The clocks are put back to when it was stored.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { factsOf, folderOf, serve, shop, STORES } from "./first-release/setting.js";
import { Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { shiftedClock } from "./support/clock.js";
import { administer } from "./support/team.js";

function restore(workspace, store) {
  fs.cpSync(folderOf(store), workspace.folder, { recursive: true });
  execFileSync("chmod", ["-R", "go=", workspace.folder]);
  const ago = Math.floor((Date.now() - factsOf(store).time) / 1000);
  const clock = shiftedClock(workspace.write("clock", `-${ago}`));
  Object.assign(workspace.env, clock);
  // Redis's jemalloc asks the time as it starts, and libfaketime then allocates, so glibc's malloc goes first.
  workspace.redisEnv = { ...clock, LD_PRELOAD: `${clock.LD_PRELOAD} libc.so.6` };
}

const linesOf = (output) =>
  output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

for (const store of STORES) {
  test(`the first release's state, log, pins and sign-in open, on ${store}`, async (t) => {
    const workspace = new Workspace(t);
    restore(workspace, store);
    const { callers, session, signIn, waiting } = factsOf(store);
    const written = fs
      .readdirSync(workspace.path("state/audit"))
      .filter((name) => name.endsWith(".jsonl"))
      .flatMap((name) => linesOf(fs.readFileSync(workspace.path(`state/audit/${name}`), "utf8")));
    const server = await shop(workspace);
    const { gate } = await serve(workspace, store, server);
    const codeOf = async (tool, args, headers = session) =>
      (await gate.post(call(tool, args), headers)).decision?.code;

    // The grant, the session and the sign-in still open their doors, and 7 of 10 are still spent.
    assert.deepEqual(
      [await codeOf("read", { n: 4 }), await codeOf("read", { n: 3 })],
      ["limit_exceeded", undefined],
    );
    assert.equal(server.calls[0].headers.authorization, signIn);
    assert.equal(await codeOf("send"), "denied", "the mark");
    assert.equal(await codeOf("send", {}, callers.bob), undefined, "the pin");
    assert.equal(await codeOf("wipe", {}, callers.bob), "hidden", "the grant's own policy");
    assert.equal(await codeOf("send", {}, callers.eve), "paused");
    assert.equal((await gate.post(call("send"), callers.gone)).status, 401);

    assert.equal(await codeOf("wipe", { disk: "approved" }), undefined);
    assert.match((await gate.post(call("wipe", { disk: "denied" }), session)).text, /Not that one/);
    assert.equal((await gate.post(call("wipe", { disk: "waiting" }), session)).decision.approvalId, waiting);
    await administer(workspace, "approvals", "approve", waiting);
    assert.equal(await codeOf("wipe", { disk: "waiting" }), undefined);

    server.tools[2].description = "It has changed.";
    assert.equal(await codeOf("send", {}, await gate.initialize(callers.bob)), "definition_changed");

    const grants = JSON.parse(await administer(workspace, "grants", "list", "--json"));
    assert.deepEqual(
      grants.map(({ name, roles, expires }) => [name, roles, expires !== null]),
      [
        ["ann", ["staff"], false],
        ["bob", [], true],
        ["eve", [], false],
      ],
    );
    assert.match(await administer(workspace, "audit", "verify"), /intact/);
    const shown = new Set(
      linesOf(await administer(workspace, "audit", "show", "--json")).map(({ hash }) => hash),
    );
    assert.ok(written.length > 20 && written.every(({ hash }) => shown.has(hash)));
  });
}
