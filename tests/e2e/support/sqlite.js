// A workspace's SQLite store, seen from outside.
import { execFileSync } from "node:child_process";

export const DATABASE = ".local/state/callgate/state.db";

/** It waits for the lock, since callgate may be sweeping the store after it has answered. */
export const sql = (workspace, statement) =>
  execFileSync("sqlite3", ["-cmd", ".timeout 5000", workspace.path(DATABASE), statement], {
    encoding: "utf8",
  }).trim();
