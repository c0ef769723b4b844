#pragma once

#include <set>

#include "codegen/plan/schedule.h"

// Chains of nodes that run as one step, so that what lies between them never goes to memory.
// Every rounding stays where it was.

namespace quantc::codegen {

enum class Fusion {
  kPrologue,   ///< A BatchNorm or squeeze-excite product, which a 1x1 layer applies as it reads.
  kImage,      ///< The quantizing of a model's three-plane input for a convolution, perhaps after a
               ///< Pad.
  kAttention,  ///< Two products, the softmax between them, and perhaps masks.
  kFloatNorm,  ///< A float LayerNorm, the rounding after it, and perhaps the residual sum before
               ///< it.
  kSoftmaxAcross,  ///< A softmax, with the changes of layout that it would need.
  kPointwise,      ///< Pointwise float operators, from dequantizing to rounding.
};

/// The graph's nodes as steps, in an order in which they can run. The steps have no operands yet.
std::vector<Step> fuse(const Graph& graph, const std::set<Fusion>& fusions);

/// An Add or a Where on an attention's scores.
struct Masking {
  const Node* node;
  const Value* mask;
  const Value* scores;
  std::optional<float> filler = {};  ///< Of a Where.
  bool fills_where_true = false;
};
/// Those among the step's nodes, in order.
std::vector<Masking> maskings_of(const Step& attention);

struct PrologueOperands {
  const Value* data;
  const Value* gate = nullptr;  ///< Null for a BatchNorm.
};
/// `data` is null if the node can be no prologue.
PrologueOperands prologue_operands(const Node& node);

}  // namespace quantc::codegen
