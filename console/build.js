// Writes the console to dist/ as a flat folder of files, for the binary to embed.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";
import YAML from "yaml";

const root = path.dirname(fileURLToPath(import.meta.url));
const outdir = path.join(root, "dist");
const read = (...names) => fs.readFileSync(path.join(root, ...names), "utf8");
const write = (name, text) => fs.writeFileSync(path.join(outdir, name), text);

function licence(folder) {
  const { name, version } = JSON.parse(read(folder, "package.json"));
  const file = fs.readdirSync(path.join(root, folder)).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file to ship`);
  return `${name} ${version}\n\n${read(folder, file).trim()}\n`;
}

function licences(inputs) {
  const folders = inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  return [...new Set(folders)]
    .sort()
    .map(licence)
    .join(`\n${"-".repeat(80)}\n\n`);
}

fs.rmSync(outdir, { recursive: true, force: true });
const { metafile } = await esbuild.build({
  absWorkingDir: root,
  entryPoints: {
    app: "src/main.tsx",
    notifier: "src/notifier.js",
    index: "src/index.html",
    icon: "src/icon.svg",
  },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["es2022", "chrome111", "firefox115", "safari16.4"],
  minify: true,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
});
write("openapi.json", JSON.stringify(YAML.parse(read("openapi.yaml"), { maxAliasCount: -1 })));
write("licenses.txt", licences(Object.keys(metafile.inputs)));
