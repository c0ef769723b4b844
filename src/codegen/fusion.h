#pragma once

#include <optional>

#include "ir/graph.h"

// Chains of nodes that run as one step, so that what lies between them never goes to memory.
// Every rounding stays where it was.

namespace quantc {

/// The BatchNorm or squeeze-excite product that a 1x1 layer applies as it reads its input.
struct Prologue {
  const Node* node;
  const Value* data;
  const Value* gate;  ///< Null for a BatchNorm.
};
std::optional<Prologue> prologue_of(const Node& layer);

/// The quantizing of a model's three-plane input for a convolution, perhaps after a Pad.
struct ImageInput {
  const Node* quantize;
  const Value* planes;
  Ints border;  ///< As a window's `pads`.
};
std::optional<ImageInput> image_input_of(const Node& quantize);
/// Whether such a step alone reads this input of the model.
bool is_image(const Value* input);

struct Attention {
  const Node* scores;
  const Node* softmax;
  const Node* mixture;
};
std::optional<Attention> attention_ending_in(const Node& matmul);

/// Whether the node belongs to one of the above, and is not its last.
bool is_fused_into_reader(const Node& node);

/// A float LayerNorm with the residual sum before it and the rounding after it. Others read the sum
/// too, so this chain runs in the place of its first node.
struct FloatNorm {
  const Node* sum;  ///< May be null.
  const Node* norm;
  const Node* quantize;

  const Node* first() const { return sum != nullptr ? sum : norm; }
};
/// The one that `node` is any part of.
std::optional<FloatNorm> float_norm_around(const Node& node);

}  // namespace quantc
