// A client that repeats one request on a bare socket, light enough to be timed and to come in thousands.
import net from "node:net";
import { CALL, HEADERS, RESULT } from "./messages.js";

const PATIENCE_MS = 20_000;

export class Connection {
  #socket;
  #request;
  #received = "";
  #waiting = null;

  constructor({ url, headers }, { method = "POST", body = CALL, expected = RESULT } = {}) {
    const { host, hostname, port, pathname } = new URL(url);
    const fields = { Host: host, ...HEADERS, ...headers, "Content-Length": Buffer.byteLength(body) };
    const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
    this.#request = Buffer.from(`${method} ${pathname} HTTP/1.1\r\n${lines.join("")}\r\n${body}`);

    const fail = (cause) => this.#waiting?.reject(new Error(`${url}: ${cause}, after: ${this.#received}`));
    this.#socket = net.connect({ host: hostname, port, noDelay: true, timeout: PATIENCE_MS });
    this.#socket.on("timeout", () => fail("the server's answer did not come"));
    this.#socket.on("error", fail).on("close", () => fail("closed"));
    this.#socket.on("data", (data) => {
      this.#received += data.latin1Slice();
      if (this.#received.includes(expected)) this.#waiting.resolve();
    });
  }

  get open() {
    return !this.#socket.destroyed;
  }

  /** Resolves when what is expected has arrived, so a refusal never counts as an answer. */
  ask() {
    return new Promise((resolve, reject) => {
      if (!this.open) throw new Error("A connection was closed between requests");
      this.#waiting = { resolve, reject };
      this.#received = "";
      this.#socket.write(this.#request);
    });
  }

  close() {
    this.#socket.destroy();
  }
}

export function connectMany(rig, target, count, options) {
  const connections = Array.from({ length: count }, () => new Connection(target, options));
  rig.defer(() => connections.forEach((connection) => connection.close()));
  return connections;
}
