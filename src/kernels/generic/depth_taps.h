#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/common/task.h"
#include "kernels/common/window.h"

namespace QUANTC_KERNELS {

struct DepthTapsParams {
  WindowAxis depth;
  int batch;
  int runs;    ///< In a slice: its pixels times the groups.
  int length;  ///< A group's channels.
  int is_transposed;

  /// The slice under a tap, or -1.
  QUANTC_PORTABLE int source(int position, int tap) const {
    const int reach = position + depth.pad_begin - tap * depth.dilation;
    if (is_transposed != 0 && reach % depth.stride != 0) return -1;
    const int slice = is_transposed != 0 ? reach / depth.stride : depth.source(position, tap);
    return depth.inside(slice) ? slice : -1;
  }
};

/// Copies `count` short runs to places `stride` apart, in pieces that need no call.
template <int Piece, class T>
QUANTC_PORTABLE void spread_runs(const T* from, int count, int length, int stride, T* to) {
  for (int run = 0; run < count; ++run, from += length, to += stride) {
    for (int i = 0; i < length; i += Piece) std::memcpy(to + i, from + i, Piece * sizeof(T));
  }
}

/// See ops::kDepthTaps.
template <class T>
QUANTC_PORTABLE void depth_taps(const DepthTapsParams& p, const Task& task) {
  constexpr int kRunsInCache = 256;
  const int stride = p.depth.kernel * p.length;
  const Range range = task.share(p.batch * p.depth.output * p.runs);
  for (int run = range.begin, count = 0; run < range.end; run += count) {
    const int slice = run / p.runs;
    count = std::min(std::min(+kRunsInCache, range.end - run), p.runs - run % p.runs);
    for (int tap = 0; tap < p.depth.kernel; ++tap) {
      T* to = task.output<T>() + run * stride + tap * p.length;
      const int source = p.source(slice % p.depth.output, tap);
      if (source < 0) {
        for (int i = 0; i < count; ++i) std::fill_n(to + i * stride, p.length, *task.input<T>(2));
        continue;
      }
      const T* from =
          task.input<T>(0) +
          ((slice / p.depth.output * p.depth.input + source) * p.runs + run % p.runs) * p.length;
      if (p.length % 16 == 0) {
        spread_runs<16>(from, count, p.length, stride, to);
      } else if (p.length % 4 == 0) {
        spread_runs<4>(from, count, p.length, stride, to);
      } else {
        spread_runs<1>(from, count, p.length, stride, to);
      }
    }
  }
}

}  // namespace QUANTC_KERNELS
