#pragma once

#include "kernels/cuda/walk.h"
#include "kernels/integer/pointwise.h"

namespace QUANTC_KERNELS::cuda {

template <class Stored, int Operands, class... Operations>
struct Pointwise {
  template <class T>
  static QUANTC_GPU Run<float> read(const T* from, PointwiseParams::Source source, bool repeats,
                                    int valid) {
    Run<T> stored;
    if (repeats) {
      QUANTC_UNROLL for (T& element : stored.at) element = *from;
    } else {
      stored = load_run(from, valid);
    }
    if constexpr (std::is_same_v<T, float>) {
      return stored;
    } else {
      Run<float> values;
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) values.at[i] =
          static_cast<float>(stored.at[i] - source.zero_point) * source.scale;
      return values;
    }
  }

  static QUANTC_GPU void run(const PointwiseParams& p, const Buffers& buffers,
                             const WalkRunOf<PointwiseWalk>& run) {
    Run<float> operands[Operands];
    QUANTC_UNROLL for (int j = 0; j < Operands; ++j) {
      const PointwiseParams::Source source = p.sources[j];
      const auto read_from = [&](const auto* tensor) {
        return read(tensor + run.at[1 + j], source, p.walk.column_strides[1 + j] == 0, run.valid);
      };
      operands[j] = source.element_bytes == 4   ? read_from(buffers.input<float>(j))
                    : source.element_bytes == 2 ? read_from(buffers.input<uint16_t>(j))
                                                : read_from(buffers.input<uint8_t>(j));
    }
    Plain<Stored>::write(p.output, buffers.output<Stored>() + run.at[0], run.valid, [&](int i) {
      float values[Operands + sizeof...(Operations)];
      QUANTC_UNROLL for (int j = 0; j < Operands; ++j) values[j] = operands[j].at[i];
      const float result = apply_all<Operands, Operations...>(values, p.constants);
      return std::is_same_v<Stored, float> ? result : or_zero(result);
    });
  }
};

template <class Stored, int Operands, class... Operations>
void pointwise(const PointwiseParams& p, const Launch& launch) {
  start_walk<Pointwise<Stored, Operands, Operations...>>(p, launch);
}

}  // namespace QUANTC_KERNELS::cuda
