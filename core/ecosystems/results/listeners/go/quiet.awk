# Turns the output of `go test -v` into that of `go test`.

function keep(line) { kept[++count] = line }

function show(i) {
  for (i = 1; i <= count; i++) print kept[i]
  count = 0
}

# What a test logs is shown only if it fails, below its name.
function keepLogs(name, indent, i) {
  for (i = 1; i <= logged[name]; i++) keep(indent logs[name, i])
  logged[name] = 0
}

test != "" && (/^    [^ ]+\.go:[0-9]+: / || (inLog && /^        /)) { logs[test, ++logged[test]] = $0; inLog = 1; next }

# A test's own output may lack its last line break.
match($0, /(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP|FAIL): )/) && substr($0, 1, RSTART - 1) ~ /^([^ ].*)?[^ ]$/ {
  keep(substr($0, 1, RSTART - 1))
  $0 = substr($0, RSTART)
}

/^=== (RUN|PAUSE|CONT|NAME) / { test = $3; inLog = 0; next }
/^ *--- (PASS|SKIP): / { logged[$3] = inLog = 0; next }
/^ *--- FAIL: / { keep($0); keepLogs($3, substr($0, 1, index($0, "-") - 1)); inLog = 0; next }

# If the command names packages, Go prints only the last line of each that passes.
/^(ok  |FAIL|\?   )\t/ {
  if (namesPackages && $1 == "ok" && test != "") count = 0
  keep($0); show(); fflush()
  test = ""; inLog = 0
  next
}

{ keep($0); inLog = 0 }

END { show() }
