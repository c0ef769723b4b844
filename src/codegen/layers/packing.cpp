#include "codegen/layers/packing.h"

namespace quantc {

int copies_needed(const Convolution& conv) {
  const auto [least, most] = std::ranges::minmax(conv.weights);
  return std::max(
      {1, kernels::ceil_div<int>(most, INT8_MAX), kernels::ceil_div<int>(-least, -INT8_MIN)});
}

std::vector<int8_t> pack_weights(const Convolution& conv, const Packing& packing) {
  const int taps = conv.window.taps();
  const int channels = conv.group_channels();
  const int blocks_per_group = kernels::ceil_div(conv.group_filters(), packing.width);
  const size_t step_size = static_cast<size_t>(packing.width) * packing.depth;
  const size_t segment_size = step_size * packing.segment_steps;
  const size_t copy_size = segment_size * (taps / packing.segment_taps);

  std::vector<size_t> positions;  // of a filter's weights, within a copy
  for (int channel = 0; channel < channels; ++channel) {
    for (int tap = 0; tap < taps; ++tap) {
      const int operand = tap % packing.segment_taps * channels + channel;
      positions.push_back(tap / packing.segment_taps * segment_size +
                          operand / packing.depth * step_size + operand % packing.depth);
    }
  }
  std::vector<int8_t> packed(copy_size * packing.copies * blocks_per_group * conv.groups);
  for (int filter = 0; filter < conv.filters(); ++filter) {
    const int in_group = filter % conv.group_filters();
    const int block = filter / conv.group_filters() * blocks_per_group + in_group / packing.width;
    int8_t* origin = &packed[copy_size * packing.copies * block +
                             static_cast<size_t>(in_group % packing.width) * packing.depth];
    const auto weights = conv.filter(filter);
    for (size_t i = 0; i < weights.size(); ++i) {
      int rest = weights[i];
      for (size_t position = positions[i]; rest != 0; position += copy_size) {
        const int part = std::clamp(rest, INT8_MIN, INT8_MAX);
        origin[position] = static_cast<int8_t>(part);
        rest -= part;
      }
    }
  }
  return packed;
}

}  // namespace quantc
