#pragma once

#include "ir/graph.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

/// The float Concat nodes of a graph, whose parts may have unlike ranges: boxes in pixels beside
/// scores, say. One scale for such a tensor would wipe the small part out.
class Joins {
 public:
  explicit Joins(const Graph& graph);

  /// The parts whose ranges unlike_ranges() needs.
  std::vector<std::string> observed_names() const;
  /// The joins of unlike ranges, and all from there up to the layers that read them.
  /// Each goes by the name of its result, with the reason.
  std::map<std::string, std::string> unlike_ranges(const Ranges& ranges) const;
  /// Says which joins stay float since no layer reads them.
  void log_tail() const;

 private:
  std::vector<const Node*> read_by_layers_;
  std::vector<const Node*> in_tail_;
};

}  // namespace quantc::quantization
