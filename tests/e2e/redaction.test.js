// Masking what a server says.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { Workspace } from "./support/callgate.js";
import { call, events, nextMessage, notification, request, result, text } from "./support/client.js";
import { connect, INFO } from "./support/connect.js";
import { FILESYSTEM } from "./support/official.js";
import { event, onCall } from "./support/recorder.js";
import { guarded } from "./support/setup.js";

const TOKEN = `ghp_${"7".repeat(36)}`;
const REDACTING = `default: allow\nresources: {redact: secrets}\ntools: {read: {redact: [secrets, {regex: 'ACME-\\d{8}|4111\\d{12}'}]}}\n`;

test("what is redacted is masked wherever it stands and however it is written", async (t) => {
  const blob = (words) => Buffer.from(words).toString("base64");
  const yielded = (token, serial) => ({
    content: [
      { type: "text", text: `${"x".repeat(400_000)} ${token}` },
      { type: "text", text: JSON.stringify({ log: `line\n${token}` }) },
      { type: "resource", resource: { uri: "a:b", blob: blob(`key ${token}`) } },
    ],
    structuredContent: {
      [serial]: [serial],
      password: token === TOKEN ? "plain" : token,
      card: token === TOKEN ? 4111111111111111 : 0,
    },
  });
  const answer = onCall((x) => {
    const progress = notification("notifications/progress", {
      progressToken: 1,
      progress: 1,
      message: TOKEN,
    });
    const whole = `: ${TOKEN}\n\n${event(progress)}${event(result(yielded(TOKEN, "ACME-12345678")))}`.replace(
      /(x )g/,
      "$1\\u0067",
    );
    const cut = whole.indexOf("u0067") + 2;
    const stream = x.stream(whole.slice(0, cut));
    setTimeout(() => stream.end(whole.slice(cut)), 30);
  });
  const { gate } = await guarded(t, REDACTING, answer);
  let raw = "";
  for await (const piece of await gate.open(call("read"))) raw += piece;
  assert.doesNotMatch(raw, /7777/);
  assert.deepEqual((await gate.post(call("read"))).last.result, yielded("[masked]", "[masked]"));
  assert.deepEqual((await gate.post(call("other"))).last.result, yielded(TOKEN, "ACME-12345678"));
});

test("errors, resources, tasks and stray results are masked, and what cannot be read is not delivered", async (t) => {
  let reply;
  const { gate } = await guarded(t, REDACTING, (x) => reply(x), "--max-message", "1MiB");
  const cases = [
    [
      call("read"),
      (x) => x.send({ jsonrpc: "2.0", id: 1, error: { code: 1, message: TOKEN, data: [TOKEN] } }),
      /masked/,
    ],
    [
      request("resources/read", { uri: "a:b" }),
      (x) => x.send(result({ contents: [{ uri: "a:b", text: TOKEN }] })),
      /masked/,
    ],
    [request("tasks/result", { taskId: "t" }), (x) => x.send(result(text(TOKEN))), /masked/],
    [
      call("other"),
      (x) => x.stream().end(event(result(text(TOKEN), 9)) + event(result(text("own")))),
      /masked.*own/,
    ],
    [call("read"), (x) => x.send(`<html>${TOKEN}</html>`, 500, { "Content-Type": "text/html" }), /HTTP 500/],
    [
      call("read"),
      (x) => x.send(`{"jsonrpc":"2.0","id":1,"result":{"content":["${TOKEN}",]}}`),
      /cannot be inspected/,
    ],
    [call("read"), (x) => x.send(result(text(TOKEN + " ".repeat(2 << 20)))), /too large to inspect/],
  ];
  for (const [message, answer, expected] of cases) {
    reply = answer;
    const seen = await gate.post(message).then((got) => JSON.stringify(got.events) + got.text);
    assert.match(seen, expected);
    assert.doesNotMatch(seen, /7777/);
  }
  reply = (x) => x.stream(event(result(text(TOKEN), 5)));
  const listening = await gate.open(undefined, {}, { method: "GET" });
  assert.deepEqual((await nextMessage(events(listening))).result, text("[masked]"));
  listening.destroy();
});

test("a tool without redact still streams", async (t) => {
  const start = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"${"x".repeat(400_000)}`;
  const { gate } = await guarded(
    t,
    REDACTING,
    onCall((x) => x.stream(`data: ${start}`)),
  );
  let received = "";
  for await (const piece of await gate.open(call("other"))) if ((received += piece).includes("xxx")) break;
  assert.match(received, /xxx/);
});

test("what a real server copies into structured content is withheld and masked there too", async (t) => {
  const workspace = new Workspace(t);
  const client = new Client(INFO);
  const policy = 'default: allow\nresources: {deny: ["*.key"]}\nall_tools: {redact: secrets}\n';
  await connect(workspace, client, {
    front: "stdio",
    back: "stdio",
    server: [...FILESYSTEM, workspace.folder],
    policy,
  });
  const read = async (name, content) =>
    JSON.stringify(
      await client.callTool({ name: "read_media_file", arguments: { path: workspace.write(name, content) } }),
    );
  assert.ok((await read("plain.bin", "public")).includes(btoa("public")));
  assert.ok(!(await read("a.key", "private")).includes(btoa("private")));
  assert.ok(!(await read("a.bin", TOKEN)).includes(btoa(TOKEN)));
});
