// Follows a page of docs/tutorials as a reader would, in one bash session.
//
// A ```sh block is pasted whole, and prints nothing. In a ```console block, each line that begins
// with "$ " is a command, and the lines below it are all that it prints. Every command must succeed.
// Output that ends in ^C is from a command on a terminal, which is interrupted once it has printed that.
// After <!-- test: repeat until it matches -->, each command of the next block may take several tries.
import assert from "node:assert/strict";
import fs from "node:fs";
import { freePort, Process, ROOT, until } from "./callgate.js";

const BLOCK = /^(<!-- test: repeat until it matches -->\s+)?```(sh|console)\n(.*?)^```$/gms;
const COMMAND = /^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm;
const PATIENCE_SECONDS = 30;

function stepsOf(page) {
  return [...page.matchAll(BLOCK)].flatMap(([, repeat, kind, body]) => {
    if (kind === "sh") return [{ command: body, shown: "" }];
    assert.ok(body.startsWith("$ "), `output without a command:\n${body}`);
    return [...body.matchAll(COMMAND)].map(([, command, shown]) => ({
      command,
      shown: shown.replace(/\^C\n$/, ""),
      interrupt: shown.endsWith("^C\n"),
      repeat: Boolean(repeat),
    }));
  });
}

/** An ellipsis stands for anything, and a run of white space for any other. */
function patternOf(shown) {
  const source = shown
    .trim()
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(/\s*…[\s…]*/g, "[^]*")
    .replace(/\s+/g, "\\s+");
  return new RegExp(`^\\s*${source}\\s*$`);
}

async function withFreePorts(page) {
  const ports = new Map();
  for (const [, fixed] of page.matchAll(/127\.0\.0\.1:(\d+)/g)) {
    while (!ports.has(fixed)) {
      const port = await freePort();
      if (![...ports.values()].includes(port)) ports.set(fixed, port);
    }
  }
  return page.replace(/(?<=127\.0\.0\.1:)\d+/g, (fixed) => ports.get(fixed));
}

class Shell {
  #count = 0;

  constructor(workspace) {
    this.workspace = workspace;
    // Descriptor 3 is the keyboard of a command on a terminal.
    const stdio = ["pipe", "ignore", "pipe", "pipe"];
    const options = { env: workspace.env, cwd: workspace.folder, stdio, detached: true };
    this.bash = new Process("bash", ["--norc", "-o", "pipefail"], options);
    this.bash.child.stdin.write("trap wait EXIT\n");
    workspace.defer(() => {
      // The shell leads a process group, which has whatever a failed page left running.
      if (this.bash.running) process.kill(-this.bash.child.pid, "SIGTERM");
      return this.bash.exited;
    });
  }

  async run({ command, shown, interrupt }) {
    const name = `.step-${++this.#count}`;
    const script = this.workspace.write(name, command);
    const log = this.workspace.write(`${name}.out`, "");
    const output = () => fs.readFileSync(log, "utf8");
    const status = () => this.bash.log.match(new RegExp(`^${name} (\\d+)\n`, "m"))?.[1];
    const ended = () => status() !== undefined || !this.bash.running;
    const wait = (condition) =>
      until(condition, PATIENCE_SECONDS).catch(() => assert.fail(`stuck:\n$ ${command}\n${output()}`));

    const start = interrupt
      ? `SHELL=bash script -qefc "exec $(< '${script}')" /dev/null <&3`
      : `source '${script}' < /dev/null`;
    this.bash.child.stdin.write(`${start} &> '${log}'; echo "${name} $?" >&2\n`);
    let beforeInterrupt;
    if (interrupt) {
      await wait(() => patternOf(shown).test(output()) || ended());
      beforeInterrupt = output();
      this.bash.child.stdio[3].write("\x03");
    }
    await wait(ended);
    return { status: status(), output: beforeInterrupt ?? output() };
  }
}

export async function follow(workspace, name) {
  const steps = stepsOf(await withFreePorts(fs.readFileSync(`${ROOT}/docs/tutorials/${name}.md`, "utf8")));
  assert.ok(steps.length > 10, "the page's commands were not found");
  const shell = new Shell(workspace);
  for (const step of steps) {
    let last;
    const asShown = async () => {
      last = await shell.run(step);
      return last.status === "0" && patternOf(step.shown).test(last.output);
    };
    const passed = step.repeat ? await until(asShown, PATIENCE_SECONDS).catch(() => false) : await asShown();
    assert.ok(
      passed,
      `$ ${step.command}\nended with ${last?.status}, and printed:\n${last?.output}\nThe page shows:\n${step.shown}`,
    );
  }
}
