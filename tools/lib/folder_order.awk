# Complains of each #include that reaches a folder further down than its own, and of a library that
# is seen outside its one folder. The order is that of docs/architecture.md.
BEGIN {
  count = split("quantc kernels support ir ops onnx passes data execute tasks qdq target quantize realize codegen library report driver", order)
  for (i = 1; i <= count; ++i) rank[order[i]] = i
  home["google"] = home["onnx"] = "onnx"
  home["oneapi"] = "execute"
}

function complain(problem) {
  printf "%s:%d: %s\n", FILENAME, FNR, problem
  failed = 1
}

FNR == 1 {
  split(FILENAME, parts, "/")
  own = parts[2]
  if (!(own in rank)) complain("its folder has no place in the order")
}

/^#include ["<].*\// {
  split(substr($2, 2), parts, "/")
  other = parts[1]
  if ($2 ~ /^</) {
    if (other in home && home[other] != own) complain("only src/" home[other] " may include " $2)
  } else if (rank[other] > rank[own] || (own == "kernels" && other != own)) {
    complain(own " may not include " $2)
  }
}

END { exit failed }
