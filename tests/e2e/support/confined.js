// Runs callgate as each kind of user on each kind of machine, in front of a server with a shell.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";
import { BINARY, ROOT } from "./callgate.js";
import { call } from "./client.js";

export const SHELL = [process.execPath, `${ROOT}/tests/e2e/servers/shell.js`];
export const without = (means) => [path.join(path.dirname(BINARY), "tests/without"), means];
const NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

const works = ([program, ...words]) => spawnSync(program, words, { input: "" }).status === 0;
const hasNamespaces = works(["unshare", "--user", "--map-current-user", "--mount", "true"]);
const landlock = spawnSync("perl", ["-e", "print syscall(444, 0, 0, 1)"], { encoding: "utf8" }).stdout;
const USERS = [["", []]];
if (works([...NOBODY, BINARY, "--version"]) && works([...NOBODY, ...SHELL]))
  USERS.push([", as a plain user", NOBODY]);

/** Those that this kernel can stand in for. */
export const MACHINES = [
  { name: "with namespaces", has: hasNamespaces, words: [], narrows: Number(landlock) > 0 },
  { name: "without Landlock", has: hasNamespaces, words: without("landlock"), narrows: false },
  { name: "with Landlock alone", has: Number(landlock) >= 6, words: without("namespaces"), narrows: true },
]
  .filter(({ has }) => has)
  .flatMap((machine) =>
    USERS.map(([user, words]) => ({
      ...machine,
      name: machine.name + user,
      hasNamespaces: !machine.words.includes("namespaces"),
      /** Call it once the files are written. */
      enter(workspace) {
        workspace.launcher = [...words, ...machine.words];
        if (words.length > 0) execFileSync("chown", ["-hR", "65534:65534", workspace.folder]);
      },
    })),
  );

export async function shellAt(gate, headers) {
  const session = await gate.initialize(headers);
  const send = (command) => gate.post(call("sh", { command }), session);
  return {
    send,
    async can(command) {
      const { last } = await send(command);
      assert.equal(last.result?.isError, false, `${command}: ${JSON.stringify(last)}`);
      return last.result.content[0].text.trim();
    },
    async cannot(...commands) {
      for (const command of commands) {
        const reply = await send(command);
        assert.equal(reply.last.result?.isError, true, `${command}: ${reply.text}`);
        assert.equal(reply.decision, undefined);
      }
    },
  };
}
