#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/task.h"
#include "kernels/generic/exponential.h"

namespace QUANTC_KERNELS {

enum class Cell : int { kPlain = 1, kGru = 3, kLstm = 4 };  ///< Each is its number of gates.

/// Written out, so that every target gives the same bits. NaN counts as the least.
inline QUANTC_PORTABLE float portable_sigmoid(float x) {
  constexpr float kLimit = 80;
  return 1.0F / (1.0F + exp_of(x > -kLimit ? -x : kLimit));
}

struct GateFunction {
  enum Kind : int { kSigmoid, kTanh, kRelu, kHardSigmoid } kind;
  float alpha;
  float beta;

  template <class Team>
  QUANTC_PORTABLE void apply(float* x, int count, float limit) const {
    const auto each = [=](auto function) {
      Team::each(count, [=](int i) {
        x[i] = function(x[i] < -limit ? -limit : x[i] > limit ? limit : x[i]);
      });
    };
    if (kind == kSigmoid) {
      each([](float value) { return portable_sigmoid(value); });
    } else if (kind == kTanh) {
      each([](float value) { return 2 * portable_sigmoid(2 * value) - 1; });
    } else if (kind == kRelu) {
      each([](float value) { return std::max(value, 0.0F); });
    } else {
      each([slope = alpha, offset = beta](float value) {
        return std::clamp(value * slope + offset, 0.0F, 1.0F);
      });
    }
  }
};

struct RecurrentParams {
  static constexpr int kScratchVectors = 12;  ///< Each of `hidden` floats.

  Cell cell;
  int steps;
  int batch;
  int depth;  ///< Of the input.
  int hidden;
  int directions;
  int is_reversed;  ///< With one direction.
  int is_batch_first;
  int is_variant;  ///< A GRU's linear_before_reset, or an LSTM's input_forget.
  int outputs;
  float clip;
  GateFunction functions[2][3];
};

/// Who works on a sequence. Each function returns when all of its results can be read.
struct OneThread {
  template <class Body>
  static QUANTC_INLINE void each(int count, Body body) {
    for (int i = 0; i < count; ++i) body(i);
  }

  static float largest_size(const float* values, int count) {
    float largest = 0;
    for (int i = 0; i < count; ++i) largest = std::max(largest, std::abs(values[i]));
    return largest;
  }

  /// Each of `rows` rows of `matrix` by `vector`.
  static void multiply(const float* matrix, const float* vector, int rows, int depth,
                       float* products) {
    constexpr int kLanes = 16;
    for (int row = 0; row < rows; ++row, matrix += depth) {
      float sums[kLanes] = {};
      int k = 0;
      for (; k + kLanes <= depth; k += kLanes) {
        for (int lane = 0; lane < kLanes; ++lane) sums[lane] += matrix[k + lane] * vector[k + lane];
      }
      products[row] = 0;
      for (; k < depth; ++k) products[row] += matrix[k] * vector[k];
      for (const float sum : sums) products[row] += sum;
    }
  }

  template <int Together = 4>
  static void multiply(const int8_t* matrix, const int16_t* vector, int rows, int depth,
                       float* products) {
    for (; rows >= Together; rows -= Together, matrix += Together * depth) {
      int32_t sums[Together] = {};
      for (int k = 0; k < depth; ++k) {
        QUANTC_UNROLL for (int row = 0; row < Together; ++row) sums[row] +=
            int16_t{matrix[row * depth + k]} * vector[k];
      }
      for (const int32_t sum : sums) *products++ = static_cast<float>(sum);
    }
    if constexpr (Together > 1) multiply<1>(matrix, vector, rows, depth, products);
  }
};

/// One sample in one direction. The inputs are the standard operator's or, if `Integer`, those of
/// ops::kRecurrent.
template <bool Integer, class Team>
class Sequence {
 public:
  QUANTC_PORTABLE Sequence(const RecurrentParams& p, const Task& task, int direction, int sample)
      : p_(p),
        task_(task),
        direction_(direction),
        sample_(sample),
        size_(p.hidden),
        rows_(static_cast<int>(p.cell) * size_),
        state_(task.scratch_as<float>()),
        memory_(state_ + size_),
        spare_(memory_ + size_),
        gates_(spare_ + 2 * size_),
        echo_(gates_ + 4 * size_) {}

  QUANTC_PORTABLE void run() {
    const int at = (p_.is_batch_first != 0 ? sample_ * p_.directions + direction_
                                           : direction_ * p_.batch + sample_) *
                   size_;
    int length = task_.input<int32_t>(4) != nullptr ? task_.input<int32_t>(4)[sample_] : p_.steps;
    if (length < 0 || length > p_.steps) {
      *task_.stray_index = 1;
      length = 0;
    }
    each_unit([&](int i) {
      const auto initial = [&](int input) {
        return task_.input<float>(input) != nullptr && length > 0
                   ? task_.input<float>(input)[at + i]
                   : 0;
      };
      state_[i] = initial(5);
      memory_[i] = p_.cell == Cell::kLstm ? initial(6) : 0;
    });
    for (int turn = 0; turn < p_.steps; ++turn) {
      const bool goes_back = turn < length && direction_ + p_.is_reversed > 0;
      const int step = goes_back ? length - 1 - turn : turn;
      if (turn < length) advance(step);
      const int row = p_.is_batch_first != 0
                          ? (sample_ * p_.steps + step) * p_.directions + direction_
                          : (step * p_.directions + direction_) * p_.batch + sample_;
      float* output = task_.output<float>() + row * size_;
      each_unit([&](int i) { output[i] = turn < length ? state_[i] : 0; });
    }
    for (int result = 1; result < p_.outputs; ++result) {
      each_unit([&](int i) {
        task_.output<float>(result)[at + i] = (result == 1 ? state_ : memory_)[i];
      });
    }
  }

