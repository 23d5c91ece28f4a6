-- Has wrk post a file, and count how that went.   wrk -s post.lua URL BODY_FILE [HEADER VALUE]...
-- luacheck: globals wrk init done

function init(args)
  local file = assert(io.open(args[1], "rb"))
  wrk.method = "POST"
  wrk.body = file:read("*a")
  file:close()
  for at = 2, #args, 2 do
    wrk.headers[args[at]] = args[at + 1]
  end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("answered %d failed %d", summary.requests, failed))
end
