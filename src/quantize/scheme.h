#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "ir/tensor.h"
#include "qdq/operands.h"
#include "quantize/runtime.h"

namespace quantc::quantization {

inline constexpr std::string_view kGlobalScaleMethod = "global-scale";

inline constexpr std::string_view kAutoMethod = "auto";

/// What `auto` can do to recover accuracy, in the order in which it tries.
enum class Step {
  kFusedActivations,
  kRounding,
  kPixelGrid,
  kEqualization,
  kSmoothing,
  kRangeSearch,
  kWidening,
  kNonSaturating,
  kMixedPrecision,
  kBiasCorrection,
};

/// As --skip-recovery spells it.
std::string_view name_of(Step step);
/// An unknown name is wrong usage.
Step find_step(std::string_view name);

struct KeepFloatRule {
  std::string pattern;
  bool must_match;  ///< A preset's rules need not.
};

/// A layer's weights as a file of int8 weights and float activations holds them.
struct StoredWeights {
  Tensor integers;
  std::vector<float> scales;  ///< One for each filter, or a single one.
  std::vector<int64_t> zero_points;
};

/// How to quantize.
struct Scheme {
  std::string method = "auto";
  float global_scale = 8;
  DType activations = DType::kU8;
  bool per_channel = true;
  bool power2_weights = false;
  bool power_of_2 = false;
  bool float_outputs = true;
  bool dynamic = false;
  std::vector<KeepFloatRule> keep_float;
  int weight_bits = 8;
  Runtime runtime = find_runtime("quantc");
  std::vector<Step> skipped_steps = {};
  /// `auto` gives no model whose worst output has less.
  double least_sqnr_db = 10;
  /// These are kept as they are. By the layer's result.
  std::map<std::string, StoredWeights> stored_weights = {};
  /// Every activation that can have 16 bits does. `activations` is then the type of the others.
  bool is_all_wide = false;
  /// In percent: the time that `auto` may add with 16-bit or float layers, on the target so named.
  double time_budget = 10;
  std::string priced_for = "x86-avx512vnni";

  bool needs_data() const { return !dynamic && method != kGlobalScaleMethod; }
  bool allows(Step step) const;
  bool fuses_activations() const {
    return runtime.fuses_activations && allows(Step::kFusedActivations);
  }
  /// Whether single tensors may get 16 bits.
  bool may_widen() const {
    return method == kAutoMethod && runtime.is_quantc && activations == DType::kU8 &&
           !is_all_wide && time_budget > 0 && allows(Step::kWidening);
  }
  std::string_view activations_word() const {
    return is_all_wide ? "u16" : activations == DType::kU8 ? "u8" : "s8";
  }
  std::string to_json() const;
};

/// An interval of real values.
struct ValueRange {
  float low = 0;
  float high = 0;

  ValueRange joined(ValueRange other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// For activations in `range`. Zero is always exact, and the scale is a normal number.
qdq::Quantization activation_quantization(ValueRange range, const Scheme& scheme,
                                          bool is_wide = false);

/// The least power of two that is at least `value`.
float power_of_two_above(float value);

}  // namespace quantc::quantization
