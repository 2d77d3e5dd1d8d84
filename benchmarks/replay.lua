-- For wrk: sends the whole HTTP requests in the files named after `--`, in turn.
local requests, sent = {}, 0

function init(files)
   for index, name in ipairs(files) do
      requests[index] = io.open(name, "rb"):read("*a")
   end
end

function request()
   sent = sent + 1
   return requests[sent % #requests + 1]
end

function done(summary, latency)
   local errors = summary.errors
   print(summary.requests, summary.duration, latency:percentile(99), errors.status + errors.timeout)
end
