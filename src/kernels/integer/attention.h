#pragma once

#include "kernels/integer/matmul.h"
#include "kernels/integer/normalize.h"

namespace QUANTC_KERNELS {

/// A product, a softmax of its rows and a second product, a band of rows at a time, so that the
/// scores stay in scratch memory. The inputs are the queries, keys and values, and
/// perhaps a mask to add to the scores.
struct AttentionParams {
  IntMatMulParams scores;
  NormalizeParams softmax;
  IntMatMulParams mixture;
  int scores_offset;  ///< In bytes, after what the three parts use themselves.
  int shares_offset;
  Strides mask_batch;
  int mask_stride;  ///< From row to row.
};

inline void add_mask(const AttentionParams& p, const Task& task, float* scores) {
  const Range band = p.scores.band(task);
  const int columns = p.scores.columns;
  const float* mask = task.input<float>(3) + p.mask_batch.offset(p.scores.matrix(task));
  for (int row = band.begin; row < band.end; ++row, scores += p.scores.output_stride) {
    const float* terms = mask + row * p.mask_stride;
    for (int i = 0; i < columns; ++i) scores[i] += terms[i];
  }
}

template <class Scores, class Shares, class Out, class Query>
void attention(const AttentionParams& p, const Task& task) {
  auto* scores = task.scratch_as<typename Scores::Stored>(p.scores_offset);
  auto* shares = task.scratch_as<typename Shares::Stored>(p.shares_offset);
  multiply_band<Scores>(p.scores, task, task.input<Query>(0) + p.scores.left_offset(task),
                        task.input<uint8_t>(1), scores);
  if constexpr (std::is_same_v<typename Scores::Stored, float>) {
    if (task.input<float>(3) != nullptr) add_mask(p, task, scores);
  }
  softmax_rows<Shares>(p.softmax, {0, p.scores.band(task).size()}, scores, shares,
                       task.scratch_as<float>());
  multiply_band<Out>(p.mixture, task, shares, task.input<uint8_t>(2),
                     task.output<typename Out::Stored>() + p.mixture.output_offset(task));
}

}  // namespace QUANTC_KERNELS
