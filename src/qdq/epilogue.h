#pragma once

#include <optional>

#include "ir/graph.h"

// The one grammar of what an integer kernel absorbs. annotate rounds only where it ends, and
// realize fuses as far as it goes.

namespace quantc::qdq {

/// In the order in which a kernel applies them. Each may be absent.
enum class EpiloguePart {
  kFactor,    ///< Any number of products with a single number.
  kAffine,    ///< Any number of sums and products with a constant for each channel.
  kResidual,  ///< The sum with a tensor of the same shape.
  kActivation,
  kSlopes,         ///< Instead: a PRelu with a constant for each channel.
  kClamp,          ///< Any number.
  kChannelScales,  ///< A positive factor for each channel, after one activation or one clamp from
                   ///< 0.
};

/// What a kernel can still absorb.
class Epilogue {
 public:
  static Epilogue of_layer(const Node& layer, size_t channel_axis);
  static Epilogue of_product();
  static Epilogue of_affine(size_t channel_axis);
  static Epilogue of_softmax();
  /// Of arithmetic on two tensors, an average, an interpolation or a LayerNormalization.
  static Epilogue of_others();
  Epilogue() = default;

  bool allows(EpiloguePart part) const { return (parts_ & bit(part)) != 0; }
  void forbid(EpiloguePart part) { parts_ &= ~bit(part); }
  /// Whether channel scales could come next.
  bool awaits_channel_scales() const {
    return allows(EpiloguePart::kChannelScales) && last_ >= EpiloguePart::kActivation;
  }

  /// Takes in the node that alone reads the kernel's `result` so far, and returns what it is. If
  /// there is no such node, or it is no part that may come next, nothing changes.
  std::optional<EpiloguePart> absorb_reader_of(const Value* result);

 private:
  Epilogue(std::initializer_list<EpiloguePart> parts, size_t channel_axis = 0);
  static unsigned bit(EpiloguePart part) { return 1U << static_cast<unsigned>(part); }
  std::optional<EpiloguePart> part_of(const Node& reader, const Value* result) const;

  unsigned parts_ = 0;
  size_t channel_axis_ = 0;
  EpiloguePart last_ = EpiloguePart::kFactor;
};

}  // namespace quantc::qdq
