#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/common/task.h"

namespace QUANTC_KERNELS {

/// Which of the two axes is which does not matter to an overlap.
struct Corners {
  float low[2];
  float high[2];

  static QUANTC_PORTABLE Corners of(const float* box, bool is_centred) {
    Corners corners{};
    for (int i = 0; i < 2; ++i) {
      corners.low[i] = is_centred ? box[i] - box[i + 2] / 2 : std::min(box[i], box[i + 2]);
      corners.high[i] = is_centred ? box[i] + box[i + 2] / 2 : std::max(box[i], box[i + 2]);
    }
    return corners;
  }
  QUANTC_PORTABLE float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  QUANTC_PORTABLE bool overlaps(const Corners& other, float threshold) const {
    float shared = 1;
    for (int i = 0; i < 2; ++i) {
      const float length = std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]);
      if (!(length > 0)) return false;
      shared *= length;
    }
    return shared / (area() + other.area() - shared) > threshold;
  }
};

struct SuppressionParams {
  int batch;
  int classes;
  int boxes;
  int bound;  ///< Of the rows that it gives.
  int is_centred;
};

/// From the operator's optional inputs.
struct SuppressionLimits {
  int64_t most_boxes = 0;  ///< Of a class.
  float most_overlap = 0;
  float least_score = -INFINITY;

  static QUANTC_PORTABLE SuppressionLimits of(const void* const* inputs) {
    SuppressionLimits limits;
    if (inputs[2] != nullptr) limits.most_boxes = *static_cast<const int64_t*>(inputs[2]);
    if (inputs[3] != nullptr) limits.most_overlap = *static_cast<const float*>(inputs[3]);
    if (inputs[4] != nullptr) limits.least_score = *static_cast<const float*>(inputs[4]);
    return limits;
  }
};

inline constexpr int kSuppressionScratch = sizeof(int) + sizeof(Corners);  ///< For each box.

/// NonMaxSuppression's rows, then zeros, and their count. One task.
inline void suppress_boxes(const SuppressionParams& p, const Task& task) {
  const auto [most, most_overlap, least_score] = SuppressionLimits::of(task.inputs);
  int* heap = task.scratch_as<int>();
  auto* kept = task.scratch_as<Corners>(sizeof(int) * p.boxes);
  auto* row = task.output<int64_t>();
  int found = 0;
  for (int line = 0; line < p.batch * p.classes; ++line) {
    const float* scores = task.input<float>(1) + line * p.boxes;
    const float* boxes = task.input<float>(0) + line / p.classes * p.boxes * 4;
    const auto is_worse = [&](int a, int b) {
      return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
    };
    int waiting = 0;
    for (int box = 0; box < p.boxes; ++box) {
      if (scores[box] > least_score) heap[waiting++] = box;
    }
    std::make_heap(heap, heap + waiting, is_worse);
    for (int count = 0; waiting > 0 && count < most && found < p.bound;) {
      std::pop_heap(heap, heap + waiting--, is_worse);
      const Corners box = Corners::of(boxes + 4 * heap[waiting], p.is_centred != 0);
      int better = 0;
      while (better < count && !box.overlaps(kept[better], most_overlap)) ++better;
      if (better < count) continue;
      kept[count++] = box;
      *row++ = line / p.classes;
      *row++ = line % p.classes;
      *row++ = heap[waiting];
      ++found;
    }
  }
  std::memset(row, 0, 3 * sizeof(int64_t) * (p.bound - found));
  *task.output<int64_t>(1) = found;
}

struct RoiAlignParams {
  int batch;
  int channels;
  int size[2];  ///< Height and width, as is the next.
  int bins[2];
  int regions;
  int samples;  ///< Along a bin's side; 0 for one to a pixel.
  float scale;
  int is_half_pixel;
  int takes_largest;
};

/// One axis of a region.
struct RoiAxis {
  float start;
  float bin;
  int samples;
  int size;

