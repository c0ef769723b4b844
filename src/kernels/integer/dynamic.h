#pragma once

#include <cstring>

#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

struct DynamicTermsParams {
  int terms;
  int padding_bytes;
  int operand_offset;
};

/// Works out what a layer otherwise has stored, once its input's scale and zero point are known.
///
///     inputs:   the zero point, the scale, each filter's sum, each filter's scale
///     outputs:  kBias, kMultipliers, kPadding
inline void dynamic_terms(const DynamicTermsParams& p, const Task& task) {
  const int zero_point = *task.input<uint8_t>(0);
  const float scale = *task.input<float>(1);
  for (int i = 0; i < p.terms; ++i) {
    task.output<int32_t>(0)[i] = (p.operand_offset - zero_point) * task.input<int32_t>(2)[i];
    task.output<float>(1)[i] = scale * task.input<float>(3)[i];
  }
  std::memset(task.output<uint8_t>(2), zero_point, p.padding_bytes);
}

}  // namespace QUANTC_KERNELS
