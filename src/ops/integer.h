#pragma once

#include <cmath>
#include <span>

#include "ir/graph.h"

// The operators that `realize` forms. They never appear in a file. docs/arithmetic.md defines their
// results; the reference engine and each back end implement that independently.

namespace quantc {

/// Conv over 8-bit data and weights, with Conv's window attributes.
inline constexpr std::string_view kIntConv = "quantc.IntConv";
/// [..., depth] data by [channels, depth] weights.
inline constexpr std::string_view kIntDense = "quantc.IntDense";
/// AveragePool's attributes, or none for a global pool; `input_scale` and `output_scale`.
inline constexpr std::string_view kIntAveragePool = "quantc.IntAveragePool";
/// Per-tensor QuantizeLinear by `scale`, with any clamp ahead of it merged in.
inline constexpr std::string_view kQuantize = "quantc.Quantize";

inline bool is_integer_operator(std::string_view op) { return op.starts_with("quantc."); }

/// How a result is stored: clamped to [low, high] and, unless it stays float, rounded and offset.
struct OutputFormat {
  DType dtype = DType::kF32;
  int zero_point = 0;
  float low = -INFINITY;  ///< For 8-bit types, whole numbers of steps from the zero point.
  float high = INFINITY;

  static OutputFormat of(const Node& node);
  void store_in(Attributes& attributes) const;
};

/// The operands of a kIntConv or kIntDense. All but the data and the residual are constants with
/// the output channel as their first axis.
struct IntLayer {
  Value* data = nullptr;
  Value* weights = nullptr;             ///< int8 or uint8
  Value* bias = nullptr;                ///< int32
  Value* multipliers = nullptr;         ///< float32
  Value* weight_zero_points = nullptr;  ///< int32; absent if all are 0
  Value* float_bias = nullptr;          ///< float32, in output steps; optional
  Value* residual = nullptr;            ///< 8-bit, shaped as the output; optional
  int input_zero_point = 0;
  int residual_zero_point = 0;
  float residual_multiplier = 0;
  OutputFormat output;

  static IntLayer of(const Node& node);
  Values inputs() const;
  void store_in(Attributes& attributes) const;

  int channels() const { return static_cast<int>(weights->shape()[0]); }
  int depth() const { return static_cast<int>(weights->type.count()) / channels(); }
  /// The weights less their zero points.
  std::vector<int16_t> centred_weights() const;
};

/// A filter's positive weights summed, and its negative ones (as a magnitude): these bound its
/// sums.
struct FilterSums {
  int64_t positive = 0;
  int64_t negative = 0;

  static FilterSums of(std::span<const int16_t> filter);
};

}  // namespace quantc
