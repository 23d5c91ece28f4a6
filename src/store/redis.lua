-- Every operation of the Redis store. KEYS[1] is the hash with the format and the session key, and ARGV[1]
-- names the operation. KEYS[2] never exists, so a cluster refuses every run while the slot is moving, rather
-- than run it on some of the keys. Replies are lists of strings that begin with a status and the time.
local FORMAT = 1

local next_key, next_argument = 2, 1
local function key()
  next_key = next_key + 1
  return KEYS[next_key]
end
local function argument()
  next_argument = next_argument + 1
  return ARGV[next_argument]
end
local function number()
  return tonumber(argument())
end
local function digits(integer)
  return string.format("%.0f", integer)
end

-- Amounts have up to 27 digits and Lua's numbers hold 15, so each is a pair.
local SPLIT = 1e12
local function amount(text)
  return { tonumber(text:sub(1, -13)) or 0, tonumber(text:sub(-12)) }
end
local function amount_text(a)
  return a[1] == 0 and digits(a[2]) or string.format("%.0f%012.0f", a[1], a[2])
end
local function add(a, b, sign)
  local low = a[2] + sign * b[2]
  return { a[1] + sign * b[1] + math.floor(low / SPLIT), low % SPLIT }
end
local function less(a, b)
  return a[1] < b[1] or (a[1] == b[1] and a[2] < b[2])
end

