// Changing a policy from the console.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import {
  button,
  confirm,
  goTo,
  isGone,
  region,
  rewrite,
  sees,
  TOKENS,
  toolRow,
  withConsole,
} from "./support/browser.js";
import { until } from "./support/callgate.js";
import { call } from "./support/client.js";

const POLICY = `# The shop's rules
default: deny

tools:
  read: {} # harmless
  # Ask before changing this
  wipe: {}
`;

const editor = (page) => page.getByRole("textbox", { name: "Policy", exact: true });
const onDisk = (workspace) => fs.readFileSync(workspace.path("shop.yaml"), "utf8");

async function editing(t, policy = POLICY, options = {}) {
  const setup = await withConsole(t, policy, options);
  const page = await setup.open();
  await goTo(page, "Policy");
  return { ...setup, page };
}

async function append(page, text) {
  await editor(page).press("Control+End");
  await page.keyboard.insertText(text);
}

async function save(page) {
  await button(page, "Changes").click();
  await button(page, "Save").click();
}

test("one click drafts a denial, which is reviewed, replayed, saved with its comments, and enforced", async (t) => {
  const { workspace, gate, open } = await withConsole(t, POLICY);
  for (const tool of ["wipe", "wipe", "read"])
    assert.equal((await gate.post(call(tool))).decision, undefined);
  const page = await open();
  await goTo(page, "Servers");
  const wipe = page.getByRole("listitem", { name: "wipe" });
  await sees(wipe, "Allowed");
  await button(wipe, "Deny").click();

  await sees(page.getByLabel("Your changes"), "action: deny");
  await sees(region(page, "Replay"), "2 of 3 calls would be decided differently");
  await button(page, "Try").click();
  await sees(region(page, "Try a call"), "Refuses");
  assert.equal(onDisk(workspace), POLICY);

  await button(page, "Save").click();
  await sees(page, /^In force$/);
  for (const comment of POLICY.match(/#.*/g)) assert.ok(onDisk(workspace).includes(comment), comment);
  assert.equal((await gate.post(call("wipe"))).decision.code, "denied");
  await goTo(page, "Servers");
  await sees(wipe, "Denied");
});

test("the loader's diagnostics are listed and marked in the text, and a mistake cannot be saved", async (t) => {
  const { page } = await editing(t);
  await sees(page, "No mistakes");
  await append(page, '  "🙂": {actoin: deny}\n');
  await sees(region(page, "Diagnostics"), "actoin");
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "actoin");
  await button(page, "Review").click();
  assert.ok(await button(page, "Save").isDisabled());

  await button(page, "Line 8").click();
  await page.locator(".cm-focused").waitFor();
  for (let count = 0; count < "actoin".length; count++) await page.keyboard.press("Delete");
  await page.keyboard.insertText("action");
  await isGone(region(page, "Diagnostics"), /^Mistake$/);
});

test("a concurrent edit is shown, neither text is lost, and CRLFs stay", async (t) => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const { workspace, page } = await editing(t, crlf(POLICY));
  await append(page, "  mine: {}\n");
  const theirs = crlf(POLICY.replace("default: deny", "default: deny\nhide: [theirs]"));
  workspace.write("shop.yaml", theirs);

  await save(page);
  await sees(page, "Not saved");
  await sees(region(page, "The other change"), "theirs");
  assert.equal(onDisk(workspace), theirs);
  await button(page, "Keep both").click();
  await save(page);
  await sees(page, "Saved.");
  assert.equal(onDisk(workspace), theirs + crlf("  mine: {}\n"));
});

test("edits of the same line are not merged, and the person chooses", async (t) => {
  const { workspace, page } = await editing(t);
  await append(page, "  more: {}\n");
  workspace.write("shop.yaml", `${POLICY}  more: {action: deny}\n`);
  await save(page);
  await sees(page, "touches the same lines");
  assert.equal(await button(page, "Keep both").count(), 0);
  await button(page, "Keep only mine").click();
  await save(page);
  await until(() => onDisk(workspace) === `${POLICY}  more: {}\n`);
});

test("a draft outlives navigation and the session, and warns before the tab closes", async (t) => {
  const { page } = await editing(t);
  await append(page, "  kept: {}\n");
  await goTo(page, "Limits");
  await goTo(page, "Policy");
  await sees(editor(page), "kept");

  await page.context().clearCookies();
  await page.getByLabel("Admin token").fill(TOKENS.admin);
  await page.keyboard.press("Enter");
  await sees(editor(page), "kept");

  const [warning] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  assert.equal(warning.type(), "beforeunload");
  await warning.dismiss();
});

test("with saving off, a draft can be downloaded", async (t) => {
  const { page } = await editing(t, POLICY, { admin: { edit_policy: false } });
  await sees(page, "but not save them");
  await append(page, "  more: {}\n");
  await button(page, "Review").click();
  assert.ok(await button(page, "Save").isDisabled());
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.equal(download.suggestedFilename(), "shop.yaml");
  assert.equal(fs.readFileSync(await download.path(), "utf8"), `${POLICY}  more: {}\n`);
});

