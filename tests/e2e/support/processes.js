// Finds processes in /proc.
import assert from "node:assert/strict";
import fs from "node:fs";

/** Also true of a zombie. */
export const exists = (pid) => fs.existsSync(`/proc/${pid}`);

/** The ids of the processes that its main thread started. */
export const childrenOf = (pid) =>
  fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];

const allProcesses = () => fs.readdirSync("/proc").map(Number).filter(Boolean);

function parentOf(pid) {
  try {
    return Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/^PPid:\s*(\d+)/m)[1]);
  } catch {
    return undefined;
  }
}

/** Before Linux 6.12, a server is the child of its sandbox's first process. */
export function descendantsOf(pid) {
  const parents = allProcesses().map((each) => [each, parentOf(each)]);
  const below = (top) => parents.flatMap(([each, parent]) => (parent === top ? [each, ...below(each)] : []));
  return below(pid);
}

/**
 * The ids of the live processes in a report of the untidy server, as this process knows them. Before Linux 6.12,
 * the sandbox numbers its processes itself.
 */
export function processesIn({ namespace, pid, grandchild }) {
  const isInside = (outer, inner) => {
    try {
      return (
        fs.readlinkSync(`/proc/${outer}/ns/pid`) === namespace &&
        new RegExp(`^NSpid:.*\\t${inner}$`, "m").test(fs.readFileSync(`/proc/${outer}/status`, "utf8"))
      );
    } catch {
      // It has ended, or is another user's.
      return false;
    }
  };
  const find = (inner) =>
    allProcesses().find((outer) => isInside(outer, inner)) ?? assert.fail(`no process ${inner}`);
  return { pid: find(pid), grandchild: grandchild && find(grandchild) };
}