local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local reply = { "done", digits(now) }
local function say(...)
  for _, word in ipairs({ ... }) do
    reply[#reply + 1] = word
  end
end

-- With the window's length, it is as Count::is_open.
local function live_counter(name, length)
  local row = redis.call("HMGET", name, "value", "opened", "ends", "most", "rule", "caller")
  return row[1] and tonumber(row[3]) > now and not (length and tonumber(row[2]) > now + length) and row or nil
end

-- As Window::end_for.
local function window_end(length, starts, ends, next_ends)
  if ends == 0 then
    return now + length
  elseif now < starts then
    return starts - math.floor((starts - now - 1) / length) * length
  elseif now < next_ends then
    return now < ends and ends or next_ends
  end
  return next_ends + (math.floor((now - next_ends) / length) + 1) * length
end

local function spend(ticket)
  for item in function() return redis.call("LPOP", ticket) or nil end do
    local round, expires = item:match("(%d+) (%d+)")
    if tonumber(expires) > now then
      return round
    end
  end
end

-- Approvals and pauses have keys beside KEYS[1], which ends in "meta".
local PREFIX = KEYS[1]:sub(1, -5)
local LIVE, PAUSES = PREFIX .. "approvals", PREFIX .. "pauses"

local function approval(id, with_params)
  local row = redis.call("HMGET", PREFIX .. "approval:" .. id, "state", "created", "expires", "decided", "by",
                         "note", "about", "key", "holder", with_params and "params" or "none")
  if row[1] and tonumber(row[3]) > now then
    return { id = id, state = row[1], expires = row[3], key = row[8], holder = row[9],
             words = { id, row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[10] or "" } }
  end
end

local function change(request, ...)
  redis.call("HSET", PREFIX .. "approval:" .. request.id, ...)
end

local function point_to(request)
  redis.call("SET", PREFIX .. "call:" .. request.key, request.id, "PX", digits(request.expires - now))
end

-- A set of ids by their expiry, which lives as long as the last of them.
local function enlist(set, id, expires)
  redis.call("ZREMRANGEBYSCORE", set, 0, digits(now))
  redis.call("ZADD", set, expires, id)
  redis.call("PEXPIREAT", set, redis.call("ZRANGE", set, -1, -1, "WITHSCORES")[2])
end

local function use_approval()
  local call, holder, most, id, life = argument(), argument(), number(), argument(), number()
  local request = approval(redis.call("GET", PREFIX .. "call:" .. call) or "")
  if not request or request.state == "used" then
    local pending, expires = PREFIX .. "pending:" .. holder, digits(now + life)
    if redis.call("ZCOUNT", pending, digits(now + 1), "+inf") >= most then
      reply[1] = "too_many_pending"
      return
    end
    change({ id = id }, "state", "pending", "created", digits(now), "expires", expires, "decided", "0", "by", "",
           "note", "", "key", call, "holder", holder, "about", argument(), "params", argument())
    redis.call("PEXPIREAT", PREFIX .. "approval:" .. id, expires)
    enlist(pending, id, expires)
    enlist(LIVE, id, expires)
    request = approval(id)
    point_to(request)
  end
  say(unpack(request.words))
  if request.state == "approved" then
    change(request, "state", "used")
  else
    reply[1] = "not_approved"
  end
end

-- A collection is a hash of "EXPIRES VALUE", and a set of its keys by their expiry.
local function read_item(stored)
  local expires, value = (stored or "0 "):match("^(%d+) (.*)$")
  if tonumber(expires) > now then
    return value, expires
  end
end

local function say_item(name, stored)
  local value, expires = read_item(stored)
  if value then
    say(name, value, expires)
  end
end

-- Redis counts a key with any time to live as one that it may evict.
local FOR_EVER = 100 * 365 * 24 * 3600 * 1000

local function put_item(collection, order, name, value, expires, keep)
  redis.call("HSET", collection, name, digits(expires) .. " " .. value)
  redis.call("ZADD", order, value == "" and "0" or digits(expires), name)
  local dead = redis.call("ZCOUNT", order, 0, digits(now))
  local excess = math.max(dead, keep > 0 and redis.call("ZCOUNT", order, 0, "+inf") - keep or 0)
  for _, old in ipairs(excess > 0 and redis.call("ZRANGE", order, 0, excess - 1) or {}) do
    redis.call("HDEL", collection, old)
    redis.call("ZREM", order, old)
  end
  local last = redis.call("ZRANGE", order, -1, -1, "WITHSCORES")[2]
  -- PERSIST is optional in an ACL. Without it, what lasts for ever expires in a thousand years.
  if last and tonumber(last) - now > FOR_EVER and type(redis.pcall("PERSIST", collection)) == "number" then
    redis.call("PERSIST", order)
  elseif last then
    redis.call("PEXPIREAT", collection, last)
    redis.call("PEXPIREAT", order, last)
  end
end

local operations = {}

function operations.hello()
  -- An ACL may forbid INFO, and the caller then warns.
  local memory = redis.pcall("INFO", "memory")
  local eviction = type(memory) == "string" and memory:match("maxmemory_policy:([%w-]+)") or "unknown"
  if eviction ~= "unknown" and memory:find("maxmemory:0%s") then
    eviction = "noeviction"
  end
  if redis.call("HGET", KEYS[1], "session_key") then
    -- A write that a replica refuses, and a full primary does not.
    redis.call("HDEL", KEYS[1], "")
  else
    redis.call("HSETNX", KEYS[1], "format", FORMAT)
    redis.call("HSETNX", KEYS[1], "session_key", argument())
  end
  local replication = redis.pcall("INFO", "replication")
  local has_replica = "unknown"
  if type(replication) == "string" then
    has_replica = replication:find("state=online,offset=%d+,lag=[01]%D") and "1" or "0"
  end
  say(redis.call("HGET", KEYS[1], "session_key"), eviction, has_replica)
end

function operations.admit()
  local deadline, tests, charges = number(), number(), number()
  -- Its call has been refused by now, and must cost nothing.
  if now >= deadline then
    reply[1] = "late"
    return
  end
  say("0")
  for _ = 1, tests do
    local row = live_counter(key(), number()) or { "0", "0", "0" }
    local least, most = amount(argument()), amount(argument())
    if less(amount(row[1]), least) or less(most, amount(row[1])) then
      reply[1] = "test_failed"
    end
    say(row[1], row[2], row[3])
  end
  if reply[1] ~= "done" then
    return
  end
  local ticket = KEYS[3 + tests + charges]
  local round = ticket and spend(ticket)
  if round then
    reply[1], reply[3] = "ticket_spent", round
    return
  end
  local writes = {}
  for i = 1, charges do
    local name, increment, most, rule, caller = key(), amount(argument()), argument(), argument(), argument()
    local length = number()
    local ends = window_end(length, number(), number(), number())
    local row = live_counter(name, length) or { "0", digits(now), digits(ends) }
    local value = add(amount(row[1]), increment, 1)
    if less(amount(most), value) then
      reply[1] = "over_limit"
    end
    say(row[1], row[2], row[3])
    writes[i] = { name, "ends", row[3], "opened", row[2], "value", amount_text(value), "most", most,
                  "rule", rule, "caller", caller }
  end
  if reply[1] == "done" and ARGV[next_argument + 1] then
    use_approval()
  end
  for _, write in ipairs(reply[1] == "done" and writes or {}) do
    redis.call("HSET", unpack(write))
    redis.call("PEXPIREAT", write[1], write[3])
  end
end

function operations.give_back()
  local request = approval(argument())
  if request and request.state == "used" then
    change(request, "state", "approved")
    point_to(request)
  end
  for name in key do
    local refund, opened = amount(argument()), argument()
    local row = live_counter(name)
    if row and row[2] == opened then
      if less(refund, amount(row[1])) then
        redis.call("HSET", name, "value", amount_text(add(amount(row[1]), refund, -1)))
      else
        redis.call("DEL", name)
      end
    end
  end
end

function operations.issue_ticket()
  local name, round, expires = key(), argument(), digits(now + number())
  redis.call("RPUSH", name, round .. " " .. expires)
  redis.call("PEXPIREAT", name, expires)
end

function operations.list()
  local page = redis.call("SCAN", argument(), "MATCH", argument(), "COUNT", 1000)
  say(page[1])
  for _, name in ipairs(page[2]) do
    local row = live_counter(name)
    if row then
      say(row[1], row[2], row[3], name, row[4], row[5], row[6])
    end
  end
end

function operations.reset()
  for name in key do
    redis.call("DEL", name)
  end
end

-- The arguments end with the states from which the new one can be reached.
function operations.decide()
  local request, state, by, note, latest_for = approval(argument()), argument(), argument(), argument(), number()
  reply[1] = "test_failed"
  for from in argument do
    if request and request.state == from then
      reply[1] = "done"
      change(request, "state", state, "decided", digits(now), "by", by, "note", note, "params", "")
      redis.call("ZREM", PREFIX .. "pending:" .. request.holder, request.id)
      put_item(key(), key(), request.id, "1", now + latest_for, 0)
    end
  end
  if request then
    say(unpack(approval(request.id).words))
  end
  if reply[1] == "done" and state == "expired" then
    redis.call("DEL", PREFIX .. "approval:" .. request.id)
  end
end

function operations.pause()
  local name, about = argument(), argument()
  if about == "" then
    redis.call("HDEL", PAUSES, name)
  else
    redis.call("HSET", PAUSES, name, about)
  end
end

function operations.look()
  local all, with_params = argument() == "1", argument() == "1"
  local pauses = redis.call("HGETALL", PAUSES)
  say(digits(#pauses / 2))
  for _, word in ipairs(pauses) do
    say(word)
  end
  local ids = all and redis.call("ZRANGE", LIVE, 0, -1) or {}
  for id in argument do
    ids[#ids + 1] = id
  end
  for _, id in ipairs(ids) do
    local request = approval(id, with_params)
    if request then
      say(unpack(request.words))
    end
  end
end

function operations.put()
  local collection, order = key(), key()
  local name, value, expires, replaces, keep = argument(), argument(), now + number(), argument() == "1", number()
  local expected = argument()
  local tests = not replaces or expected ~= ""
  if tests and (read_item(redis.call("HGET", collection, name)) or "") ~= expected then
    reply = { "test_failed", reply[2] }
  else
    put_item(collection, order, name, value, expires, keep)
  end
end

function operations.get()
  local collection = key()
  local all = ARGV[2] and {} or redis.call("HGETALL", collection)
  for i = 1, #all, 2 do
    say_item(all[i], all[i + 1])
  end
  for name in argument do
    say_item(name, redis.call("HGET", collection, name))
  end
end

local format = redis.call("HGET", KEYS[1], "format")
if format and tonumber(format) ~= FORMAT then
  return { "other_format", digits(now), format }
end
operations[ARGV[1]]()
return reply
