// That the manual's links lead somewhere, and that its reference keeps up with the product.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { OPENAPI } from "./support/api.js";
import { BINARY, ROOT, Workspace } from "./support/callgate.js";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const withoutBlocks = (text) => text.replace(/^ *(`{3,}).*?^ *\1/gms, "");
const headingsOf = (text) => captures(withoutBlocks(text), /^#+ (.*)/gm);

/** As GitHub makes them, with a number after each that repeats. */
function anchorsOf(text) {
  const anchors = new Set();
  for (const heading of headingsOf(text)) {
    const plain = heading
      .replace(/\]\([^)]*\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    let anchor = plain;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${plain}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function relativeLinksOf(text) {
  const prose = withoutBlocks(text).replace(/(`+).*?\1/g, "");
  const targets = [/\]\(([^)\s]+)/g, /^\[[^\]]+\]: (\S+)/gm].flatMap((form) => captures(prose, form));
  return targets.filter((target) => !/^[a-z]+:/.test(target));
}

function leadsSomewhere(page, link) {
  const [name, anchor] = link.split("#").map(decodeURIComponent);
  const file = name ? path.join(path.dirname(page), name) : page;
  if (!fs.existsSync(path.join(ROOT, file))) return false;
  return anchor === undefined || !file.endsWith(".md") || anchorsOf(read(file)).has(anchor);
}

/** The text under a heading, up to the next of its level or above; empty if there is no such heading. */
function sectionOf(text, heading) {
  const [level] = heading.split(" ");
  const [, rest = ""] = withoutBlocks(text).split(`\n${heading}\n`);
  return rest.split(new RegExp(`^#{1,${level.length}} `, "m"))[0];
}

test("every relative link leads to a file, and to a heading in it", (t) => {
  const tracked = spawnSync("git", ["ls-files", "-z", "*.md"], { cwd: ROOT, encoding: "utf8" });
  if (tracked.status !== 0) return t.skip("this is not a Git checkout");
  const pages = tracked.stdout.split("\0").filter(Boolean);
  assert.ok(pages.includes("README.md"));
  const broken = pages.flatMap((page) =>
    relativeLinksOf(read(page))
      .filter((link) => !leadsSomewhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("each command's section has all its flags, or links to the shared ones", (t) => {
  const workspace = new Workspace(t);
  const page = read("docs/reference/commands.md");
  const help = (...command) => workspace.run(...command, "--help").stdout;
  const commands = captures(help(), /^callgate ([a-z]+) {2}/gm);
  assert.ok(commands.includes("serve") && commands.includes("completions"));

  const shared = (name) => sectionOf(page, `### ${name} flags`);
  const linked = {
    "#server-flags": shared("Server"),
    "#sandbox-flags": shared("Sandbox"),
    "#state-flags": shared("State"),
    "#listing-flags": shared("Listing") + shared("Server") + shared("Sandbox"),
  };
  const missingFrom = (heading, usage) => {
    const own = sectionOf(page, `## ${heading}`);
    if (!own) return [heading];
    const text = own + relativeLinksOf(own).map((link) => linked[link] ?? "");
    const named = new Set(["--help", "--version", ...captures(text, /`(--?[a-z][a-z-]*)/g)]);
    // One spelling of each flag is enough.
    return captures(usage, /^ {2}(-\S+)/gm)
      .filter((spellings) => !spellings.split(",").some((flag) => named.has(flag)))
      .map((spellings) => `${heading}: ${spellings}`);
  };
  assert.deepEqual(missingFrom("Guard one server", help()), []);
  assert.deepEqual(
    commands.flatMap((command) => missingFrom(command, help(command))),
    [],
  );
});

test("every key of the config is in its reference", () => {
  const page = read("docs/reference/config.md");
  const keys = captures(read("src/config/keys.h"), /Key\{"([^"]+)"/g);
  assert.ok(keys.includes("listen"));
  assert.deepEqual(
    keys.filter((key) => !page.includes(`\`${key}\``)),
    [],
  );
});

test("the API's reference has exactly its routes, each with its least role", () => {
  const routes = Object.entries(OPENAPI.paths).flatMap(([route, methods]) =>
    Object.entries(methods)
      .filter(([method]) => method !== "parameters")
      .map(
        ([method, { "x-needs": role }]) =>
          `\`${method.toUpperCase()} /api${route}\` | ${role === "nobody" ? "none" : role}`,
      ),
  );
  const rows = captures(read("docs/reference/api.md"), /^\| (`[A-Z]+ \/api\S+` \| \w+)/gm);
  assert.deepEqual(rows.sort(), routes.sort());
});

test("each heading of the troubleshooting page is in the product's own words", () => {
  const binary = fs.readFileSync(BINARY);
  const messages = captures(read("docs/troubleshooting.md"), /^### (.*)/gm);
  assert.ok(messages.length > 0);
  const unknown = messages.filter((heading) => {
    const parts = heading.match(/^`(.*)`$/)?.[1].split("…");
    return !parts?.every((part) => binary.includes(part));
  });
  assert.deepEqual(unknown, []);
});
