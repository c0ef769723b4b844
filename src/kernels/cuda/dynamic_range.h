#pragma once

#include "kernels/cuda/team.h"
#include "kernels/integer/dynamic_range.h"

// A block takes a part.

namespace QUANTC_KERNELS::cuda {

struct RangeTeam : WholeBlock {
  /// The least and the greatest of the values, with 0, for every member.
  static QUANTC_GPU void find(const float* values, Range own, float& low, float& high) {
    low = high = 0;
    for (int i = own.begin + member(); i < own.end; i += kBlockThreads) {
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
    }
    low = -largest(-low);
    high = largest(high);
  }
};

struct FindRanges : RangeTeam {
  static QUANTC_GPU void run(const DynamicRangeParams& p, const Buffers& buffers, int part) {
    float low = 0;
    float high = 0;
    find(buffers.input<float>(0), part_of(p.count, part, p.parts), low, high);
    if (member() < 2) buffers.output<float>()[2 * part + member()] = member() == 0 ? low : high;
  }
};

inline void find_ranges(const DynamicRangeParams& p, const Launch& launch) {
  start<FindRanges>(p, p.parts, launch);
}

struct QuantizeToRange : RangeTeam {
  static QUANTC_GPU void run(const DynamicRangeParams& p, const Buffers& buffers, int part) {
    float low = 0;
    float high = 0;
    find(buffers.input<float>(1), {0, 2 * p.parts}, low, high);
    const auto [scale, zero_point] = dynamic_quantization(low, high);
    const Range own = part_of(p.count, part, p.parts);
    for (int i = own.begin + member(); i < own.end; i += kBlockThreads)
      buffers.output<uint8_t>()[i] =
          quantize_value<uint8_t>(buffers.input<float>(0)[i], scale, zero_point);
    if (part != 0 || member() != 0) return;
    if (p.outputs > 1) *buffers.output<float>(1) = scale;
    if (p.outputs > 2) *buffers.output<uint8_t>(2) = zero_point;
  }
};

inline void quantize_to_range(const DynamicRangeParams& p, const Launch& launch) {
  start<QuantizeToRange>(p, p.parts, launch);
}

}  // namespace QUANTC_KERNELS::cuda
