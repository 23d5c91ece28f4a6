// A caller that repeats one request on many connections, as its parent's first message says. The next asks how often.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { HEADERS } from "./messages.js";

const [{ target, body, connections, leavesAfterMs }] = await once(process, "message");
const { hostname, port } = new URL(target.url);
const bytes = body && Buffer.from(body);
const agent = new http.Agent({ keepAlive: true });
let sent = 0;
process.on("message", () => process.send(sent));

function post(options) {
  const headers = { ...HEADERS, ...target.headers };
  return http.request(target.url, { method: "POST", headers, ...options }).end(bytes);
}

async function askAndRead() {
  const [answer] = await once(post({ agent }), "response");
  await finished(answer.resume());
}

/** Without a body, it only connects. */
async function askAndLeave() {
  const open = body ? post({ agent: false }).on("response", () => {}) : net.connect(port, hostname);
  open.on("error", () => {});
  await sleep(leavesAfterMs);
  open.destroy();
}

for (let lane = 0; lane < connections; lane++) {
  (async () => {
    for (;;) {
      sent += 1;
      await (leavesAfterMs ? askAndLeave() : askAndRead()).catch(() => sleep(10));
    }
  })();
}
