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
  kAttention,  ///< Two products, the softmax between them, and perhaps the sum with a mask.
  kFloatNorm,  ///< A float LayerNorm, the rounding after it, and perhaps the residual sum before
               ///< it.
};

/// The graph's nodes as steps, in an order in which they can run. The steps have no operands yet.
std::vector<Step> fuse(const Graph& graph, const std::set<Fusion>& fusions);

/// What the node adds to the rows of a product; null if it does not.
const Value* attention_mask(const Node& add);

struct PrologueOperands {
  const Value* data;
  const Value* gate = nullptr;  ///< Null for a BatchNorm.
};
/// `data` is null if the node can be no prologue.
PrologueOperands prologue_operands(const Node& node);

}  // namespace quantc::codegen
