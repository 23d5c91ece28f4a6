// nginx, which deals requests to daemons in turn.
import { freePort, Process, until } from "./callgate.js";
import { RawClient } from "./client.js";

/** Runs nginx with this in its `http` block. */
export function nginx(workspace, http) {
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${workspace.path(kind)};`,
  );
  const config = `daemon off; master_process off; pid ${workspace.path("nginx.pid")}; events {}
http { access_log off; ${folders.join(" ")} ${http} }`;
  const running = new Process("nginx", ["-e", "stderr", "-c", workspace.write("nginx.conf", config)], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  workspace.defer(() => running.stop());
}

export async function balancer(workspace, nodes, given) {
  const origin = given ?? `http://127.0.0.1:${await freePort()}`;
  const http = `
  upstream callgate { ${nodes.map((node) => `server ${new URL(node.origin).host};`).join(" ")} }
  server {
    listen ${new URL(origin).host};
    location / {
      proxy_pass http://callgate;
      proxy_http_version 1.1;
      proxy_set_header Host $host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }
  }`;
  nginx(workspace, http);
  await until(() =>
    fetch(`${origin}/readyz`).then(
      (reply) => reply.ok,
      () => false,
    ),
  );
  return new RawClient(`${origin}/mcp/one`);
}
