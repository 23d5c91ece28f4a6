// What a process has used, from /proc.
import fs from "node:fs";

/** The scheduler counts nanoseconds, where `stat` has only hundredths of a second. */
export function cpuSeconds(pid) {
  const onCore = (thread) => parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"));
  return fs.readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + onCore(thread), 0) / 1e9;
}

const bytesAt = (text, key) => 1024 * (text.match(`\n${key}:\\s*(\\d+)`)?.[1] ?? 0);

/** The private part is what no file backs. Code is left out, since the kernel can share it or drop it. */
export function residentBytes(pid) {
  const totals = fs.readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
  return { all: bytesAt(totals, "Rss"), private: bytesAt(totals, "Anonymous") };
}

/** Zero for a process that has ended and is yet to be reaped. */
export const peakBytes = (pid) => bytesAt(fs.readFileSync(`/proc/${pid}/status`, "utf8"), "VmHWM");

export const descriptorLimit = () =>
  Number(fs.readFileSync("/proc/self/limits", "utf8").match(/Max open files\s+(\d+)/)[1]);
