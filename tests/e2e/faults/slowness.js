// Ways to make each step of a store take about `ms`. Each returns `hasDelayed`, and `mend` to undo it.
import { setTimeout as sleep } from "node:timers/promises";
import { Process } from "../support/callgate.js";
import { DATABASE } from "../support/sqlite.js";

export function slowRedis({ relay }, ms) {
  let hasDelayed = false;
  relay.pace = () => ((hasDelayed = true), sleep(ms));
  return { hasDelayed: () => hasDelayed, mend: () => (relay.pace = undefined) };
}

/** Another process holds the write lock, and lets go for too short a time for all of a call's steps. */
export function slowSqlite({ workspace }, ms) {
  const holder = new Process("sqlite3", ["-cmd", ".timeout 1000", workspace.path(DATABASE)], {
    stdio: "pipe",
  });
  workspace.defer(() => holder.stop("SIGKILL"));
  const input = holder.child.stdin.on("error", () => {});
  let [hasDelayed, isOn] = [false, true];
  // It prints a line each time that it has the lock, so its work never piles up on a slow machine.
  const take = () => isOn && input.write("BEGIN IMMEDIATE;\nSELECT 1;\n");
  holder.child.stdout.on("data", async () => {
    hasDelayed = true;
    await sleep(ms);
    if (isOn) input.write("COMMIT;\n");
    await sleep(1);
    take();
  });
  take();
  return { hasDelayed: () => hasDelayed, mend: () => ((isOn = false), input.end(), holder.exited) };
}
