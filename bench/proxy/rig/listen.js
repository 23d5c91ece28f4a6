import { once } from "node:events";
import http from "node:http";

/** Serves HTTP from this process, and returns the origin. */
export async function listen(rig, handler) {
  const server = http.createServer({ keepAliveTimeout: 0 }, handler).listen(0, "127.0.0.1");
  rig.defer(() => server.close());
  rig.defer(() => server.closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
