#pragma once

#include "quantize/rescale/channels.h"

namespace quantc::quantization {

/// How a node's result can come to hold its channels times a scale each.
enum class ScaleRole {
  kNone,          ///< It cannot.
  kCarries,       ///< From its inputs: Relu, pools, a residual Add, Concat, gates, attention.
  kAddsConstant,  ///< Likewise, once its constant is scaled.
  kLayer,         ///< By its weights, which also undo its data's channel scales.
  kFactor,        ///< By its constant, likewise.
  kNorm,          ///< By a LayerNormalization's scale and shift.
  kActivation,    ///< By a Mul after it.
  kBranch,        ///< By a Mul that layers alone read, as in a post-norm transformer.
};

inline bool starts_scales(ScaleRole role) { return role >= ScaleRole::kLayer; }

/// The layers that sum over `value`'s last axis.
std::vector<Node*> layers_reading_rows(const Value* value);

/// Which channels of a graph must share a channel scale for its outputs to stay as they are. Those
/// that do have one link number.
class ScaleLinks {
 public:
  /// The link of channels whose channel scale must stay 1.
  static constexpr size_t kFixed = 0;

  /// `shapes` are any that the inputs may have.
  ScaleLinks(const Graph& graph, const std::vector<Shape>& shapes);

  size_t count() const { return parents_.size(); }
  /// For each channel.
  std::vector<size_t> of(const std::string& tensor) const;
  /// A gated product has the channel scales of its gate's links too. These are kFixed for other
  /// tensors.
  std::vector<size_t> of_gate(const std::string& tensor) const;
  /// By the node's result.
  ScaleRole role(const std::string& tensor) const;
  const Channels& channels() const { return channels_; }

 private:
  ScaleRole link(const Node& node, const Node* bound);
  ScaleRole link_arithmetic(const Node& node);
  void settle_gate(const Node& product);
  void free_branch(const Node& node);
  ScaleRole link_moved(const Node& node, const Node& bound);
  /// False, with nothing done, unless the two have the same channels.
  bool tie(const Value* input, const Value* result);
  void fix(const Value* value);
  size_t entry(const Value* value, size_t channel);
  void unite(size_t a, size_t b);
  size_t root(size_t entry) const;

  Channels channels_;
  std::map<std::string, size_t> first_entries_;
  std::map<std::string, ScaleRole> roles_;
  std::map<std::string, std::string> gates_;  ///< By their products.
  std::vector<size_t> parents_{kFixed};
};

}  // namespace quantc::quantization
