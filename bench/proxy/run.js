// Measures the real binary from outside, and prints Markdown.   run.js [--quick] [PART | CASE]...
import { parseArgs } from "node:util";
import accounts from "./parts/accounts.js";
import answers from "./parts/answers.js";
import costs from "./parts/costs.js";
import cpu from "./parts/cpu.js";
import crowd from "./parts/crowd.js";
import endurance from "./parts/endurance.js";
import fairness from "./parts/fairness.js";
import growth from "./parts/growth.js";
import latency from "./parts/latency.js";
import memory from "./parts/memory.js";
import merged from "./parts/merged.js";
import threads from "./parts/threads.js";
import tracing from "./parts/tracing.js";
import { CORE_COUNT } from "./rig/cores.js";
import { withRig } from "./rig/rig.js";

const PARTS = {
  cpu,
  merged,
  accounts,
  tracing,
  costs,
  fairness,
  answers,
  crowd,
  latency,
  threads,
  memory,
  endurance,
  growth,
};
const FULL = { rounds: 5, turns: 20, scale: 1 };
const QUICK = { rounds: 1, turns: 5, scale: 0.05 };

function usage(mistake) {
  console.error(`${mistake}\nUsage: node bench/proxy/run.js [--quick] [PART | CASE]...`);
  for (const [name, part] of Object.entries(PARTS))
    console.error(`  ${name}: ${Object.keys(part.cases).join(" ")}`);
  process.exit(2);
}

function readCommandLine() {
  try {
    const { values, positionals } = parseArgs({
      options: { quick: { type: "boolean" } },
      allowPositionals: true,
    });
    const known = Object.entries(PARTS).flatMap(([name, part]) => [name, ...Object.keys(part.cases)]);
    const unknown = positionals.find((word) => !known.includes(word));
    if (unknown) throw new Error(`Unknown case '${unknown}'`);
    return { effort: values.quick ? QUICK : FULL, wanted: positionals.length > 0 ? positionals : known };
  } catch (error) {
    usage(error.message);
  }
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

if (CORE_COUNT < 2) throw new Error("The benchmarks need two cores");
const { effort, wanted } = readCommandLine();
if (effort === QUICK) console.log("A quick run shows only that the benchmarks work. Do not quote it.\n");
for (const [partName, part] of Object.entries(PARTS)) {
  const cases = Object.entries(part.cases).filter(
    ([name]) => wanted.includes(partName) || wanted.includes(name),
  );
  if (cases.length === 0) continue;
  console.log(`## ${part.title}\n\n${part.method.join("\n")}\n`);
  printRow(part.columns);
  console.log(`|${"---|".repeat(part.columns.length)}`);
  for (const [, measure] of cases) (await withRig((rig) => measure(rig, effort))).forEach(printRow);
  console.log();
}
