#pragma once

#include "kernels/cuda/launch.h"
#include "kernels/generic/matmul.h"

namespace QUANTC_KERNELS::cuda {

/// A block has kSide x kSide results, and a thread 4 x 4 of them, which lie kDepth apart. Each sum
/// runs in order of depth, as on a CPU.
struct FloatMatMul : Kernel<kBlockThreads, 2 * 16 * 65 * sizeof(float)> {
  static constexpr int kSide = 64;
  static constexpr int kDepth = 16;
  using Panel = float[kDepth][kSide + 1];  // the spare one spreads a column over the banks

  /// `lines` rows of the left factor or columns of the right, over `depth`; zeros beyond.
  static QUANTC_GPU void stage(Panel& panel, const float* from, int line_stride, int depth_stride,
                               int lines, int depth) {
    QUANTC_UNROLL for (int first = 0; first < kSide * kDepth; first += kBlockThreads) {
      const int i = first + thread_index();
      const int line = depth_stride == 1 ? i / kDepth : i % kSide;
      const int k = depth_stride == 1 ? i % kDepth : i / kSide;
      panel[k][line] =
          line < lines && k < depth ? from[line * line_stride + k * depth_stride] : 0.0F;
    }
  }

  static QUANTC_GPU void run(const MatMulParams& p, const Buffers& buffers, int block) {
    const int across = ceil_div(p.columns, kSide);
    const int down = ceil_div(p.rows, kSide);
    const int first_column = block % across * kSide;
    const int first_row = block / across % down * kSide;
    const int matrix = block / across / down;
    const float* a = buffers.input<float>(0) + p.a_batch.offset(matrix) + first_row * p.a.row;
    const float* b = buffers.input<float>(1) + p.b_batch.offset(matrix) + first_column * p.b.column;
    auto* panels = reinterpret_cast<Panel*>(shared_memory());
    const int y = thread_index() / kDepth;
    const int x = thread_index() % kDepth;
    float sums[16] = {};
    for (int first = 0; first < p.depth; first += kDepth) {
      stage(panels[0], a + first * p.a.column, p.a.row, p.a.column, p.rows - first_row,
            p.depth - first);
      stage(panels[1], b + first * p.b.row, p.b.column, p.b.row, p.columns - first_column,
            p.depth - first);
      synchronize_block();
      for (int k = 0; k < kDepth; ++k) {
        QUANTC_UNROLL for (int i = 0; i < 16; ++i) sums[i] +=
            panels[0][k][y + i / 4 * kDepth] * panels[1][k][x + i % 4 * kDepth];
      }
      synchronize_block();
    }
    const float* c = p.has_c != 0 ? buffers.input<float>(2) : nullptr;
    QUANTC_UNROLL for (int i = 0; i < 16; ++i) {
      const int row = first_row + y + i / 4 * kDepth;
      const int column = first_column + x + i % 4 * kDepth;
      if (row >= p.rows || column >= p.columns) continue;
      const float addend = c != nullptr ? p.beta * c[row * p.c.row + column * p.c.column] : 0.0F;
      buffers.output<float>()[(matrix * p.rows + row) * p.columns + column] =
          p.alpha * sums[i] + addend;
    }
  }
};

inline void float_matmul(const MatMulParams& p, const Launch& launch) {
  constexpr int kSide = FloatMatMul::kSide;
  start<FloatMatMul>(p, p.a_batch.count() * ceil_div(p.rows, kSide) * ceil_div(p.columns, kSide),
                     launch);
}

}  // namespace QUANTC_KERNELS::cuda
