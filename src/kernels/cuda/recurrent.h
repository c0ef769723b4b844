#pragma once

#include "kernels/cuda/runs.h"
#include "kernels/cuda/team.h"
#include "kernels/generic/recurrent.h"

namespace QUANTC_KERNELS::cuda {

/// A block in place of OneThread. A warp takes a few rows of a product at a time.
struct SequenceTeam : WholeBlock {
  template <class Body>
  static QUANTC_GPU void each(int count, Body body) {
    for (int i = member(); i < count; i += kBlockThreads) body(i);
    synchronize_block();
  }

  static QUANTC_GPU float largest_size(const float* values, int count) {
    float size = 0;
    for (int i = member(); i < count; i += kBlockThreads)
      size = std::max(size, std::abs(values[i]));
    return largest(size);
  }

  template <class Weight, class Element>
  static QUANTC_GPU void multiply(const Weight* matrix, const Element* vector, int rows, int depth,
                                  float* products) {
    using Sum = std::conditional_t<std::is_same_v<Weight, float>, float, int32_t>;
    constexpr int kTogether = 4;
    constexpr int kWarps = kBlockThreads / kWarpThreads;
    for (int row = member() / kWarpThreads * kTogether; row < rows; row += kWarps * kTogether) {
      Sum sums[kTogether] = {};
      for (int k = Warp::member() * kRun; k < depth; k += kWarpThreads * kRun) {
        const Run<Element> elements = load_run(vector + k, depth - k);
        QUANTC_UNROLL for (int j = 0; j < kTogether; ++j) {
          const Run<Weight> weights =
              load_run(matrix + lesser(row + j, rows - 1) * depth + k, depth - k);
          QUANTC_UNROLL for (int i = 0; i < kRun; ++i) sums[j] += weights.at[i] * elements.at[i];
        }
      }
      QUANTC_UNROLL for (int j = 0; j < kTogether; ++j) {
        const Sum total = Warp::sum(sums[j]);
        if (Warp::member() == 0 && row + j < rows) products[row + j] = static_cast<float>(total);
      }
    }
    synchronize_block();
  }
};

struct Sequences : RecurrentParams {
  constexpr size_t scratch_bytes() const { return sizeof(float) * kScratchVectors * hidden; }
};

inline void fit(Sequences& p, Fitting& fitting) {
  fitting.scratch_bytes = p.scratch_bytes() * p.directions * p.batch;
}

template <bool Integer>
struct Recurrent : WholeBlock {
  static QUANTC_GPU void run(const Sequences& p, const Buffers& buffers, int block) {
    Task task = buffers.as_task();
    task.scratch += block * p.scratch_bytes();
    Sequence<Integer, SequenceTeam>(p, task, block / p.batch, block % p.batch).run();
  }
};

template <bool Integer>
void recurrent(const Sequences& p, const Launch& launch) {
  start<Recurrent<Integer>>(p, p.directions * p.batch, launch);
}

}  // namespace QUANTC_KERNELS::cuda
