#include "qdq/epilogue.h"

#include "ops/activation.h"
#include "ops/clamp.h"
#include "qdq/patterns.h"

namespace quantc::qdq {

using enum EpiloguePart;

Epilogue::Epilogue(std::initializer_list<EpiloguePart> parts, size_t channel_axis)
    : channel_axis_(channel_axis) {
  for (const EpiloguePart part : parts) parts_ |= bit(part);
}

Epilogue Epilogue::of_layer(const Node& layer, size_t channel_axis) {
  Epilogue epilogue({kAffine, kResidual, kActivation, kSlopes, kClamp, kChannelScales},
                    channel_axis);
  if (layer.op == "ConvTranspose") epilogue.forbid(kResidual);
  return epilogue;
}

Epilogue Epilogue::of_product() { return {{kFactor, kActivation, kClamp}, 0}; }

Epilogue Epilogue::of_affine(size_t channel_axis) {
  return {{kAffine, kActivation, kClamp}, channel_axis};
}

Epilogue Epilogue::of_softmax() { return {{kClamp}, 0}; }

Epilogue Epilogue::of_others() { return {{kActivation, kClamp}, 0}; }

std::optional<EpiloguePart> Epilogue::part_of(const Node& reader, const Value* result) const {
  if (awaits_channel_scales() && scales_channels(reader, channel_axis_)) return kChannelScales;
  if (const auto step = affine_step(reader)) {
    if (allows(kFactor) && reader.op == "Mul" && !step->axis) return kFactor;
    return step->axis.value_or(channel_axis_) == channel_axis_ ? std::optional(kAffine)
                                                               : std::nullopt;
  }
  if (residual_add_after(result) != nullptr) return kResidual;
  if (reader.input(0) != result) return std::nullopt;
  if (activation_of(reader)) return kActivation;
  if (channel_slopes(reader, channel_axis_)) return kSlopes;
  return clamp_bounds(reader) ? std::optional(kClamp) : std::nullopt;
}

std::optional<EpiloguePart> Epilogue::absorb_reader_of(const Value* result) {
  const Node* reader = result->only_user();
  const auto part = reader != nullptr ? part_of(*reader, result) : std::nullopt;
  if (!part || !allows(*part)) return std::nullopt;
  const bool repeats = part == kFactor || part == kAffine || part == kClamp;
  parts_ &= ~(bit(*part) - 1);
  if (!repeats) forbid(*part);
  if (part == kActivation) forbid(kSlopes);
  if (part == kSlopes) forbid(kChannelScales);  // both would be the output terms
  // A clamp's channel scales go into the multipliers, which a residual does not pass through.
  if (part == kClamp && (last_ >= kResidual || !admits_channel_scales(*reader)))
    forbid(kChannelScales);
  last_ = *part;
  return part;
}

}  // namespace quantc::qdq
