// nginx in its two roles: a server that costs next to nothing, and the proxy to compare with.
import { freePort } from "../../../tests/e2e/support/callgate.js";
import { send } from "./client.js";
import { event, RESULT } from "./messages.js";

const KEEP_ALIVE = "keepalive_requests 2000000000;";

async function startNginx(rig, { cores, tls, upstream = "", site }) {
  const port = await freePort();
  const scratch = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"].map((use) => `${use}_temp_path .;`);
  const secure =
    tls && `ssl_certificate ${tls.certificate}; ssl_certificate_key ${tls.key}; ssl_protocols TLSv1.3;`;
  const config = rig.write(
    `nginx-${port}.conf`,
    `daemon off;
    master_process off;
    error_log stderr notice;
    pid nginx-${port}.pid;
    events { worker_connections 1024; }
    http {
      ${scratch.join(" ")}
      ${upstream}
      server {
        listen 127.0.0.1:${port} ${tls ? "ssl" : ""};
        ${secure ?? ""}
        ${KEEP_ALIVE}
        client_max_body_size 0;
        ${site}
      }
    }`,
  );
  const process = rig.spawn(["nginx", "-p", rig.folder, "-e", "stderr", "-c", config], { cores });
  await process.logs(/event method/);
  return { pid: process.child.pid, url: `${tls ? "https" : "http"}://127.0.0.1:${port}/mcp`, port };
}

/** Gives every request the same answer, and `served()` counts them. Those not of `only.size` go to `only.otherwise`. */
export async function startFixedServer(rig, { answer = RESULT, sse = false, cores, only } = {}) {
  const body = sse ? event(answer) : answer;
  const file = `answer-${body.length}`;
  rig.write(file, body);
  // A string in the config cannot be long, and nginx gives a file to a POST only as its error page.
  const reply = body.length < 1000 ? `return 200 '${body}';` : `error_page 418 =200 /${file}; return 418;`;
  const detour = only ? `if ($content_length != ${only.size}) { proxy_pass ${only.otherwise}; break; }` : "";
  const site = `access_log off;
    default_type ${sse ? "text/event-stream" : "application/json"};
    root .;
    sendfile on;
    location = /mcp { ${detour} ${reply} }
    location = /status { stub_status; }`;
  const server = await startNginx(rig, { cores, site });
  let inquiries = 0;
  async function served() {
    const { content } = await send({ url: new URL("/status", server.url) }, "GET");
    return content.match(/requests\s+\d+ \d+ (\d+)/)[1] - ++inquiries;
  }
  return { ...server, served };
}

/** Tuned as its operator would: connections are reused, streams flow, and no body goes to the disk. */
export async function startRelay(rig, server, { cores, tls }) {
  const upstream = `upstream mcp { server 127.0.0.1:${server.port}; keepalive 256; ${KEEP_ALIVE} }`;
  const site = `access_log access.log;
    client_body_buffer_size 256k;
    location / {
      proxy_pass http://mcp;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_buffering off;
      proxy_buffer_size 64k;
      proxy_buffers 4 64k;
    }`;
  return { ...(await startNginx(rig, { cores, tls, upstream, site })), server };
}
