#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/print.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// A tensor that is rounded.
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
  bool is_wide = false;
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
  std::vector<Node*> look_ups;  ///< Gathers of rows from an embedding table.
  /// Points at which an epilogue or a float chain could still apply a scale to each channel.
  std::unordered_set<const Value*> takes_channel_scales;
  /// Float results that are rounded only for layers, which could read them times such scales.
  std::unordered_set<const Value*> branches;
  std::map<std::string, std::string> kept_float;  ///< Node name -> why.

  /// The names of the observed points, which calibration must give ranges for.
  std::vector<std::string> observed_names() const;
  ValueNotes notes() const;
  /// The groups that must keep 8 bits: those that stand in for a product's weights.
  std::set<size_t> narrow_groups() const;
  /// Gives 16 bits to each group that can have them and has a point that is `wanted`.
  void widen(const std::function<bool(const Point&)>& wanted);
};

/// Nodes to leave in float, and why.
using FloatReasons = std::unordered_map<const Node*, std::string>;

/// Every layer reads 8-bit data. Its bias, a residual Add and an activation are its epilogue, with
/// no rounding in between. What lies between layers and has an integer form stays in 8 bits.
Annotation annotate(Graph& graph, const Scheme& scheme);
/// The same, with these nodes in float rather than those that the scheme's patterns match.
Annotation annotate_except(Graph& graph, const Scheme& scheme, const FloatReasons& reasons);

}  // namespace quantc::quantization
