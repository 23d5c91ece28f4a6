// A TCP relay on loopback that can make a server's replies late, and keeps their order.
import { once } from "node:events";
import net from "node:net";

/** While `pace` is set, each piece of a reply waits for what it returns. `onRequest` sees each piece sent. */
export async function relayTo(workspace, port) {
  const relay = { pace: undefined, onRequest: undefined };
  const clients = new Set();
  const listener = net.createServer({ noDelay: true }, (client) => {
    const server = net.connect({ host: "127.0.0.1", port, noDelay: true });
    let queue = Promise.resolve();
    const inTurn = (act) => (queue = Promise.all([queue, relay.pace?.()]).then(act));
    clients.add(client);
    client.on("data", (piece) => (relay.onRequest?.(piece), server.write(piece)));
    client.on("error", () => {}).on("close", () => (clients.delete(client), server.destroy()));
    server.on("data", (piece) => inTurn(() => client.write(piece)));
    server.on("error", () => {}).on("close", () => inTurn(() => client.destroy()));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  workspace.defer(() => (listener.close(), clients.forEach((client) => client.destroy())));
  return Object.assign(relay, { port: listener.address().port });
}
