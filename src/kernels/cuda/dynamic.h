#pragma once

#include "kernels/cuda/launch.h"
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

}  // namespace QUANTC_KERNELS::cuda
