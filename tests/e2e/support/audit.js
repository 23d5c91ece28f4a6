import { execFileSync } from "node:child_process";
import fs from "node:fs";

export const AUDIT = ".local/state/callgate/audit";

/** A file may be compressed at any moment. */
function textOf(file) {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return execFileSync("zstd", ["-dc", `${file}.zst`], { encoding: "utf8", maxBuffer: Infinity });
  }
}

/** The complete records of a workspace's audit log, of one type. */
export function records(workspace, type) {
  const folder = workspace.path(AUDIT);
  const names = new Set(fs.readdirSync(folder).flatMap((name) => name.match(/^[^.].*\.jsonl/) ?? []));
  const lines = [...names].flatMap((name) => textOf(`${folder}/${name}`).split("\n").slice(0, -1));
  return lines.map((line) => JSON.parse(line)).filter((record) => record.type === type);
}

/** The file is there before its room is taken. */
export const hasReserve = (stateFolder) =>
  fs.statSync(`${stateFolder}/reserve`, { throwIfNoEntry: false })?.size > 0;

/** Waits for requests for approval, and returns them. */
export async function pending(workspace, flags = []) {
  for (;;) {
    const requests = JSON.parse((await workspace.runAside("approvals", "list", "--json", ...flags)).stdout);
    if (requests.length > 0) return requests;
  }
}
