#pragma once

#include "ops/builder.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

/// Metadata that holds a file's Rescaling, so that its tensors can be compared with the float
/// model's.
inline constexpr const char* kRescalingKey = "quantc.rescaling";

/// What a rescaling did to the tensors.
struct Rescaled {
  /// For each channel of the tensors that changed, under their original names.
  std::map<std::string, std::vector<float>> channel_scales;
  /// Of the shifted inputs, which have new ones.
  std::map<std::string, std::string> original_names;

  const std::string& original_name(const std::string& tensor) const;
  float channel_scale(const std::string& tensor, size_t channel) const;
};

/// Refuses a rescaling that would change what the graph computes. `shapes` are any that the inputs
/// may have.
Rescaled rescale(Graph& graph, const std::vector<Shape>& shapes, const Rescaling& rescaling);

/// Moves the convolution's padding into a Pad of its data, where zero is still zero.
Value* pad_first(Builder& build, Node& conv);

/// The axis that all of `value`'s readers sum over, if they are layers that can undo an InputShift
/// without addends.
std::optional<size_t> scalable_axis(const Value* value);

/// The convolution that alone reads `value`, if an InputShift can go between them.
Node* shiftable_reader(const Value* value);

}  // namespace quantc::quantization
