// Calls the admin API, and holds every answer against its OpenAPI description.
import assert from "node:assert/strict";
import fs from "node:fs";

import Ajv from "ajv/dist/2020.js";
import YAML from "yaml";

import { adminOriginOf, ROOT, Workspace } from "./callgate.js";
import { RawClient } from "./client.js";
import { recorder } from "./recorder.js";
import { bearer, daemon } from "./team.js";

export const OPENAPI = YAML.parse(fs.readFileSync(`${ROOT}/console/openapi.yaml`, "utf8"), {
  maxAliasCount: -1,
});
const ajv = new Ajv({ strict: false }).addSchema(OPENAPI, "api");

function checkAgainstDescription(method, path, status, body) {
  const template = Object.keys(OPENAPI.paths).find((each) =>
    new RegExp(`^${each.replace(/\{\w+\}/g, "[^/]+")}$`).test(path.split("?")[0]),
  );
  const described = status === 200 && OPENAPI.paths[template][method.toLowerCase()].responses[200];
  const own = `#/paths/${encodeURIComponent(template?.replaceAll("/", "~1"))}/${method.toLowerCase()}/responses/200`;
  const response = described ? (described.$ref ?? own) : "#/components/responses/Problem";
  const validate = ajv.getSchema(`api${response}/content/application~1json/schema`);
  assert.ok(
    validate(body),
    `${method} ${path}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(body)}`,
  );
}

export class Api {
  constructor(origin, headers) {
    Object.assign(this, { origin, headers });
  }

  with(headers) {
    return new Api(this.origin, headers);
  }

  as(token) {
    return this.with(bearer(token));
  }

  async send(method, path, body, headers = {}) {
    const response = await new RawClient(this.origin).open(
      body,
      { ...this.headers, ...headers },
      { method, path: `/api${path}` },
    );
    let text = "";
    for await (const piece of response.setEncoding("utf8")) text += piece;
    const reply = { status: response.statusCode, headers: response.headers, body: JSON.parse(text) };
    checkAgainstDescription(method, path, reply.status, reply.body);
    return reply;
  }

  /** The body of an answer that must be 200. */
  async ok(method, path, body) {
    const reply = await this.send(method, path, body);
    assert.equal(reply.status, 200, reply.body.error);
    return reply.body;
  }

  get(path) {
    return this.ok("GET", path);
  }

  async refuses(status, words, method, path, body, headers) {
    const reply = await this.send(method, path, body, headers);
    assert.equal(reply.status, status, JSON.stringify(reply.body));
    assert.match(reply.body.error, words);
    return reply;
  }
}

export const USERS = [
  { name: "scraper", token: "scraper" },
  { name: "watcher", token: "watcher", roles: ["viewer"] },
  { name: "desk", token: "desk", roles: ["approver"] },
  { name: "finance", token: "finance", roles: ["approver", "finance"] },
  { name: "ops", token: "ops", roles: ["admin"] },
];

/** A daemon with the server `one`, whose policy is p.yaml, and its API as the holder of the admin token. */
export async function administered(t, policy, { admin, answer, ...more } = {}) {
  const workspace = new Workspace(t);
  const server = await recorder(workspace, answer);
  workspace.write("p.yaml", policy);
  const config = {
    approvals: { hold: "0s" },
    admin: { listen: "127.0.0.1:0", token: "root", users: USERS, ...admin },
    servers: { one: { url: server.url, policy: "p.yaml" } },
    ...more,
  };
  const team = await daemon(workspace, config);
  const origin = await adminOriginOf(team.process);
  return { workspace, server, config, team, gate: team.at("one"), api: new Api(origin, bearer("root")) };
}
