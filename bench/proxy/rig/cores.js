// Which process runs where.
import { execFileSync } from "node:child_process";
import fs from "node:fs";

function expand(range) {
  const [first, last = first] = range.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

export const ALL_CORES = fs.readFileSync("/proc/self/status", "utf8").match(/Cpus_allowed_list:\s*(\S+)/)[1];
const cores = ALL_CORES.split(",").flatMap(expand);

export const CORE_COUNT = cores.length;
export const LOAD_CORE = cores[0];
export const PROXY_CORE = cores.at(-1);

export function pin(pid, list) {
  execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", list, pid]);
}
