# shellcheck shell=bash
# What the checks in a fresh root share.

# expect WHAT PATTERN COMMAND... fails unless the command's output matches.
expect() {
  local output
  output=$("${@:3}" 2>&1) || true
  [[ $output =~ $2 ]] || { printf 'FAILED: %s\n%s\n' "$1" "$output"; exit 1; }
  echo "ok: $1"
}

# post URL MEMBERS [CURL_OPTION]...
post() {
  curl -sS -m 60 -H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' \
    -H "Authorization: Bearer ${token:-none}" -d "{\"jsonrpc\":\"2.0\",\"id\":1,$2}" "${@:3}" "$1"
}

hello='"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}'

# call URL TOOL [MESSAGE], in a session of its own.
call() {
  local session
  session=$(post "$1" "$hello" -i | tr -d '\r' | grep -i '^mcp-session-id:')
  post "$1" "\"method\":\"tools/call\",\"params\":{\"name\":\"$2\",\"arguments\":{\"message\":\"${3:-hi}\",\"command\":\"${3:-}\"}}" -H "$session"
}
