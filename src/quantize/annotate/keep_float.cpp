#include "quantize/annotate/keep_float.h"

#include <fnmatch.h>

#include "support/text.h"

namespace quantc::quantization {

std::unordered_map<const Node*, std::string> keep_float_reasons(
    const Graph& graph, const std::vector<KeepFloatRule>& rules) {
  std::unordered_map<const Node*, std::string> kept;
  for (const auto& [pattern, must_match] : rules) {
    bool matched = false;
    size_t convolutions = 0;
    for (const Node& node : graph.nodes()) {
      const bool by_number = node.op == "Conv" && pattern == fmt::format("conv:{}", convolutions++);
      if (by_number || pattern == node.op || pattern == node.name ||
          fnmatch(pattern.c_str(), node.name.c_str(), 0) == 0) {
        kept.try_emplace(&node, "--keep-float " + pattern);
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

std::string pattern_for_name(const std::string& name, const std::string& op) {
  // In a glob, a backslash makes the next character stand for itself.
  const bool means_more =
      name.starts_with('-') || name.starts_with("conv:") || name == "none" || name == op;
  std::string pattern;
  for (const char letter : name) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos ||
        (pattern.empty() && means_more))
      pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

}  // namespace quantc::quantization
