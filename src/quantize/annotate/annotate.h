#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/print.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// A tensor that is rounded to 8 bits.
struct Point {
  Value* value;
  /// The index of the first point with the same scale; its own, if it starts a group.
  size_t group;
  /// Whether its values bear on the scale. Those that only pass into a max pool, say, do not.
  bool observed;
  /// The nodes that read it rounded. Other readers get the float value, unless `for_all_readers`.
  std::vector<Node*> readers;
  bool for_all_readers;
  bool passed;  ///< Its elements are those of earlier points in its group.
};

struct AnnotatedLayer {
  Node* node;
  Node* bias_add;  ///< Holds the bias of a MatMul; may be null.
};

/// Which tensors become 8-bit and which share a scale. It points into the graph it was made from.
struct Annotation {
  std::vector<Point> points;  ///< In the graph's order.
  std::vector<AnnotatedLayer> layers;
  std::vector<Node*> recurrent_layers;
  /// Points at which a layer's epilogue could still apply a scale to each channel.
  std::unordered_set<const Value*> takes_channel_scales;
  std::map<std::string, std::string> kept_float;  ///< Node name -> why.

  /// The names of the observed points, which calibration must give ranges for.
  std::vector<std::string> observed_names() const;
  ValueNotes notes() const;
};

/// Nodes to leave in float, and why.
using FloatReasons = std::unordered_map<const Node*, std::string>;

/// Every layer reads 8-bit data. Its bias, a residual Add and an activation are its epilogue, with
/// no rounding in between. What lies between layers and has an integer form stays in 8 bits.
Annotation annotate(Graph& graph, const Scheme& scheme);
/// The same, with these nodes in float rather than those that the scheme's patterns match.
Annotation annotate_except(Graph& graph, const Scheme& scheme, const FloatReasons& reasons);

}  // namespace quantc::quantization
