# A starting policy for @modelcontextprotocol/server-memory.
default: deny
hide: ["delete_*"]

tools:
  # What was remembered may have come from a stranger.
  read_graph: &read {results: records}
  search_nodes: *read
  open_nodes: *read

  create_entities: &write
    rate_limit: 30/minute
    scope: grant
    # What is remembered comes back in later conversations.
    require:
      - conditions: [{path: args, op: not_contains_secret}]
        on_deny: Credentials may not be remembered.
  create_relations: *write
  add_observations: *write

resources: {allow: ["memory://*"], results: untrusted}
prompts: {allow: []}
