#pragma once

#include "kernels/cuda/order.h"
#include "kernels/cuda/team.h"
#include "kernels/generic/detection.h"

// NonMaxSuppression in two launches. In each, a block takes a line: one class of one image.

namespace QUANTC_KERNELS::cuda {

/// For each line, scratch holds how many boxes it keeps, their numbers, and those that wait.
struct Suppression : SuppressionParams {
  constexpr int lines() const { return batch * classes; }
  constexpr int most_kept() const { return lesser(boxes, bound); }
  constexpr size_t line_words() const { return size_t{1} + most_kept() + boxes; }
  QUANTC_GPU int* record(const Buffers& buffers, int line) const {
    return reinterpret_cast<int*>(buffers.scratch) + line * line_words();
  }
};

inline void fit(Suppression& p, Fitting& fitting) {
  fitting.scratch_bytes = sizeof(int) * p.lines() * p.line_words();
}

/// Each thread has a list of the boxes that are still in the running, and strikes from it those
/// that the last winner overlaps.
struct KeepBoxes : WholeBlock {
  static QUANTC_GPU void run(const Suppression& p, const Buffers& buffers, int line) {
    const auto limits = SuppressionLimits::of(buffers.inputs);
    const float* scores = buffers.input<float>(1) + line * p.boxes;
    const auto corners = [&](int box) {
      return Corners::of(buffers.input<float>(0) + (line / p.classes * p.boxes + box) * 4,
                         p.is_centred != 0);
    };
    int* record = p.record(buffers, line);
    int* list = record + 1 + p.most_kept() + member();
    int waiting = 0;
    uint64_t best = 0;
    const auto enlist = [&](int box) {
      list[waiting++ * kBlockThreads] = box;
      best = std::max(best, order_of(scores[box]) << 32 | ~static_cast<uint32_t>(box));
    };
    for (int box = member(); box < p.boxes; box += kBlockThreads) {
      if (scores[box] > limits.least_score) enlist(box);
    }
    int kept = 0;
    for (; kept < limits.most_boxes && kept < p.most_kept(); ++kept) {
      const uint64_t winning = largest(std::exchange(best, 0));
      if (winning == 0) break;
      const auto winner = static_cast<int>(~static_cast<uint32_t>(winning));
      if (member() == 0) record[1 + kept] = winner;
      const Corners better = corners(winner);
      for (int i = 0, count = std::exchange(waiting, 0); i < count; ++i) {
        const int box = list[i * kBlockThreads];
        if (box != winner && !corners(box).overlaps(better, limits.most_overlap)) enlist(box);
      }
    }
    if (member() == 0) record[0] = kept;
  }
};

inline void keep_boxes(const Suppression& p, const Launch& launch) {
  start<KeepBoxes>(p, p.lines(), launch);
}

/// One block more, after those of the lines, writes the zeros and the count.
struct ListBoxes : WholeBlock {
  static QUANTC_GPU void run(const Suppression& p, const Buffers& buffers, int line) {
    int64_t before = 0;
    for (int other = member(); other < line; other += kBlockThreads)
      before += *p.record(buffers, other);
    const auto first = static_cast<int>(std::min<int64_t>(sum(before), p.bound));
    auto* rows = buffers.output<int64_t>() + 3 * first;
    if (line == p.lines()) {
      for (int i = member(); i < 3 * (p.bound - first); i += kBlockThreads) rows[i] = 0;
      if (member() == 0) *buffers.output<int64_t>(1) = first;
      return;
    }
    const int* record = p.record(buffers, line);
    for (int i = member(); i < lesser(record[0], p.bound - first); i += kBlockThreads) {
      rows[3 * i] = line / p.classes;
      rows[3 * i + 1] = line % p.classes;
      rows[3 * i + 2] = record[1 + i];
    }
  }
};

inline void list_boxes(const Suppression& p, const Launch& launch) {
  start<ListBoxes>(p, p.lines() + 1, launch);
}

}  // namespace QUANTC_KERNELS::cuda
