#pragma once

#include <onnx/onnx_pb.h>

#include "ir/graph.h"

namespace quantc::onnx_io {

/// The first whose QuantizeLinear has 16 bits.
inline constexpr int kWideOpset = 21;

/// Rewrites int16 quantization as uint16, with 32,768 added to values and zero points. It leaves a
/// file alone, to be refused, if such a zero point may be implied.
void make_16_bits_unsigned(onnx::GraphProto& graph);

/// Refuses an operator that would compute on 16-bit values, and not just round or move them.
void check_16_bit_operands(const Node& node);

bool has_16_bit_values(const Graph& graph);

/// Spells the nodes as kWideOpset does. The graph is then good only for writing.
void raise_to_wide_opset(Graph& graph);

}  // namespace quantc::onnx_io
