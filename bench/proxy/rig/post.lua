-- Has wrk post a file, and count how that went.   wrk -s post.lua URL BODY_FILE TOKEN_FILE|- [HEADER VALUE]...
-- luacheck: globals wrk init request done

local requests, sent = {}, 0

function init(args)
  local file = assert(io.open(args[1], "rb"))
  wrk.method = "POST"
  wrk.body = file:read("*a")
  file:close()
  for at = 3, #args, 2 do
    wrk.headers[args[at]] = args[at + 1]
  end
  if args[2] == "-" then
    requests[1] = wrk.format()
    return
  end
  for token in io.lines(args[2]) do
    wrk.headers.Authorization = "Bearer " .. token
    requests[#requests + 1] = wrk.format()
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("answered %d failed %d", summary.requests, failed))
end
