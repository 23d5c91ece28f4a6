// Writes the folders beside it, which upgrade.test.js opens. Their tokens open nothing else.
//   CALLGATE=a-build-of-commit-2596862 node tests/e2e/first-release/record.js
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { until, Workspace } from "../support/callgate.js";
import { call } from "../support/client.js";
import { browse, issuer } from "../support/issuer.js";
import { administer, grant } from "../support/team.js";
import { folderOf, serve, shop, STORES } from "./setting.js";

for (const store of STORES) {
  test(`recording ${store}`, async (t) => {
    const workspace = new Workspace(t);
    const server = await shop(workspace, (await issuer(workspace, 3600)).url);
    const pinned = await workspace.runAside(
      "pin",
      "--upstream",
      server.url,
      "--header",
      "Authorization: any",
      "-o",
      "tools.lock",
    );
    assert.equal(pinned.status, 0, pinned.stderr);
    const { team, shared, gate } = await serve(workspace, store, server);
    const login = workspace.spawn(["login", "shop", "--server-config", "callgate.yaml"], { stdio: "pipe" });
    await fetch(await browse((await login.logs(/^http\S+(?=\n)/m))[0]));
    assert.equal(await login.exited, 0, login.log);

    workspace.write("own.yaml", "default: allow\nhide: [wipe]\n");
    const callers = {
      ann: await grant(workspace, "ann", "--role", "staff"),
      bob: await grant(workspace, "bob", "--policy", "own.yaml", "--expires", "90d"),
      eve: await grant(workspace, "eve"),
      gone: await grant(workspace, "gone"),
    };
    const session = await until(() => gate.initialize(callers.ann).catch(() => undefined));
    assert.equal((await gate.post(call("read", { n: 7 }), session)).decision, undefined);
    const signIn = server.calls[0].headers.authorization;
    const ask = async (disk) => (await gate.post(call("wipe", { disk }), session)).decision.approvalId;
    const waiting = await ask("waiting");
    await administer(workspace, "approvals", "approve", await ask("approved"));
    await administer(workspace, "approvals", "deny", await ask("denied"), "--note", "Not that one");
    await administer(workspace, "pause", "--caller", "eve", "--note", "Under review");
    await administer(workspace, "grants", "revoke", "gone");
    await until(async () => (await gate.post(call("send"), callers.eve)).decision?.code === "paused");
    await team.process.stop();

    const folder = folderOf(store);
    fs.rmSync(folder, { recursive: true, force: true });
    shared?.cli("save");
    for (const name of ["state", "tools.lock", ...(shared ? ["dump.rdb"] : [])])
      fs.cpSync(workspace.path(name), `${folder}/${name}`, {
        recursive: true,
        filter: (path) => !fs.statSync(path).isSocket(),
      });
    const facts = { time: Date.now(), callers, session, signIn, waiting };
    fs.writeFileSync(`${folder}/facts.json`, `${JSON.stringify(facts, null, 2)}\n`);
  });
}
