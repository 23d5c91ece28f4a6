// People sign in to the console through a real OpenID provider.
import assert from "node:assert/strict";
import test from "node:test";
import { pending, records } from "./support/audit.js";
import { button, sees, visit } from "./support/browser.js";
import { freePort, Workspace } from "./support/callgate.js";
import { call } from "./support/client.js";
import { agreeAs, CLIENT, people } from "./support/people.js";
import { recorder } from "./support/recorder.js";
import { bearer, daemon } from "./support/team.js";

async function withProvider(t) {
  const workspace = new Workspace(t);
  const url = `http://127.0.0.1:${await freePort()}`;
  const company = await people(workspace, { redirects: [`${url}/`] });
  const policy = workspace.write("p.yaml", "tools: {pay: {action: require_approval, approvers: [finance]}}");
  const oidc = {
    issuer: company.url,
    ...CLIENT,
    roles_claim: "groups",
    roles: { admin: "platform", approver: ["support"] },
  };
  const config = {
    auth: { jwt: [{ issuer: company.url, name_claim: "username" }] },
    admin: { listen: new URL(url).host, oidc },
    approvals: { hold: "0s" },
    servers: { shop: { url: (await recorder(workspace)).url, policy } },
  };
  const team = await daemon(workspace, config);
  async function signIn(name, hash = "") {
    const page = await visit(workspace, `${url}/${hash}`, { elsewhere: [company.url] });
    await button(page, "Sign in with 127.0.0.1").click();
    await agreeAs(page, company, name);
    return page;
  }
  const pay = async (sub) =>
    team
      .at("shop")
      .post(call("pay"), bearer(await company.sign({ sub, username: `${sub}1`, aud: team.origin })));
  return { workspace, url, company, config, team, signIn, pay };
}

const ask = (page, method, path, body) =>
  page.evaluate(
    async (asked) => {
      const headers = {
        "X-CSRF-Token": localStorage.getItem("callgate.csrf"),
        "Content-Type": "application/json",
      };
      const answer = await fetch(`api${asked.path}`, {
        method: asked.method,
        headers,
        body: JSON.stringify(asked.body),
      });
      return { status: answer.status, ...(await answer.json()) };
    },
    { method, path, body },
  );

test("roles come from claims, an approval bears a name, and nobody approves their own call", async (t) => {
  const { workspace, config, team, signIn, pay } = await withProvider(t);
  const page = await signIn("bob", "#/limits");
  await page.getByRole("heading", { level: 1, name: "Limits" }).waitFor();
  assert.doesNotMatch(page.url(), /code=/);
  const { name, level } = await ask(page, "GET", "/session");
  assert.deepEqual([name, level], ["bob@example.com", "approver"]);

  const approve = (reply) =>
    ask(page, "POST", `/approvals/${reply.decision.approvalId}`, { decision: "approve" });
  assert.match((await approve(await pay("bob"))).error, /your own call/);
  assert.equal((await approve(await pay("ann"))).status, 200);
  assert.equal(records(workspace, "approval").at(-1).by, "bob@example.com");
  assert.equal((await pending(workspace)).length, 1);

  config.admin.oidc.roles = { admin: "platform" };
  await team.reload(config);
  assert.equal((await ask(page, "GET", "/session")).status, 401);
});

test("no role, an unverified address or another browser's sign-in opens the console", async (t) => {
  const { workspace, url, company, signIn } = await withProvider(t);
  await sees(await signIn("eve"), "takes the role viewer");
  await sees(await signIn("guest"), "no verified email");
  const begun = await fetch(`${url}/api/sign-in`, {
    method: "POST",
    headers: { Origin: url, "Content-Type": "application/json" },
    body: "{}",
  });
  const page = await visit(workspace, (await begun.json()).url, { elsewhere: [url] });
  await agreeAs(page, company, "ann");
  await sees(page, "not begun in this browser");
  assert.deepEqual(records(workspace, "admin"), []);
});
