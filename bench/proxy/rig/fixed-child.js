// A server on stdio that answers each call with the result in a file. Without a file, it stops reading.
import fs from "node:fs";
import readline from "node:readline";
import { GREETING } from "./session-server.js";

const resultOf = (response) => Buffer.from(JSON.stringify(JSON.parse(response).result));
const result = process.argv[2] && resultOf(fs.readFileSync(process.argv[2]));

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  // The official SDK writes the id last.
  for (const part of [
    '{"result":',
    method === "initialize" ? resultOf(GREETING) : result,
    `,"jsonrpc":"2.0","id":${id}}\n`,
  ])
    process.stdout.write(part);
  if (!result) setTimeout(() => process.kill(process.pid, "SIGSTOP"), 50);
});
