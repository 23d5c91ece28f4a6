// A case's scratch folder and processes. It can stand in for the Workspace of the end-to-end tests.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Process } from "../../../tests/e2e/support/callgate.js";
import { ALL_CORES } from "./cores.js";

// Node runs "exit" listeners after process.exit(), but not when a signal ends it.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(signal, () => process.exit(128 + os.constants.signals[signal]));

class Rig {
  #cleanups = [];
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "callgate-bench-"));

  /** A cleanup must act before it returns, since nothing is awaited at exit. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, content) {
    fs.writeFileSync(this.path(name), content);
    return this.path(name);
  }

  spawn(command, { cores = ALL_CORES, stdout = "ignore", env } = {}) {
    const started = new Process("taskset", ["-c", cores, ...command], {
      cwd: this.folder,
      // Debian keeps nginx off an ordinary user's path.
      env: { PATH: `${process.env.PATH}:/usr/sbin`, HOME: this.folder, ...env },
      stdio: ["ignore", stdout, "pipe"],
    });
    this.defer(() => started.stop("SIGKILL"));
    return started;
  }

  dismantle() {
    const endings = this.#cleanups.reverse().map((cleanup) => cleanup());
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    return Promise.all(endings);
  }
}

export async function withRig(work) {
  const rig = new Rig();
  const dismantle = () => rig.dismantle();
  process.on("exit", dismantle);
  try {
    return await work(rig);
  } finally {
    process.off("exit", dismantle);
    await dismantle();
  }
}