  static QUANTC_PORTABLE RoiAxis of(const RoiAlignParams& p, const float* region, int axis) {
    const float shift = p.is_half_pixel != 0 ? 0.5F : 0;
    const float start = region[1 - axis] * p.scale - shift;
    float length = region[3 - axis] * p.scale - shift - start;
    if (p.is_half_pixel == 0 && length < 1) length = 1;
    const float bin = length / static_cast<float>(p.bins[axis]);
    // The limit bounds the time that a region far larger than the image takes.
    const float each =
        bin > 0 ? std::min(std::ceil(bin), 4.0F * static_cast<float>(p.size[axis])) : 0;
    return {start, bin, p.samples > 0 ? p.samples : static_cast<int>(each), p.size[axis]};
  }

  struct Tap {
    int low;
    int high;
    float weights[2];  ///< Both are 0 outside the image.
  };

  QUANTC_PORTABLE Tap tap(int position, int sample) const {
    const float at = start + static_cast<float>(position) * bin +
                     (static_cast<float>(sample) + 0.5F) * bin / static_cast<float>(samples);
    if (!(at >= -1 && at <= static_cast<float>(size))) return {};
    const float inside = std::clamp(at, 0.0F, static_cast<float>(size - 1));
    const int low = static_cast<int>(inside);
    const float beyond = inside - static_cast<float>(low);
    return {low, std::min(low + 1, size - 1), {1 - beyond, beyond}};
  }
};

/// Adds a sample to one bin of every channel, or keeps its largest term.
inline QUANTC_PORTABLE void add_roi_sample(const RoiAlignParams& p, const float* plane,
                                           RoiAxis::Tap y, RoiAxis::Tap x, float* bin) {
  for (int c = 0; c < p.channels; ++c) {
    const float* upper = plane + y.low * p.size[1];
    const float* lower = plane + y.high * p.size[1];
    const float terms[] = {
        y.weights[0] * x.weights[0] * upper[x.low], y.weights[0] * x.weights[1] * upper[x.high],
        y.weights[1] * x.weights[0] * lower[x.low], y.weights[1] * x.weights[1] * lower[x.high]};
    for (const float term : terms) *bin = p.takes_largest != 0 ? std::max(*bin, term) : *bin + term;
    plane += p.size[0] * p.size[1];
    bin += p.bins[0] * p.bins[1];
  }
}

/// A region of NaN gives zeros at once, which is how padding is marked.
inline QUANTC_PORTABLE void roi_align(const RoiAlignParams& p, const Task& task) {
  const int bins = p.bins[0] * p.bins[1];
  const Range range = task.share(p.regions * bins);
  for (int i = range.begin; i < range.end; ++i) {
    const float* region = task.input<float>(1) + i / bins * 4;
    int64_t image = task.input<int64_t>(2)[i / bins];
    if (image < 0 || image >= p.batch) {
      *task.stray_index = 1;
      image = 0;
    }
    const RoiAxis down = RoiAxis::of(p, region, 0);
    const RoiAxis across = RoiAxis::of(p, region, 1);
    const int samples = std::isnan(region[0]) ? 0 : down.samples * across.samples;
    float* bin = task.output<float>() + i / bins * p.channels * bins + i % bins;
    for (int c = 0; c < p.channels; ++c)
      bin[c * bins] = p.takes_largest != 0 && samples > 0 ? -INFINITY : 0;
    for (int sample = 0; sample < samples; ++sample) {
      add_roi_sample(p, task.input<float>(0) + image * p.channels * p.size[0] * p.size[1],
                     down.tap(i % bins / p.bins[1], sample / across.samples),
                     across.tap(i % p.bins[1], sample % across.samples), bin);
    }
    for (int c = 0; c < p.channels && p.takes_largest == 0 && samples > 1; ++c)
      bin[c * bins] /= static_cast<float>(samples);
  }
}

}  // namespace QUANTC_KERNELS
