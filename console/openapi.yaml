openapi: 3.1.0
info:
  title: callgate's admin API
  version: "1"
  description: >-
    Everything that the console does. A program sends an admin token as `Authorization: Bearer`.
    `x-needs` is the least role for a route. Times are RFC 3339 in UTC. Agents and servers choose
    much of the text in the replies, so show it as text. Every error is a `Problem`.
servers: [{ url: /api }]
security: [{ token: [] }, { cookie: [], csrf: [] }]

paths:
  /openapi.json:
    get:
      summary: This description
      x-needs: viewer
      responses:
        200: { description: OpenAPI 3.1, content: { application/json: { schema: { type: object } } } }
        default: &problem { $ref: "#/components/responses/Problem" }

  /session:
    post:
      summary: Sign in
      description: Sets the cookie. After too many wrong tokens the answer is 429, with `Retry-After`.
      x-needs: nobody
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [token], properties: { token: { type: string } } }
      responses:
        200: &session
          description: Send `csrf` as `X-CSRF-Token` with every later request. It is not shown again.
          content:
            application/json:
              schema:
                type: object
                required: [user, csrf]
                properties: { user: { $ref: "#/components/schemas/User" }, csrf: { type: string } }
        default: *problem
    get:
      summary: Who is signed in
      x-needs: viewer
      responses:
        200:
          description: The user
          content: { application/json: { schema: { $ref: "#/components/schemas/User" } } }
        default: *problem
    delete:
      summary: Sign out
      x-needs: viewer
      responses: { 200: &done { $ref: "#/components/responses/Done" }, default: *problem }

  /sign-in:
    get:
      summary: The identity provider through which people can sign in
      x-needs: nobody
      security: []
      responses:
        200:
          description: Its host, or null
          content:
            application/json:
              schema:
                type: object
                required: [provider]
                properties: { provider: { type: [string, "null"] } }
        default: *problem
    post:
      summary: Begin to sign in through the identity provider
      x-needs: nobody
      security: []
      requestBody: { required: true, content: { application/json: { schema: { type: object } } } }
      responses:
        200:
          description: Where to send the browser, which comes back to the console's first page
          content:
            application/json:
              schema: { type: object, required: [url], properties: { url: { type: string } } }
        default: *problem
    put:
      summary: Finish that, with the query that the browser has come back with
      x-needs: nobody
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [query], properties: { query: { type: string } } }
      responses: { 200: *session, default: *problem }

  /overview:
    get:
      summary: What needs attention
      x-needs: viewer
      parameters:
        - name: after
          in: query
          description: An earlier `tag`. The answer then waits until something changes, for at most 20 s.
          schema: { type: string }
      responses:
        200:
          description: The present state
          content: { application/json: { schema: { $ref: "#/components/schemas/Overview" } } }
        default: *problem

  /approvals:
    get:
      summary: The requests that wait for a person, oldest first, at most 500
      x-needs: viewer
      responses:
        200:
          description: Without their arguments
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Approval" } } }
        default: *problem
  /approvals/{id}:
    parameters: [&id { name: id, in: path, required: true, schema: { type: string } }]
    get:
      summary: One request, with the whole of its call. 404 once it has expired
      x-needs: viewer
      responses:
        200:
          description: The request
          content: { application/json: { schema: { $ref: "#/components/schemas/WholeApproval" } } }
        default: *problem
    post:
      summary: Approve or deny. 409 if it is decided already
      x-needs: approver
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              properties:
                decision: { enum: [approve, deny] }
                note: { type: string, description: "At most 2000 bytes. With a denial, the agent is told it" }
                remember:
                  type: string
                  description: With an approval, how long this caller may use this tool on the destinations in `why`, as 1h
      responses:
        200:
          description: The request as it now stands
          content: { application/json: { schema: { $ref: "#/components/schemas/Approval" } } }
        default: *problem

  /previews:
    get:
      summary: A few values of each of these pending requests, enough to tell them apart
      x-needs: viewer
      parameters: [{ name: ids, in: query, required: true, description: "Up to 20, with commas between", schema: { type: string } }]
      responses:
        200:
          description: By id, each as `path` and `value` on one line
          content:
            application/json: { schema: { type: object, additionalProperties: { type: array, items: { type: string } } } }
        default: *problem
  /standing:
    get:
      summary: The standing approvals, soonest to end first
      x-needs: viewer
      responses:
        200:
          description: One for each destination
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Standing" } } }
        default: *problem
  /standing/{id}:
    parameters: [*id]
    delete:
      summary: Withdraw one
      x-needs: approver
      responses: { 200: *done, default: *problem }

  /pauses:
    post:
      summary: The emergency stop
      x-needs: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target]
              properties:
                target: { type: string, description: "`all`, `server NAME` or `caller NAME`" }
                note: { type: string, description: Agents are told it }
      responses: { 200: *done, default: *problem }
    delete:
      summary: Resume
      x-needs: admin
      parameters: [{ name: target, in: query, required: true, schema: { type: string } }]
      responses: { 200: *done, default: *problem }

  /activity:
    get:
      summary: This machine's decisions and its 401s and 403s, newest first, with their counts
      x-needs: viewer
      parameters:
        - { name: since, in: query, description: "A time, or how long ago, as 15m or 7d [24h]", schema: &text { type: string } }
        - { name: until, in: query, description: "Likewise [now]", schema: *text }
        - { name: server, in: query, schema: *text }
        - { name: caller, in: query, description: "A whole name or a pattern with `*`, in any letter case", schema: *text }
        - { name: tool, in: query, description: "Likewise, for a tool, a resource, a prompt or a method", schema: *text }
        - { name: kind, in: query, description: "`auth` is a 401 or a 403", schema: { $ref: "#/components/schemas/Kind" } }
        - { name: outcome, in: query, schema: { $ref: "#/components/schemas/LoggedOutcome" } }
        - { name: code, in: query, schema: { $ref: "#/components/schemas/Code" } }
        - { name: before, in: query, description: "An earlier `next` or `top`. It pages the list, and leaves the counts be", schema: *text }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
      responses:
        200:
          description: One page
          content: { application/json: { schema: { $ref: "#/components/schemas/Activity" } } }
        default: *problem
  /activity/{id}:
    parameters: [*id]
    get:
      summary: One decision, why it was made, and how the call ended
      x-needs: viewer
      parameters: [{ name: at, in: query, description: "Its `at` in the list, which saves a search", schema: *text }]
      responses:
        200:
          description: The decision
          content: { application/json: { schema: { $ref: "#/components/schemas/Explanation" } } }
        default: *problem

  /records:
    get:
      summary: The audit log's records with each call's ending, as `callgate audit show` filters them
      x-needs: viewer
      parameters:
        - { name: since, in: query, schema: { type: string, description: "A time, or how long ago [1h]" } }
        - { name: until, in: query, schema: *text }
        - { name: server, in: query, schema: *text }
        - { name: caller, in: query, schema: *text }
        - { name: tool, in: query, schema: *text }
        - { name: outcome, in: query, schema: *text }
        - { name: type, in: query, schema: *text }
      responses:
        200:
          description: The latest 1,000, without the values of arguments and results
          content:
            application/json:
              schema:
                type: object
                required: [records, truncated]
                properties: { records: { type: array, items: { type: object } }, truncated: { type: boolean } }
        default: *problem
  /limits:
    get:
      summary: The open counters, fullest first, at most 1000; and callers' marks and memories
      x-needs: viewer
      responses:
        200:
          description: As `callgate status` has them, but with each maximum that is now in force
          content: { application/json: { schema: { $ref: "#/components/schemas/Limits" } } }
        default: *problem
  /limits/{id}:
    parameters: [*id]
    delete:
      summary: Reset one counter
      x-needs: admin
      responses: { 200: *done, default: *problem }
  /marks:
    delete:
      summary: Clear one mark. With `untrusted`, what the caller has read is forgotten too
      x-needs: admin
      parameters:
        - &caller_id { name: caller_id, in: query, required: true, schema: *text }
        - { name: mark, in: query, required: true, schema: *text }
      responses: { 200: *done, default: *problem }
  /memories:
    delete:
      summary: Forget the results that a caller has read, or its familiar destinations
      x-needs: admin
      parameters: [*caller_id, { name: part, in: query, required: true, schema: { enum: [results, familiar] } }]
      responses: { 200: *done, default: *problem }

  /groups:
    get:
      summary: The URLs at which several servers are offered as one
      x-needs: viewer
      responses:
        200:
          description: That of all servers is first, and has no name
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Group" } } }
        default: *problem
  /servers:
    get:
      summary: The servers and their health
      x-needs: viewer
      responses:
        200:
          description: In the config's order
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Server" } } }
        default: *problem
  /servers/{server}/tools:
    parameters: [&server { name: server, in: path, required: true, schema: { type: string } }]
    get:
      summary: A scan of the server, and what a call of each tool would get now
      description: Asks the server, which may take some seconds, unless an earlier scan is still good.
      x-needs: viewer
      parameters:
        - { name: fresh, in: query, description: Ask it again now, schema: { type: boolean } }
        - { name: caller, in: query, description: "One of /callers [any caller]", schema: *text }
      responses:
        200:
          description: The tools
          content: { application/json: { schema: { $ref: "#/components/schemas/Tools" } } }
        default: *problem
  /servers/{server}/tools/names:
    parameters: [*server]
    get:
      summary: The names alone, from the same scan
      x-needs: viewer
      responses:
        200:
          description: The names
          content:
            application/json:
              schema:
                type: object
                required: [scanned, names]
                properties: { scanned: *text, names: { type: array, items: *text } }
        default: *problem

  /servers/{server}/policy:
    parameters: [*server]
    get:
      summary: The policy file as it is on the disk
      x-needs: viewer
      responses:
        200: &policy
          description: The file
          content: { application/json: { schema: { $ref: "#/components/schemas/PolicyFile" } } }
        default: *problem
    put:
      summary: Save it
      description: >-
        403 unless the operator has turned saving on, 409 if the file is no longer at `revision`, and 422 with
        `diagnostics` if the text has mistakes. It is in force within a second.
      x-needs: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [text, revision], properties: { text: *text, revision: *text } }
      responses: { 200: *policy, default: *problem }
  /servers/{server}/policy/validate:
    parameters: [*server]
    post:
      summary: The loader's diagnostics for a text
      x-needs: viewer
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [text], properties: { text: *text } } } }
      responses:
        200:
          description: Empty if nothing is amiss
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Diagnostic" } } }
        default: *problem
  /servers/{server}/policy/check:
    parameters: [*server]
    post:
      summary: Try a call, as `callgate check` does. Nothing is called or counted
      x-needs: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tool]
              properties:
                text: &draft { type: string, description: "A policy to use in place of the file" }
                tool: *text
                arguments: { type: [object, string], description: "An object, or its JSON text" }
                caller: *text
                roles: &texts { type: array, items: { type: string } }
                marks: *texts
                claims: { type: object }
                at: *text
                live:
                  type: boolean
                  description: Judge as the daemon would now for `caller`, with its grant, counts, marks, pauses and pins
      responses:
        200:
          description: What would happen
          content: { application/json: { schema: { $ref: "#/components/schemas/Verdict" } } }
        default: *problem
  /servers/{server}/policy/replay:
    parameters: [*server]
    post:
      summary: Try a policy against the recorded calls, as `callgate replay` does
      x-needs: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { text: *draft, since: { type: string, description: "A time, or how long ago [24h]" } }
      responses:
        200:
          description: What would change
          content: { application/json: { schema: { $ref: "#/components/schemas/Replay" } } }
        default: *problem
  /servers/{server}/policy/diff:
    parameters: [*server]
    post:
      summary: What a text means differently from the file, or from the policy in force if the file has mistakes, as `callgate diff` says
      x-needs: viewer
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [text], properties: { text: *text } } } }
      responses:
        200:
          description: The change is safe if nothing is wider or unknown
          content:
            application/json:
              schema:
                type: object
                required: [wider, narrower, unknown]
                properties:
                  wider: &changes { type: array, items: { $ref: "#/components/schemas/Change" } }
                  narrower: *changes
                  unknown: *changes
        default: *problem
  /servers/{server}/policy/learn:
    parameters: [*server]
    post:
      summary: Tighten a policy to the recorded calls, as `callgate learn -c` does. Nothing is saved
      x-needs: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { text: *draft, since: { type: string, description: "A time, or how long ago [24h]" } }
      responses:
        200:
          description: The tighter policy
          content: { application/json: { schema: { type: object, required: [text], properties: { text: *text } } } }
        default: *problem
  /servers/{server}/policy/draft:
    parameters: [*server]
    post:
      summary: Edit a policy's text so that it allows, denies, limits or asks approval for a tool
      description: Saves nothing. Comments and all other lines stay. 422 if no small edit would do it.
      x-needs: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tool, change]
              properties:
                text: *draft
                tool: *text
                change: { enum: [allow, deny, limit, approve] }
                limit: { type: string, description: "For `limit`. Without it, 60/hour is added beside the tool's limits" }
                keep: { type: boolean, description: "Add `limit` beside the tool's own `rate_limit`, and not in its place" }
      responses:
        200:
          description: The edited text
          content:
            application/json:
              schema:
                type: object
                required: [text, treatment]
                properties: { text: *text, treatment: { $ref: "#/components/schemas/Treatment" } }
        default: *problem

  /connections:
    get:
      summary: The accounts that callers have connected at servers
      x-needs: viewer
      parameters:
        - { name: server, in: query, schema: *text }
        - { name: caller, in: query, schema: *text }
      responses:
        200:
          description: By caller and server
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [caller, caller_id, server, connected]
                  properties: { caller: *text, caller_id: *text, server: *text, connected: *text }
        default: *problem
    delete:
      summary: Disconnect a caller's account at one server, or at all
      x-needs: admin
      parameters:
        - { name: server, in: query, schema: *text }
        - { name: caller, in: query, required: true, schema: *text }
      responses: { 200: *done, default: *problem }

  /callers:
    get:
      summary: The callers that are admitted. A name such as `jwt:*` stands for all of one issuer's
      x-needs: viewer
      responses:
        200: { description: Their names, content: { application/json: { schema: *texts } } }
        default: *problem
  /access:
    get:
      summary: Who may call which tools, as `callgate access` says
      x-needs: viewer
      parameters:
        - { name: caller, in: query, schema: *text }
        - { name: server, in: query, schema: *text }
        - { name: tool, in: query, schema: *text }
        - { name: now, in: query, description: Also say what a call would get now, schema: { type: boolean } }
        - { name: offset, in: query, schema: { type: integer, minimum: 0 } }
        - { name: limit, in: query, description: "At most 10,000, or 200 with `now`", schema: { type: integer, minimum: 1 } }
      responses:
        200:
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [rows, total, truncated]
                properties:
                  rows: { type: array, items: { $ref: "#/components/schemas/Access" } }
                  total: { type: integer }
                  truncated: { type: boolean }
        default: *problem
  /grants:
    get:
      summary: The live grants, by name
      x-needs: viewer
      responses:
        200:
          description: Without their tokens
          content:
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Grant" } } }
        default: *problem
    post:
      summary: Create one
      x-needs: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, servers]
              properties:
                name: *text
                servers: { type: array, items: *text, description: "Names, or `*`" }
                roles: *texts
                expires: { type: string, description: "How long it lasts, as 12h or 90d [for ever]" }
                policy: { type: string, description: "The text of a policy that its calls must pass as well" }
      responses:
        200: &token
          description: The token is not stored, and cannot be shown again
          content:
            application/json:
              schema:
                type: object
                required: [grant, token]
                properties: { grant: { $ref: "#/components/schemas/Grant" }, token: *text }
        default: *problem
  /grants/{name}:
    parameters: [{ name: name, in: path, required: true, schema: *text }]
    put:
      summary: Change it, and keep its token. What is left out stays
      x-needs: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                servers: *texts
                roles: *texts
                expires: { type: string, description: "How long it lasts from now, or `never`" }
      responses:
        200:
          description: As it is now
          content: { application/json: { schema: { $ref: "#/components/schemas/Grant" } } }
        default: *problem
    delete:
      summary: Revoke it
      x-needs: admin
      responses: { 200: *done, default: *problem }
  /grants/{name}/rotate:
    parameters: [{ name: name, in: path, required: true, schema: *text }]
    post:
      summary: Give it a new token
      x-needs: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: { overlap: { type: string, description: "How long the old token still works [24h]" } }
      responses: { 200: *token, default: *problem }

