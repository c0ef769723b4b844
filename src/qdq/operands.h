#pragma once

#include <optional>

#include "ir/graph.h"

// Reading which of a graph's tensors are quantized, and how.

namespace quantc::qdq {

/// real = (quantized - zero_point) * scale
struct Quantization {
  DType dtype;
  float scale;
  int zero_point;
  bool operator==(const Quantization&) const = default;
};

/// Those of a Q or DQ node, if they are 8-bit or 16-bit, constant and the same for the whole
/// tensor.
std::optional<Quantization> per_tensor_qparams(const Node& node);

/// The same for one whose scales may differ along an axis, while its zero points do not. It gives
/// the first scale.
std::optional<Quantization> qparams_with_one_zero_point(const Node& node);

struct QuantizedValue {
  Value* value;
  Quantization qparams;
};

/// The quantized tensor that `value` is dequantized from, if any.
std::optional<QuantizedValue> quantized_behind(const Value* value);

/// A MatMulInteger or ConvInteger.
bool is_dynamic_layer(const Node& node);

/// Metadata in which `quantize` notes, by node name, why it left a node in float.
inline constexpr const char* kKeptFloatKey = "quantc.kept_float";

/// Whether the graph has any QuantizeLinear or DequantizeLinear.
bool is_quantized(const Graph& graph);

}  // namespace quantc::qdq
