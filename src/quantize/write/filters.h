#pragma once

#include <vector>

#include "ir/graph.h"
#include "quantize/recipe.h"

namespace quantc::quantization {

/// What a layer's quantized weights must keep to.
struct WeightLimits {
  int largest = 127;
  /// 0, 2 or 4. The positive quantized values in each such run sum to 128 at most, and the negative
  /// ones too, so that their products with bytes add up within 16 bits. See
  /// kernels::int16_run_of().
  int int16_run = 0;
  /// How many taps' channels lie side by side as runs are counted.
  size_t adjacent_taps = 1;

  /// `int16_run` is what `auto` chose for the layer.
  static WeightLimits of(const Node& layer, const Scheme& scheme, int int16_run = 0);
};

/// A layer's weights as a matrix with a row for each filter, and the scale of each row.
class Filters {
 public:
  Filters(const Tensor& weights, size_t filter_axis, WeightLimits limits, const Scheme& scheme);
  static Filters of(const Node& layer, const Scheme& scheme, const FittedLayers& fitted = {});

  size_t count() const { return count_; }
  /// Input channels times taps, with the taps innermost.
  size_t depth() const { return depth_; }
  size_t taps() const { return taps_; }
  /// Where a weight lies in the tensor.
  size_t index(size_t filter, size_t column) const { return filter * inner_ + offsets_[column]; }
  float at(size_t filter, size_t column) const { return values_[index(filter, column)]; }

  /// One for each filter or a single one, as fine as the limits allow. 0 suits a filter of zeros.
  const std::vector<float>& scales() const { return scales_; }
  float scale(size_t filter) const { return scales_[filter % scales_.size()]; }
  const Tensor& tensor() const { return tensor_; }
  /// Tells these weights and scales from any others.
  std::string fingerprint() const;

 private:
  friend class WeightBudget;
  float largest_run_sum(size_t filter) const;

  Tensor tensor_;
  std::span<const float> values_;
  WeightLimits limits_;
  size_t count_;
  size_t depth_;
  size_t taps_;
  size_t inner_;
  std::vector<size_t> offsets_;
  std::vector<size_t> runs_;  ///< Of each column.
  std::vector<float> scales_;
};

/// Hands out the quantized values of one filter, in any order, within its limits.
class WeightBudget {
 public:
  explicit WeightBudget(const Filters& filters);
  /// The nearest weight to `steps` that is still allowed.
  int take(size_t column, float steps);

 private:
  const Filters* filters_;
  std::vector<uint8_t>
      spent_;  ///< For each run: on positive quantized values, and on negative ones.
};

/// The nearest whole number of steps, within 8 bits.
int nearest_weight(float steps);

}  // namespace quantc::quantization