 private:
  template <class Body>
  QUANTC_PORTABLE QUANTC_INLINE void each_unit(Body body) const {
    Team::each(size_, body);
  }

  /// Rounds to int8, with the largest at 127, and returns the scale. NaN becomes 0.
  QUANTC_PORTABLE float round_state(const float* state, int16_t* rounded) const {
    constexpr float kNoFraction = 0x1.8p23F;
    const float scale = Team::largest_size(state, size_) / 127;
    each_unit([=](int i) {
      const float steps = state[i] / scale;
      rounded[i] =
          static_cast<int16_t>(std::abs(steps) < 127.5F ? steps + kNoFraction - kNoFraction : 0);
    });
    return scale;
  }

  QUANTC_PORTABLE void advance(int step) {
    const int row = p_.is_batch_first != 0 ? sample_ * p_.steps + step : step * p_.batch + sample_;
    if constexpr (Integer) {
      const float* products = task_.input<float>(0) + (row * p_.directions + direction_) * rows_;
      Team::each(rows_, [&](int i) { gates_[i] = products[i]; });
    } else {
      Team::multiply(task_.input<float>(1) + direction_ * rows_ * p_.depth,
                     task_.input<float>(0) + row * p_.depth, rows_, p_.depth, gates_);
    }
    add_bias(gates_, 0, rows_);
    if (p_.cell == Cell::kGru) return advance_gru();
    multiply_state(state_, 0, rows_);
    add(gates_, echo_, rows_);
    if (p_.cell == Cell::kLstm) return advance_lstm();
    activate(0, gates_, size_);
    each_unit([&](int i) { state_[i] = gates_[i]; });
  }

  QUANTC_PORTABLE void advance_gru() {
    const float* update = gates_;
    const float* reset = gates_ + size_;
    float* fresh = gates_ + 2 * size_;
    multiply_state(state_, 0, (p_.is_variant != 0 ? 3 : 2) * size_);
    add(gates_, echo_, 2 * size_);
    activate(0, gates_, 2 * size_);
    if (p_.is_variant != 0) {
      each_unit([&](int i) { fresh[i] += reset[i] * echo_[2 * size_ + i]; });
    } else {
      each_unit([&](int i) { spare_[i] = reset[i] * state_[i]; });
      multiply_state(spare_, 2 * size_, size_);
      add(fresh, echo_, size_);
    }
    activate(1, fresh, size_);
    each_unit([&](int i) { state_[i] = (1 - update[i]) * fresh[i] + update[i] * state_[i]; });
  }

  QUANTC_PORTABLE void advance_lstm() {
    const auto open_gate = [&](int which) {
      float* gate = gates_ + which * size_;
      if (const auto* peepholes = task_.input<float>(7)) {
        each_unit([&](int i) {
          gate[i] += peepholes[(3 * direction_ + which) * size_ + i] * memory_[i];
        });
      }
      activate(0, gate, size_);
      return gate;
    };
    const float* input = open_gate(0);
    float* forget = open_gate(2);
    if (p_.is_variant != 0) each_unit([&](int i) { forget[i] = 1 - input[i]; });
    float* fresh = gates_ + 3 * size_;
    activate(1, fresh, size_);
    each_unit(
        [&](int i) { spare_[i] = memory_[i] = forget[i] * memory_[i] + input[i] * fresh[i]; });
    const float* output = open_gate(1);
    p_.functions[direction_][2].template apply<Team>(spare_, size_, INFINITY);
    each_unit([&](int i) { state_[i] = output[i] * spare_[i]; });
  }

  /// Fills the echo with so many of the recurrent products, and their biases.
  QUANTC_PORTABLE void multiply_state(const float* vector, int first, int count) {
    const int start = direction_ * rows_ + first;
    if constexpr (Integer) {
      auto* rounded = task_.scratch_as<int16_t>(3 * sizeof(float) * size_);
      const float scale = round_state(vector, rounded);
      Team::multiply(task_.input<int8_t>(2) + start * size_, rounded, count, size_, echo_);
      const float* scales = task_.input<float>(1) + start;
      Team::each(count, [&](int i) { echo_[i] *= scale * scales[i]; });
    } else {
      Team::multiply(task_.input<float>(2) + start * size_, vector, count, size_, echo_);
    }
    add_bias(echo_, rows_ + first, count);
  }

  QUANTC_PORTABLE void add_bias(float* sums, int first, int count) const {
    if (const auto* biases = task_.input<float>(3))
      add(sums, biases + 2 * direction_ * rows_ + first, count);
  }

  QUANTC_PORTABLE void activate(int function, float* values, int count) const {
    p_.functions[direction_][function].template apply<Team>(values, count, p_.clip);
  }

  static QUANTC_PORTABLE void add(float* sums, const float* more, int count) {
    Team::each(count, [&](int i) { sums[i] += more[i]; });
  }

  const RecurrentParams& p_;
  const Task& task_;
  int direction_;
  int sample_;
  int size_;
  int rows_;
  float* state_;
  float* memory_;  ///< An LSTM's cell.
  float* spare_;   ///< The rounded state lies after it.
  float* gates_;
  float* echo_;  ///< What the state adds to the gates.
};

template <bool Integer>
void recurrent(const RecurrentParams& p, const Task& task) {
  const Range range = task.share(p.directions * p.batch);
  for (int i = range.begin; i < range.end; ++i)
    Sequence<Integer, OneThread>(p, task, i / p.batch, i % p.batch).run();
}

}  // namespace QUANTC_KERNELS
