// The README's scripts on a distribution that has no apt.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { ROOT, Workspace } from "./support/callgate.js";

// The scripts look there too, whatever the PATH.
const skip = fs.existsSync("/usr/sbin/node") && "/usr/sbin has every program here";

for (const [script, programs] of [
  ["run", /^These programs are missing: node npm$/m],
  ["test", /^These programs are missing: curl jq .*chromium node npm$/m],
]) {
  test(`without apt, scripts/${script} names all that is needed, once`, { skip }, (t) => {
    const workspace = new Workspace(t);
    for (const name of ["bash", "dirname", "grep", "paste", "sort"]) {
      const place = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
      fs.symlinkSync(place, workspace.path(name));
    }
    const options = { env: { PATH: workspace.folder }, encoding: "utf8" };
    const { status, stderr } = spawnSync(`${ROOT}/scripts/${script}`, options);
    assert.equal(status, 1, stderr);
    assert.match(stderr, programs);
    assert.match(stderr, /install what Debian calls: .*cmake .*libsqlite3-dev .*nodejs/);
    assert.equal(stderr.trim().split("\n").length, 3, stderr);
  });
}
