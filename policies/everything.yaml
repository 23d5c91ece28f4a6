# For the MCP project's example server, @modelcontextprotocol/server-everything.
version: "1"
default: deny

# It prints the server's environment, secrets included.
hide: [get-env]

resources: {allow: ["demo://*"]}
prompts: {allow: ["*"]}

tools:
  echo: {rate_limit: 60/minute, scope: grant}
  "get-*": {}
  trigger-long-running-operation: {}
  gzip-file-as-resource:
    action: deny
    reason: This tool fetches any URL, so it is switched off.
