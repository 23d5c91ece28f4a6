// The pages of docs/tutorials, run as they stand. CALLGATE_TARBALL names a release to install from.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { promisify } from "node:util";
import { BINARY, Workspace } from "./support/callgate.js";
import { FILESYSTEM, MEMORY } from "./support/official.js";
import { follow } from "./support/tutorial.js";

const RELEASE = "callgate-0.2.0-linux-x86_64";
const quoted = (words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** Stands in for npx, with the servers that are installed here. */
const NPX = `#!/bin/sh
package="$1 $2"
shift 2
case $package in
  "-y @modelcontextprotocol/server-filesystem") exec ${quoted(FILESYSTEM)} "$@" ;;
  "-y @modelcontextprotocol/server-memory") exec ${quoted(MEMORY)} "$@" ;;
esac
echo "the tests have no server for npx $package" >&2
exit 1
`;

/** A home folder whose PATH has that npx, and opens no browser. */
function home(t) {
  const workspace = new Workspace(t);
  fs.mkdirSync(workspace.path("bin"));
  fs.writeFileSync(workspace.path("bin/npx"), NPX, { mode: 0o755 });
  fs.writeFileSync(workspace.path("bin/xdg-open"), "#!/bin/sh\n", { mode: 0o755 });
  workspace.env.PATH = `${workspace.path("bin")}:${workspace.env.PATH}`;
  return workspace;
}

async function provideTarball(workspace) {
  const given = process.env.CALLGATE_TARBALL;
  if (given) return fs.symlinkSync(path.resolve(given), workspace.path(path.basename(given)));
  for (const folder of ["bin", "share"])
    fs.mkdirSync(workspace.path(`${RELEASE}/${folder}`), { recursive: true });
  fs.symlinkSync(BINARY, workspace.path(`${RELEASE}/bin/callgate`));
  const words = ["--dereference", "-I", "gzip -1", "-cf", `${RELEASE}.tar.gz`, RELEASE];
  await promisify(execFile)("tar", words, { cwd: workspace.folder });
}

test("guard your desktop", async (t) => {
  const workspace = home(t);
  await provideTarball(workspace);
  await follow(workspace, "desktop");
});

for (const [title, page] of [
  ["run it for a team", "team"],
  ["roll out a stricter policy", "rollout"],
]) {
  test(title, async (t) => {
    const workspace = home(t);
    fs.symlinkSync(BINARY, workspace.path("bin/callgate"));
    await follow(workspace, page);
  });
}
