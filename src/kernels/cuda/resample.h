#pragma once

#include "kernels/cuda/runs.h"
#include "kernels/generic/resample.h"

namespace QUANTC_KERNELS::cuda {

/// A thread has a run of one row, and sums in a processor's order.
template <class T>
struct Interpolate : Kernel<> {
  static QUANTC_GPU void run(const InterpolateParams& p, const Buffers& buffers, int item) {
    const int width = p.output.row_length();
    const int row = item / runs_in(width);
    const int first = item % runs_in(width) * kRun;
    const int taps = p.taps[p.output.rank - 1];
    const int* offsets = buffers.input<int>(p.table);
    const auto* weights = buffers.input<float>(p.table + 1);
    const auto entry_of = [&](int i) {
      return p.output.row_stride() + lesser(first + i, width - 1) * taps;
    };
    Run<float> sums{};
    const bool is_inside = for_each_source_row(
        p, offsets, weights, row, [&](int origin, float weight, bool /*is_first*/) {
          const T* source = buffers.input<T>(0) + origin;
          QUANTC_UNROLL for (int i = 0; i < kRun; ++i) {
            float sum = 0;
            for (int entry = entry_of(i); entry < entry_of(i) + taps; ++entry)
              sum += weights[entry] * static_cast<float>(source[std::max(offsets[entry], 0)]);
            sums.at[i] += weight * sum;
          }
        });
    Run<T> results;
    QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
        as_resized<T>(is_inside && offsets[entry_of(i)] >= 0 ? sums.at[i] : p.filler);
    store_run(buffers.output<T>() + row * width + first, results, width - first);
  }
};

template <class T>
void interpolate(const InterpolateParams& p, const Launch& launch) {
  const int width = p.output.row_length();
  start<Interpolate<T>>(p, width == 0 ? 0 : p.output.count() / width * runs_in(width), launch);
}

}  // namespace QUANTC_KERNELS::cuda
