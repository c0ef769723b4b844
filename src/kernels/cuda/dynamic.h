#pragma once

#include "kernels/cuda/team.h"
#include "kernels/generic/dynamic_quantize.h"
#include "kernels/integer/dynamic.h"

namespace QUANTC_KERNELS::cuda {

struct DynamicTerms : Kernel<> {
  static QUANTC_GPU void run(const DynamicTermsParams& p, const Buffers& buffers, int i) {
    const uint8_t zero_point = *buffers.input<uint8_t>(0);
    if (i < p.padding_bytes) buffers.output<uint8_t>(2)[i] = zero_point;
    if (i >= p.terms) return;
    buffers.output<int32_t>(0)[i] = (p.operand_offset - zero_point) * buffers.input<int32_t>(2)[i];
    buffers.output<float>(1)[i] = *buffers.input<float>(1) * buffers.input<float>(3)[i];
  }
};

inline void dynamic_terms(const DynamicTermsParams& p, const Launch& launch) {
  start<DynamicTerms>(p, std::max(p.terms, p.padding_bytes), launch);
}

/// One block, since every element waits for the range of all.
struct DynamicQuantize : WholeBlock {
  static QUANTC_GPU void run(const DynamicQuantizeParams& p, const Buffers& buffers, int /*item*/) {
    const auto* input = buffers.input<float>(0);
    float low = 0;
    float high = 0;
    for (int i = member(); i < p.count; i += kBlockThreads) {
      low = input[i] < low ? input[i] : low;
      high = input[i] > high ? input[i] : high;
    }
    low = -largest(-low);
    high = largest(high);
    const float scale = high == low ? 1.0F : (high - low) / 255;
    const auto zero_point = quantize_value<uint8_t>(-low, scale, 0);
    for (int i = member(); i < p.count; i += kBlockThreads)
      buffers.output<uint8_t>()[i] = quantize_value<uint8_t>(input[i], scale, zero_point);
    if (member() == 0 && p.outputs > 1) *buffers.output<float>(1) = scale;
    if (member() == 0 && p.outputs > 2) *buffers.output<uint8_t>(2) = zero_point;
  }
};

inline void dynamic_quantize_linear(const DynamicQuantizeParams& p, const Launch& launch) {
  start<DynamicQuantize>(p, 1, launch);
}

}  // namespace QUANTC_KERNELS::cuda
