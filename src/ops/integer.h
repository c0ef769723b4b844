#pragma once

#include <cmath>
#include <span>

#include "ir/graph.h"
#include "ops/activation.h"
#include "ops/trace.h"
#include "ops/window.h"

// The operators that `realize` forms. They never appear in a file. docs/arithmetic.md defines their
// results; the reference engine and each back end implement that independently. All but the tables
// carry an OutputFormat.

namespace quantc::inline ops {

/// Conv over quantized data and 8-bit weights, with Conv's window attributes.
inline constexpr std::string_view kIntConv = "quantc.IntConv";
/// ConvTranspose's attributes, but its weights are filters first, like a Conv's.
inline constexpr std::string_view kIntConvTranspose = "quantc.IntConvTranspose";
/// [..., depth] data by [channels, depth] weights.
inline constexpr std::string_view kIntDense = "quantc.IntDense";
/// Two stacks of quantized matrices, with `input_zero_points` and a `multiplier`. The second has 8
/// bits.
inline constexpr std::string_view kIntMatMul = "quantc.IntMatMul";
/// These two broadcast, and have `input_zero_points` and `multipliers`: two for a sum, one for a
/// product.
inline constexpr std::string_view kIntAdd = "quantc.IntAdd";
inline constexpr std::string_view kIntMul = "quantc.IntMul";
/// Quantized values, then a multiplier and an addend for each entry of `axis`.
inline constexpr std::string_view kIntAffine = "quantc.IntAffine";
/// Quantized values, then the result for each that there can be, from the least.
inline constexpr std::string_view kIntTable = "quantc.IntTable";
/// AveragePool's attributes, or none for a global pool; `input_scale` and `output_scale`.
inline constexpr std::string_view kIntAveragePool = "quantc.IntAveragePool";
/// Resize's inputs and attributes, for an image; `input_zero_point` and a `multiplier`.
inline constexpr std::string_view kIntResize = "quantc.IntResize";
/// Along `axis`, of quantized values or of a layer's unrounded result; `input_scale` and
/// `output_scale`.
inline constexpr std::string_view kIntSoftmax = "quantc.IntSoftmax";
/// Along the last axis: quantized values, multipliers and addends; `input_scale` and `epsilon`.
inline constexpr std::string_view kIntLayerNorm = "quantc.IntLayerNorm";
/// QuantizeLinear with one zero point: floats, then one scale or one for each entry of `axis`.
/// Optional factors and addends, as many as the scales, apply first.
inline constexpr std::string_view kQuantize = "quantc.Quantize";

/// uint8 NHWC pixels, then a table of [channels, 256] results of any type. The result has its
/// channels along `axis`, 1 or 3, and with `reversed` in the opposite order.
inline constexpr std::string_view kPixelTable = "quantc.PixelTable";

inline bool is_integer_operator(std::string_view op) {
  return op.starts_with("quantc.Int") || op == kQuantize || op == kPixelTable;
}

// Up to these, the sums fit 32 bits. Those of 16-bit values are taken for each byte apart.
inline constexpr int64_t kMostProducts = INT32_MAX / (255 * 255);
inline constexpr int64_t kMostPooled = INT32_MAX / 255;
inline constexpr int64_t kLongestSoftmax = 1 << 17;  ///< On the narrowest vectors.

/// How a result is stored: activated, clamped to [low, high] and, unless it stays float, rounded
/// and offset.
struct OutputFormat {
  DType dtype = DType::kF32;
  int zero_point = 0;
  float low = -INFINITY;  ///< For quantized types, whole numbers of steps from the zero point.
  float high = INFINITY;
  ActivationFunction activation = {};
  float inverse_scale =
      1;  ///< An activation works in real units; this turns its result into steps.

  static OutputFormat of(const Node& node);
  void store_in(Attributes& attributes) const;
};

/// The operands of an integer layer. Weights and terms are constants with the output channel as
/// their first axis.
struct IntLayer {
  static constexpr size_t kResidualInput = 6;
  static constexpr size_t kScaleInput = 7;
  static constexpr size_t kZeroPointInput = 8;
  static constexpr size_t kOutputTermsInput = 9;

  Value* data = nullptr;
  Value* weights = nullptr;             ///< int8 or uint8
  Value* bias = nullptr;                ///< int32
  Value* multipliers = nullptr;         ///< float32
  Value* weight_zero_points = nullptr;  ///< int32; absent if all are 0
  Value* float_bias = nullptr;          ///< float32, in output steps; optional
  Value* residual = nullptr;            ///< Quantized, shaped as the output; optional
  /// The scale and zero point of uint8 data that is quantized at run time; optional. The scale then
  /// joins the multipliers, and the int32 bias is 0.
  Value* dynamic_scale = nullptr;
  Value* dynamic_zero_point = nullptr;
  /// float32; optional. Each channel's own `output.inverse_scale`, its slope for PRelu or, with no
  /// activation, its `output.high`.
  Value* output_terms = nullptr;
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

inline size_t axis_of(const Node& node) {
  return static_cast<size_t>(node.attributes.get<int64_t>("axis"));
}
/// Of an integer layer's data and result.
inline size_t channel_axis_of(const Node& layer) {
  return layer.op == kIntDense ? layer.output()->shape().size() - 1 : 1;
}

/// The geometry of any integer layer. A dense one is a 1x1 convolution over a batch of single
/// pixels; a transposed one is as transposed_conv_window() says.
WindowDims layer_window(const Node& node);

/// A filter's positive weights summed, and its negative ones (as a magnitude): these bound its
/// sums.
struct FilterSums {
  int64_t positive = 0;
  int64_t negative = 0;

  static FilterSums of(std::span<const int16_t> filter);
};

}  // namespace quantc::inline ops
