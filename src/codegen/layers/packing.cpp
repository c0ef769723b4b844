#include "codegen/layers/packing.h"

namespace quantc {

int copies_needed(const Convolution& conv) {
  const auto [least, most] = std::ranges::minmax(conv.weights);
  return std::max(
      {1, kernels::ceil_div<int>(most, INT8_MAX), kernels::ceil_div<int>(-least, -INT8_MIN)});
}

std::vector<int8_t> stored_weights(const Convolution& conv) {
  const int taps = conv.window.taps();
  const int channels = conv.group_channels();
  const size_t copies = copies_needed(conv);
  std::vector<int8_t> stored(conv.weights.size() * copies);
  int8_t* origin = stored.data();
  for (int filter = 0; filter < conv.filters(); ++filter, origin += conv.depth() * copies) {
    const int16_t* weight = conv.filter(filter).data();
    for (int channel = 0; channel < channels; ++channel) {
      for (int tap = 0; tap < taps; ++tap) {
        size_t position = static_cast<size_t>(tap) * channels + channel;
        for (int rest = *weight++; rest != 0; position += conv.depth()) {
          const int part = std::clamp(rest, INT8_MIN, INT8_MAX);
          origin[position] = static_cast<int8_t>(part);
          rest -= part;
        }
      }
    }
  }
  return stored;
}

bool are_safe(std::span<const int8_t> stored, int segment_length, const kernels::Tile& tile) {
  const int run = tile.safe_run;
  if (run == 0) return true;
  if (tile.operand_offset != 0) return std::ranges::find(stored, INT8_MIN) == stored.end();
  std::vector<FilterSums> sums;
  for (size_t first = 0; first < stored.size(); first += segment_length) {
    sums.assign(segment_length / run + 2, {});
    for (int i = 0; i < segment_length; ++i) {
      const int8_t weight = stored[first + i];
      FilterSums& own = sums[kernels::safe_run_of(i, run)];
      own.positive += std::max<int>(weight, 0);
      own.negative -= std::min<int>(weight, 0);
      if (std::max(own.positive, own.negative) > kernels::kLargestRunSum) return false;
    }
  }
  return true;
}

}  // namespace quantc
