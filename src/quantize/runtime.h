#pragma once

#include <optional>
#include <string_view>

#include "ir/graph.h"

namespace quantc::quantization {

/// What the runtime that --for names can run as integers, and so where a file rounds.
struct Runtime {
  std::string_view name;
  std::optional<DType> activations = {};  ///< The only type that suits it, if there is one.

  // What a layer's epilogue can hold besides a bias and a clamp.
  bool fuses_residuals = true;
  bool fuses_activations = true;
  bool fuses_channel_scales = true;  ///< A factor for each channel after the activation.

  /// Its kernels are ours. A Mul and an Add ahead of an input's rounding then cost nothing, the
  /// parts of a Concat may keep their own scales, and the time of a float layer is known.
  bool is_quantc = false;
  bool needs_integer_gates = false;       ///< See integer_gates.h.
  bool rounds_every_convolution = false;  ///< It has none with a float result.
  bool multiplies_activations = true;     ///< In a MatMul of two of them.
  bool needs_float_bias = false;
  /// On AVX2 it adds the products of two adjacent input channels in 16 bits, which can saturate.
  bool saturates_pairs = false;
  void (*work_around)(Graph&) = nullptr;  ///< See workarounds.h.
};

/// An unknown name is wrong usage.
const Runtime& find_runtime(std::string_view name);

}  // namespace quantc::quantization
