#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/moments.h"
#include "kernels/common/task.h"
#include "kernels/common/vector.h"
#include "kernels/generic/elementwise.h"
#include "kernels/generic/exponential.h"

namespace QUANTC_KERNELS {

/// A tensor seen as [outer, extent, inner]: lines of `extent` elements that lie `inner` apart.
struct Lines {
  int outer;
  int extent;
  int inner;

  QUANTC_PORTABLE int count() const { return outer * inner; }
  /// Where a line starts in a tensor like this one whose lines have `length` elements.
  QUANTC_PORTABLE int origin(int line, int length) const {
    return line / inner * length * inner + line % inner;
  }
  QUANTC_PORTABLE int origin(int line) const { return origin(line, extent); }
};

template <bool Logarithm>
void softmax_of_row(const float* input, int length, float* __restrict output) {
  using Floats = Vector<float, QUANTC_FLOAT_LANES>;
  const auto larger = [](auto held, auto next) { return next > held ? next : held; };
  auto peaks = splat<Floats>(-INFINITY);
  int i = 0;
  for (; i + QUANTC_FLOAT_LANES <= length; i += QUANTC_FLOAT_LANES)
    peaks = larger(peaks, load<Floats>(input + i));
  auto peak = fold_lanes<float>(peaks, larger);
  for (; i < length; ++i) peak = larger(peak, input[i]);
  for (i = 0; i < length; ++i) output[i] = exp_of(input[i] - peak);
  const double sum = interleaved_sum(length, [=](int j) { return double{output[j]}; });
  const auto term = static_cast<float>(Logarithm ? std::log(sum) : 1 / sum);
  for (i = 0; i < length; ++i) output[i] = Logarithm ? input[i] - peak - term : output[i] * term;
}

inline constexpr int kLinesAbreast = 128;

/// Of `width` lines that lie side by side.
template <bool Logarithm>
void softmax_abreast(const Lines& p, const float* input, int width, float* __restrict output) {
  const int end = p.extent * p.inner;
  float peaks[kLinesAbreast];
  double sums[kLinesAbreast] = {};
  float terms[kLinesAbreast];
  std::fill_n(peaks, width, -INFINITY);
  for (int i = 0; i < end; i += p.inner) {
    for (int j = 0; j < width; ++j) peaks[j] = input[i + j] > peaks[j] ? input[i + j] : peaks[j];
  }
  for (int i = 0; i < end; i += p.inner) {
    for (int j = 0; j < width; ++j) sums[j] += output[i + j] = exp_of(input[i + j] - peaks[j]);
  }
  for (int j = 0; j < width; ++j)
    terms[j] = static_cast<float>(Logarithm ? std::log(sums[j]) : 1 / sums[j]);
  for (int i = 0; i < end; i += p.inner) {
    for (int j = 0; j < width; ++j)
      output[i + j] = Logarithm ? input[i + j] - peaks[j] - terms[j] : output[i + j] * terms[j];
  }
}

template <bool Logarithm>
void softmax(const Lines& p, const Task& task) {
  const Range lines = task.share(p.count());
  for (int line = lines.begin, width = 0; line < lines.end; line += width) {
    width = std::min({kLinesAbreast, lines.end - line, p.inner - line % p.inner});
    const float* input = task.input<float>(0) + p.origin(line);
    float* output = task.output<float>() + p.origin(line);
    if (p.inner == 1) {
      softmax_of_row<Logarithm>(input, p.extent, output);
    } else {
      softmax_abreast<Logarithm>(p, input, width, output);
    }
  }
}

struct CumSumParams {
  Lines lines;
  int exclusive;
  int reverse;
};

template <class T>
QUANTC_PORTABLE void cumulative_sum(const CumSumParams& p, const Task& task) {
  const Range lines = task.share(p.lines.count());
  for (int line = lines.begin; line < lines.end; ++line) {
    T sum = 0;
    for (int i = 0; i < p.lines.extent; ++i) {
      const int at =
          p.lines.origin(line) + (p.reverse != 0 ? p.lines.extent - 1 - i : i) * p.lines.inner;
      const T next = Add::apply(sum, task.input<T>(0)[at]);
      task.output<T>()[at] = p.exclusive != 0 ? sum : next;
      sum = next;
    }
  }
}

struct RankingParams {
  Lines lines;
  int kept;
  int largest_first;
  int gives_indices;
};

/// NaN counts as the largest.
template <class T>
bool is_below(T a, T b) {
  return !(a >= b) && !is_nan(a);
}

/// ArgMax and ArgMin. Lines that lie side by side go together, so that it vectorizes.
template <class T, bool Largest, bool LastWinsTies>
void find_extremes(const Lines& p, const Task& task) {
  T best[kLinesAbreast];
  int positions[kLinesAbreast];
  const auto beats = [](T next, T held) {
    return (Largest != LastWinsTies ? is_below(held, next) : is_below(next, held)) != LastWinsTies;
  };
  const Range lines = task.share(p.count());
  for (int line = lines.begin, width = 0; line < lines.end; line += width) {
    width = std::min(std::min(+kLinesAbreast, lines.end - line), p.inner - line % p.inner);
    const T* input = task.input<T>(0) + p.origin(line);
    for (int j = 0; j < width; ++j) {
      best[j] = input[j];
      positions[j] = 0;
    }
    for (int i = 1; i < p.extent && width == 1; ++i) {
      if (!beats(input[i * p.inner], best[0])) continue;
      best[0] = input[i * p.inner];
      positions[0] = i;
    }
    for (int i = 1; i < p.extent && width > 1; ++i) {
      const T* row = input + i * p.inner;
      for (int j = 0; j < width; ++j) {
        const bool wins = beats(row[j], best[j]);
        best[j] = wins ? row[j] : best[j];
        positions[j] = wins ? i : positions[j];
      }
    }
    for (int j = 0; j < width; ++j) task.output<int64_t>()[line + j] = positions[j];
  }
}

/// TopK. Scratch holds an int per element of a line.
template <class T>
void rank_lines(const RankingParams& p, const Task& task) {
  const int stride = p.lines.inner;
  int* order = task.scratch_as<int>();
  const Range lines = task.share(p.lines.count());
  for (int line = lines.begin; line < lines.end; ++line) {
    const T* input = task.input<T>(0) + p.lines.origin(line);
    for (int i = 0; i < p.lines.extent; ++i) order[i] = i;
    std::partial_sort(order, order + p.kept, order + p.lines.extent, [&](int i, int j) {
      if (is_below(input[i * stride], input[j * stride])) return p.largest_first == 0;
      if (is_below(input[j * stride], input[i * stride])) return p.largest_first != 0;
      return i < j;
    });
    for (int i = 0; i < p.kept; ++i) {
      const int at = p.lines.origin(line, p.kept) + i * stride;
      task.output<T>()[at] = input[order[i] * stride];
      if (p.gives_indices != 0) task.output<int64_t>(1)[at] = order[i];
    }
  }
}

}  // namespace QUANTC_KERNELS
