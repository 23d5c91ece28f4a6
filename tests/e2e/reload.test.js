// A running proxy follows its policy's files.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { clientOf, until, Workspace } from "./support/callgate.js";
import {
  call,
  events,
  modern,
  nextMessage,
  notification,
  readReply,
  request,
  result,
} from "./support/client.js";
import { capped, passed } from "./support/limits.js";
import { event, recorder, TOOLS } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const listing = (tool) => `default: deny\ntools: {${tool}: {}}\n`;
const allows = (gate, tool) => until(async () => !(await gate.post(call(tool))).decision);

test("a file is followed when it is rewritten, renamed over, or removed for a while", async (t) => {
  const { gate, workspace } = await guarded(t, listing("a"), undefined, "--threads", "3");
  workspace.write("policy.yaml", listing("b"));
  await allows(gate, "b");
  fs.renameSync(workspace.write("draft", listing("c")), workspace.path("policy.yaml"));
  await allows(gate, "c");
  fs.rmSync(workspace.path("policy.yaml"));
  await gate.process.logs(/old one stays in force: cannot read/);
  workspace.write("policy.yaml", "defualt: allow");
  await gate.process.logs(/policy\.yaml:1:1: unknown key/);
  for (let thread = 0; thread < 3; thread++) assert.equal((await gate.post(call("c"))).decision, undefined);
  workspace.write("policy.yaml", listing("d"));
  await allows(gate, "d");
  assert.equal((await gate.post(call("c"))).decision.code, "not_listed");
});

test("a link is followed when Kubernetes swaps it, and so is an included file", async (t) => {
  const workspace = new Workspace(t);
  const publish = (version, tool) => {
    fs.mkdirSync(workspace.path(version));
    workspace.write(`${version}/tools.yaml`, listing(tool));
    fs.symlinkSync(version, workspace.path("..data_tmp"));
    fs.renameSync(workspace.path("..data_tmp"), workspace.path("..data"));
  };
  publish("..1", "a");
  fs.symlinkSync("..data/tools.yaml", workspace.path("tools.yaml"));
  workspace.write("main.yaml", "default: allow\ninclude: [tools.yaml]");
  const server = await recorder(workspace);
  const proxy = workspace.spawn(["-c", "main.yaml", "--listen", "0", "--upstream", server.url]);
  const gate = await clientOf(proxy);
  publish("..2", "b");
  await allows(gate, "b");
  assert.equal((await gate.post(call("a"))).decision.code, "not_listed");
});

test("SIGHUP reloads, and counts outlive it", async (t) => {
  const { gate, workspace } = await guarded(t, capped(2));
  assert.equal(await passed(gate, 3), 2);
  gate.process.child.kill("SIGHUP");
  await gate.process.logs(/reloaded/);
  assert.equal(await passed(gate, 1), 0);
  workspace.write("policy.yaml", capped(3).replace("cap", "renamed"));
  await gate.process.logs(/reloaded[^]*reloaded/);
  assert.equal(await passed(gate, 3), 1);
});

test("requests in flight finish under their policy, and listeners hear of the new list", async (t) => {
  const { gate, server, workspace } = await guarded(t, listing("read"), (x) => x.stream(), "--threads", "1");
  const subscribe = (id, toolsListChanged) =>
    gate.open(...modern("subscriptions/listen", { notifications: { toolsListChanged } }, id));
  const list = await gate.open(request("tools/list"));
  const [stream, asked, unasked] = [
    await gate.open(undefined, {}, { method: "GET" }),
    await subscribe(7, true),
    await subscribe(8, false),
  ].map(events);
  workspace.write("policy.yaml", listing("wipe"));
  assert.deepEqual(await nextMessage(stream), { jsonrpc: "2.0", method: "notifications/tools/list_changed" });

  server.seen[0].response.end(event(result({ tools: TOOLS })));
  assert.deepEqual((await readReply(list)).tools, ["read"]);
  const acknowledged = notification("notifications/subscriptions/acknowledged", {});
  for (const x of server.seen.slice(2)) x.response.end(event(acknowledged) + event(result({}, x.id)));
  assert.deepEqual([await nextMessage(asked), await nextMessage(unasked)], [acknowledged, acknowledged]);
  assert.deepEqual((await nextMessage(asked)).params._meta, { "io.modelcontextprotocol/subscriptionId": 7 });
  assert.deepEqual(await nextMessage(unasked), result({}, 8));
});
