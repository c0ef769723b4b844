#include "quantize/keep_float.h"

#include <fnmatch.h>

#include "support/text.h"

namespace quantc {

std::unordered_map<const Node*, std::string> match_keep_float(
    const Graph& graph, const std::vector<KeepFloatRule>& rules) {
  std::unordered_map<const Node*, std::string> kept;
  for (const auto& [pattern, must_match] : rules) {
    bool matched = false;
    size_t convolutions = 0;
    for (const Node& node : graph.nodes()) {
      const bool by_number = node.op == "Conv" && pattern == fmt::format("conv:{}", convolutions++);
      if (by_number || pattern == node.op || pattern == node.name ||
          fnmatch(pattern.c_str(), node.name.c_str(), 0) == 0) {
        kept.try_emplace(&node, pattern);
        matched = true;
      }
    }
    if (must_match && !matched) {
      fail_usage(
          "--keep-float {} matches no node; the model has {}, and `quantc inspect MODEL --after "
          "fold-scale-axis` shows each node's name after '@'",
          quote(pattern), counted(convolutions, "convolution"));
    }
  }
  return kept;
}

}  // namespace quantc
