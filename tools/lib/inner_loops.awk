# Reads `objdump -d -C --no-show-raw-insn` of AArch64 code. For each function that matches
# `functions`, writes the innermost loop with the most `multiplies` to FOLDER/KIND.NUMBER, as
# assembly. KIND is the loop's multiply instructions.

function write_best(    file) {
  if (best_count == 0) return
  file = folder "/" best_kind "." ++written
  printf "loop:\n%s", best_text > file
  close(file)
}

# Instructions `first` to `last`, which is a branch back to `first`.
function consider(first, last,    i, count, text, kind, name, seen) {
  for (i = first; i < last; ++i) {
    if (is_back_branch[i]) return
    text = text code[i] "\n"
    if (code[i] !~ multiplies) continue
    ++count
    name = code[i]
    sub(/2?[ \t].*/, "", name)
    if (!seen[name]++) kind = kind (kind == "" ? "" : "+") name
  }
  if (count <= best_count) return
  best_count = count
  best_kind = kind
  best_text = text code[last] "\n"
}

/^[0-9a-f]+ <.*>:$/ {
  write_best()
  wanted = $0 ~ functions
  best_count = lines = 0
  split("", line_at)
  next
}

wanted && $1 ~ /:$/ {
  line_at[substr($1, 1, length($1) - 1)] = ++lines
  sub(/^[^:]*:[ \t]*/, "")
  destination = ""
  if (match($0, /[0-9a-f]+ </)) {
    destination = substr($0, RSTART, RLENGTH - 2)
    $0 = substr($0, 1, RSTART - 1) "loop"
  }
  code[lines] = $0
  is_back_branch[lines] = destination in line_at
  if (is_back_branch[lines]) consider(line_at[destination], lines)
}

END { write_best() }