test("a misspelt tool and a syntax error are flagged at their own lines, in their own files", async (t) => {
  const before = (workspace) => workspace.write("more.yaml", "default: allow\n");
  const { workspace, page } = await editing(t, `include: [more.yaml]\n${POLICY.replace("read:", "raed:")}`, {
    before,
  });
  const diagnostics = region(page, "Diagnostics");
  await sees(diagnostics, 'Line 6 the server has no tool "raed"; did you mean "read"?');
  await goTo(page, "Servers");
  await sees(page, 'shop.yaml:6: the server has no tool "raed"');

  await goTo(page, "Policy");
  await append(page, "  open: {action: deny\n  next: {}\n  last: {}\n");
  await sees(diagnostics, "Line 9 a `{` opens on this line");
  workspace.write("more.yaml", "default: allow\nhied: [x]\n");
  await confirm(page, "Discard", "Discard");
  await sees(diagnostics, "more.yaml:2");
});

test("the review says what gets wider, with the example call", async (t) => {
  const policy = "default: deny\ntools:\n  read: {conditions: [{path: args.n, op: lte, value: 5}]}\n";
  const { page } = await editing(t, policy);
  await rewrite(page, policy.replace("5", "500"));
  await button(page, "Review").click();
  const review = region(page, "What changes");
  await sees(review, "It gets wider in 1 way.");
  await sees(review, /read \{"n":\d+\} was condition failed, and is now allowed/);
});

test("undo after a save leaves what somebody else has changed since", async (t) => {
  const { workspace, page } = await editing(t);
  await append(page, "  mine: {}\n");
  await save(page);
  await sees(page, "Saved.");
  workspace.write("shop.yaml", onDisk(workspace).replace("default: deny", "default: deny\nhide: [theirs]"));
  await sees(editor(page), "theirs");
  for (let count = 0; count < 3; count++) await editor(page).press("Control+z");
  await append(page, "  later: {}\n");
  await save(page);
  await until(() => onDisk(workspace).includes("later"));
  assert.match(onDisk(workspace), /hide: \[theirs\]/);
});

test("text that is typed during a slow save is kept as a draft", async (t) => {
  const { workspace, page } = await editing(t);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/api/servers/shop/policy", async (route) => {
    if (route.request().method() === "PUT") await released;
    await route.continue();
  });
  await append(page, "  first: {}\n");
  await save(page);
  await button(page, "Edit").click();
  await append(page, "  second: {}\n");
  release();
  await sees(page, "Saved, but not what you typed meanwhile.");
  assert.equal(onDisk(workspace), `${POLICY}  first: {}\n`);
  await save(page);
  await until(() => onDisk(workspace) === `${POLICY}  first: {}\n  second: {}\n`);
});

for (const [style, text, mine, theirs, both] of [
  [
    "at the same line",
    POLICY,
    `${POLICY}  mine: {}\n`,
    `${POLICY}  theirs: {}\n`,
    `${POLICY}  theirs: {}\n  mine: {}\n`,
  ],
  [
    "within one line",
    ...["", ", mine: {}", ", theirs: {}", ", theirs: {}, mine: {}"].map(
      (more) => `default: deny\ntools: {read: {}${more}}\n`,
    ),
  ],
  [
    "under the last tool",
    ...["", "    action: deny\n", "  theirs:\n", "    action: deny\n  theirs:\n"].map(
      (more) => `default: deny\ntools:\n  read:\n    name: r\n${more}`,
    ),
  ],
]) {
  test(`what the file and the draft have each gained ${style} can both be kept`, async (t) => {
    const { workspace, page } = await editing(t, text);
    await rewrite(page, mine);
    workspace.write("shop.yaml", theirs);
    await save(page);
    await sees(page, "Not saved");
    await button(page, "Keep both").click();
    assert.equal(await page.getByText("Not saved").count(), 0);
    await save(page);
    await sees(page, "Saved.");
    assert.equal(onDisk(workspace), both);
  });
}

test("Limit shows the limit that a tool has, and replaces it only when told to", async (t) => {
  const { open } = await withConsole(t, "default: deny\ntools:\n  read:\n    rate_limit: 5/day\n");
  const page = await open();
  for (const [replaces, verdict] of [
    [false, "Nothing gets wider."],
    [true, "It gets wider in 1 way."],
  ]) {
    await goTo(page, "Servers");
    await button(toolRow(page, "read"), "Limit").click();
    await sees(page.getByRole("dialog"), "limits it to 5 calls a day");
    await page.getByLabel("Calls", { exact: true }).fill("60");
    await page.getByLabel("Replace its own rate limit").setChecked(replaces);
    await button(page, "Draft").click();
    await sees(region(page, "What changes"), verdict);
    await confirm(page, "Discard", "Discard");
  }
});

for (const [clash, text, mine, theirs] of [
  ["run into one name", ...["", "wipe", "read"].map((name) => `default: allow\nhide: [${name}]\n`)],
  [
    "move a rule to another tool",
    ...["  wipe:\n", "  wipe:\n    action: deny\n", ""].map(
      (more) => `default: deny\ntools:\n  read:\n${more}`,
    ),
  ],
]) {
  test(`edits that would ${clash} are not merged`, async (t) => {
    const { workspace, page } = await editing(t, text);
    await rewrite(page, mine);
    workspace.write("shop.yaml", theirs);
    await sees(page, "touches the same lines");
  });
}