components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    cookie: { type: apiKey, in: cookie, name: callgate_PORT }
    csrf: { type: apiKey, in: header, name: X-CSRF-Token }
  responses:
    Done: { description: Done, content: { application/json: { schema: { type: object } } } }
    Problem:
      description: The cause and the remedy
      content: { application/json: { schema: { $ref: "#/components/schemas/Problem" } } }

  schemas:
    Problem:
      type: object
      required: [error]
      properties: { error: *text, diagnostics: { type: array, items: { $ref: "#/components/schemas/Diagnostic" } } }
    User:
      type: object
      required: [name, roles, level]
      properties: { name: *text, roles: *texts, level: { enum: [viewer, approver, admin] } }
    Outcome: { enum: [allowed, denied, pending] }
    LoggedOutcome:
      description: The last two ran, since their rule was in shadow mode
      enum: [allowed, denied, pending, would_deny, would_ask]
    Kind: { enum: [tool, resource, prompt, auth, other] }
    Code:
      enum: [hidden, not_listed, denied, condition_failed, limit_exceeded, approval_pending, approval_denied,
             definition_changed, paused, state_unavailable, unauthenticated, forbidden]
    Category: { enum: [Other, Read, Write, Execute, Financial, Destructive] }
    Severity: { enum: [Low, Medium, High, Critical] }

    Overview:
      type: object
      required: [tag, now, version, user, store_up, policies, servers, grants, pauses, approvals, pending, troubles]
      properties:
        tag: *text
        now: { type: string, description: "By the store's clock, which is the one that requests expire by" }
        version: *text
        user: { $ref: "#/components/schemas/User" }
        store_up: { type: boolean, description: "While it is false, `pauses` and `approvals` are not known" }
        policies: { type: string, description: Changes when any policy in force does }
        servers: *texts
        grants: { type: boolean, description: Whether the config admits callers by grant }
        pauses:
          type: array
          items:
            type: object
            required: [paused, by, since, note]
            properties: { paused: { type: string, description: Its target }, by: *text, since: *text, note: *text }
        approvals: { type: array, description: As /approvals has them, items: { $ref: "#/components/schemas/Approval" } }
        pending: { type: integer, description: How many wait in all }
        troubles:
          type: array
          description: "A store that is down, a log that cannot be written, a reload that was refused"
          items: *text

    Approval:
      type: object
      required: [id, state, server, caller, address, tool, rule, approvers, created, expires, risk, may_approve, may_deny]
      properties:
        id: *text
        state: { enum: [pending, approved, denied, used, expired] }
        server: *text
        caller: *text
        address: *text
        tool: *text
        rule: *text
        approvers: { type: array, description: The approver needs a role from each list, items: *texts }
        created: *text
        expires: *text
        by: *text
        decided: *text
        note: *text
        risk:
          type: object
          required: [category, severity, from]
          properties:
            category: { $ref: "#/components/schemas/Category" }
            severity: { $ref: "#/components/schemas/Severity" }
            from: { enum: [definition, name], description: "`name` until the server has been scanned" }
        may_approve: &flag { type: boolean }
        may_deny: *flag
        why_not: { type: string, description: Why this user may not approve it }
    WholeApproval:
      allOf:
        - $ref: "#/components/schemas/Approval"
        - type: object
          required: [place, by_grant, why, arguments, other_params, fields]
          properties:
            place: &rule_place { type: [string, "null"], description: "The rule's FILE:LINE" }
            by_grant: &by_grant { type: boolean, description: "The rule is in the policy of the caller's grant" }
            why: { type: array, description: "Which values are suspect, and where they came from", items: *text }
            arguments: { type: [object, "null"], description: Null once it is decided }
            other_params: { type: object, description: "The rest of `params`, which is sent too" }
            fields:
              type: array
              description: The members of both, for readers that would round a large number
              items:
                type: object
                required: [name, is_argument, json]
                properties:
                  name: *text
                  is_argument: *flag
                  json: { type: string, description: "Indented, with all that is invisible escaped" }
    Standing:
      type: object
      required: [id, approval_id, server, caller, tool, destination, by, expires]
      properties:
        id: *text
        approval_id: *text
        server: *text
        caller: *text
        tool: *text
        destination: { type: string, description: Its first letters }
        by: *text
        expires: *text
    RequestState:
      type: object
      description: What has become of a held call's request
      required: [state, by]
      properties:
        state:
          enum: [pending, approved, denied, expired, ended, unknown]
          description: "`ended` if only another machine's log could say how, and `unknown` while the store is down"
        by: { type: [string, "null"] }

    Decision:
      type: object
      description: An audit record, which may have more fields. That of a 401 or 403 is given these too
      required: [id, time, server, caller, method, outcome, shadow, code, rule]
      properties:
        id: *text
        time: *text
        server: *text
        caller: *text
        address: *text
        method: *text
        tool: *text
        target: { type: string, description: A resource or prompt }
        outcome: { $ref: "#/components/schemas/Outcome" }
        shadow: { type: boolean, description: "The call went on, whatever `outcome` says" }
        code: { anyOf: [{ $ref: "#/components/schemas/Code" }, { type: "null" }] }
        rule: &maybe { type: [string, "null"] }
        place: { type: string, description: "The rule's FILE:LINE" }
        by_grant: *by_grant
        status: { type: integer, description: "401, 403 or 429, if the request was refused for who sent it" }
        from: { const: server, description: The server sent what was judged }
        reason: *text
        policy: *text
        argument_keys: *texts
        approval_id: *text
        approved_by: *text
        trace_id: *text
    Activity:
      type: object
      required: [decisions, top, newer, next, totals, chart, most_refused, progress, truncated]
      properties:
        decisions:
          type: array
          items:
            type: object
            required: [at, record]
            properties:
              at: *text
              record: { $ref: "#/components/schemas/Decision", description: Without the arguments' values }
              request: { $ref: "#/components/schemas/RequestState" }
        top: { type: [string, "null"], description: "A `before` that gives this page again" }
        newer: { type: integer, description: "How many are left out because of `before`" }
        next: *maybe
        totals:
          type: object
          required: [allowed, denied, pending, would_deny, would_ask]
          properties: { allowed: &count { type: integer }, denied: *count, pending: *count, would_deny: *count, would_ask: *count }
        chart:
          type: object
          description: Counts in at most about 100 equal steps
          required: [start, step_seconds, allowed, denied, pending, would_deny, would_ask]
          properties:
            start: *text
            step_seconds: *count
            allowed: &counts { type: array, items: { type: integer } }
            denied: *counts
            pending: *counts
            would_deny: *counts
            would_ask: *counts
        most_refused:
          type: array
          items:
            type: object
            required: [server, tool, count]
            properties: { server: *text, tool: *text, count: *count }
        progress:
          type: integer
          description: The percentage of the log that has been read, newest first. Below 100, ask again for more
        truncated: { type: boolean, description: The oldest files are left out for lack of memory }
    Explanation:
      type: object
      required: [record, why, steps, steps_note, arguments, result, answer, trace_url]
      properties:
        record: { $ref: "#/components/schemas/Decision" }
        why: *text
        steps: { type: array, items: { $ref: "#/components/schemas/Step" } }
        steps_note: { type: string, description: "What the steps leave out, or why there are none. May be empty" }
        arguments: { type: [string, "null"], description: "Those that were recorded, as indented JSON" }
        result:
          type: [object, "null"]
          required: [ended, duration_ms]
          description: With `--audit-results` it also has the `result` or `error`
          properties: { ended: *text, duration_ms: *count, error_code: *count, result_omitted: *flag }
        answer: { type: [string, "null"], description: "That `result` or `error`, as indented JSON" }
        trace_url: { type: [string, "null"], description: "Null without a trace, or without `admin.trace_url`" }
        request: { $ref: "#/components/schemas/RequestState" }
    Limits:
      type: object
      required: [now, counters, open, marks, memories]
      properties:
        now: *text
        open: { type: integer, description: How many counters are open in all }
        counters:
          type: array
          items:
            type: object
            required: [id, server, file, tool, counter, rule, window, scope, caller, holder, budget, shadow, used, max, resets]
            properties:
              id: *text
              server: *text
              file: *text
              tool: *text
              counter: *text
              rule: *text
              window: *text
              scope: { enum: [global, grant, session] }
              caller: { type: string, description: The last to be charged }
              holder: { type: string, description: Empty if all callers share it }
              budget: { type: boolean, description: Several tools may draw on it }
              shadow: { type: boolean, description: "Only rules in shadow mode count it, so it refuses nothing" }
              used: { type: number }
              max: { type: [number, "null"] }
              resets: *text
        marks:
          type: array
          items:
            type: object
            required: [caller, caller_id, mark, server, by, expires]
            properties: { caller: *text, caller_id: *text, mark: *text, server: *text, by: *text, expires: *text }
        memories:
          type: array
          description: How much is remembered of what each caller has read, and of where it has sent things
          items:
            type: object
            required: [caller, caller_id, results, familiar_destinations]
            properties: { caller: *text, caller_id: *text, results: *count, familiar_destinations: *count }

    Server:
      type: object
      required: [name, url, upstream, health, failures, requests, sandbox, credentials, roles, shadow, policy]
      properties:
        name: *text
        url: { type: [string, "null"], description: Where clients reach it. Null on stdio }
        upstream: { type: string, description: "Its origin, or its program" }
        health: { enum: [up, down, unknown], description: By its latest exchange with a client or a scan }
        failures: *count
        requests: { type: integer, description: Open now }
        sandbox:
          type: [object, "null"]
          description: Null for a server at a URL
          required: ["on", read, write, network]
          properties:
            "on": *flag
            read: &paths { type: [array, "null"], items: *text }
            write: *paths
            network: *flag
        credentials:
          enum: [fixed, signed_in, per_caller, connected, exchanged]
          description: "What callgate presents to it. `fixed` is whatever the config gives, which may be nothing"
        roles: { type: array, description: "If there are any, a caller needs one", items: *text }
        shadow: *flag
        policy: { type: string, description: The file }
    Group:
      type: object
      required: [name, url, servers, search]
      properties: { name: *text, url: *maybe, servers: *texts, search: *flag }
    Treatment:
      type: object
      description: What the policy's text says of a tool. A `Forecast` says what a call would get
      required: [effects, rules]
      properties:
        effects:
          type: array
          description: The weightiest first
          minItems: 1
          items: { enum: [hidden, not_listed, denied, roles, asks, conditions, limited, redacted, marks, allowed] }
        rules:
          type: array
          items:
            type: object
            required: [rule, place, what, limits]
            properties:
              rule: *text
              place: &place { type: string, description: "FILE:LINE" }
              what: *text
              limits: { type: boolean, description: It is a limit }
    Tools:
      type: object
      required: [scanned, error, record, in_shadow, mismatches, tools]
      properties:
        scanned: *text
        error: { type: [string, "null"], description: "Why there is no record. `tools` then has those that the policy names" }
        record:
          type: [object, "null"]
          description: As `callgate scan --format json` prints it, less its tools
          required: [server, grade, score, tokens, findings]
          properties:
            server:
              type: object
              required: [label, name, version, revision, verified, authentication, capabilities]
              properties:
                label: *text
                name: *text
                version: *text
                revision: *text
                verified: *text
                authentication: *text
                capabilities: *texts
            grade: *text
            score: *count
            tokens: { type: object, required: [before, after], properties: { before: *count, after: *count } }
            findings:
              type: array
              items:
                type: object
                required: [kind, severity, evidence, rule]
                properties:
                  kind: *text
                  severity: { $ref: "#/components/schemas/Severity" }
                  tool: *text
                  evidence: *text
                  rule: { type: string, description: What prevents it }
        in_shadow: { type: boolean, description: "The policy is in shadow mode, so no `treatment` is enforced" }
        mismatches:
          type: array
          description: The tools and arguments that the policy names and the server lacks
          items: { $ref: "#/components/schemas/Diagnostic" }
        tools:
          type: array
          items:
            type: object
            required: [name, category, severity, rule, evidence, description, parameters, treatment, now]
            properties:
              name: *text
              category: { $ref: "#/components/schemas/Category" }
              severity: { $ref: "#/components/schemas/Severity" }
              rule: { type: string, description: What `scan` would draft }
              evidence: *texts
              description: *text
              parameters:
                type: array
                items:
                  type: object
                  required: [name, type, required, description]
                  properties: { name: *text, type: *text, required: *flag, description: *text }
              treatment: { $ref: "#/components/schemas/Treatment" }
              now: { $ref: "#/components/schemas/Forecast" }

    PolicyFile:
      type: object
      required: [file, text, revision, in_force, shared_with, includes, why_not_save]
      properties:
        file: *text
        text: *text
        revision: *text
        in_force: { type: boolean, description: False while the file has mistakes or is not yet reloaded }
        shared_with: { type: array, description: The other servers that use this file, items: *text }
        includes: { type: array, description: The files that the policy in force includes or pins, items: *text }
        why_not_save: { type: [string, "null"], description: Null if this user may save it }
    Diagnostic:
      type: object
      required: [severity, file, line, column, message]
      properties:
        severity: { enum: [mistake, warning] }
        file: { type: string, description: "The policy's own, or one that it includes" }
        line: *count
        column: { type: integer, description: "In code points, from 1" }
        message: *text
    Step:
      type: object
      required: [effect, place, by_grant, rule, why]
      properties:
        effect: { enum: [passes, skipped, refuses, asks] }
        place: *place
        by_grant: *by_grant
        rule: *text
        why: *text
    Ruling:
      type: object
      required: [outcome, code, rule, place, by_grant, message]
      properties:
        outcome: { $ref: "#/components/schemas/Outcome" }
        code: { anyOf: [{ $ref: "#/components/schemas/Code" }, { type: "null" }] }
        rule: *maybe
        place: *rule_place
        by_grant: *by_grant
        message: *maybe
    Forecast:
      description: What the running admission gives. For a whole tool, it is the best that any call would get
      allOf:
        - $ref: "#/components/schemas/Ruling"
        - type: object
          required: [shadow, depends_on]
          properties:
            shadow:
              description: What rules in shadow mode would do, if they were enforced
              anyOf: [{ $ref: "#/components/schemas/Ruling" }, { type: "null" }]
            depends_on:
              type: array
              description: The facts that are not known, and by which a real call may fare worse
              items: { enum: [arguments, caller, session, name, definition] }
    Verdict:
      allOf:
        - $ref: "#/components/schemas/Forecast"
        - type: object
          required: [steps, why]
          properties: { steps: { type: array, items: { $ref: "#/components/schemas/Step" } }, why: *texts }
    Replay:
      type: object
      required: [server, calls, unchanged, changes, unjudged]
      properties:
        server: *text
        calls: *count
        unchanged: *count
        changes:
          type: array
          items:
            type: object
            required: [rule, was, would_be, calls, of, first_id, first_time]
            properties:
              rule: *text
              was: { $ref: "#/components/schemas/Outcome" }
              would_be: { $ref: "#/components/schemas/Outcome" }
              code: *text
              calls: *count
              of: &subjects { type: object, description: Calls by tool, additionalProperties: { type: integer } }
              first_id: *text
              first_time: *text
        unjudged:
          type: array
          description: Calls whose argument at `path` was not recorded
          items:
            type: object
            required: [path, calls, of, first_id, first_time]
            properties: { path: *text, calls: *count, of: *subjects, first_id: *text, first_time: *text }

    Grant:
      type: object
      required: [name, id, servers, roles, policy, expires, created, by, last_used]
      properties:
        name: *text
        id: *text
        servers: *texts
        roles: *texts
        policy: *maybe
        expires: *maybe
        overlap_ends: *maybe
        created: *text
        by: *text
        last_used: *maybe
    Access:
      type: object
      required: [caller, server, tool, terms, details]
      properties:
        caller: *text
        server: *text
        tool: { type: string, description: A name or a pattern }
        terms: { enum: [freely, under conditions, with approval] }
        details: *texts
        now: { $ref: "#/components/schemas/Forecast" }
    Change:
      type: object
      required: [rule, place, demand, of, example, example_text]
      properties:
        rule: *text
        place: *text
        demand: { type: string, description: What the stricter policy does }
        of: *texts
        example:
          type: [object, "null"]
          description: A call in the terms of a test case, and what each policy gives it
          required: [old, new]
          properties: { old: *text, new: *text }
        example_text: { type: [string, "null"], description: That call on one line }
