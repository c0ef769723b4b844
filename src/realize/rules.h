#pragma once

#include <optional>
#include <string>

#include "realize/ending.h"

namespace quantc::realize {

// These prepare the whole graph for the rules.

/// An InstanceNorm's or GroupNorm's statistics come to take one pass, over channels-last data.
void form_channel_norms(Graph& graph);
/// Turns all that a graph does from an image's bytes to its first rounding into a table.
void form_pixel_tables(Graph& graph);
/// Lets whatever only moves elements work on quantized values: DequantizeLinear sinks below it, and
/// QuantizeLinear rises above it, up to the operator that can absorb it. Equal ones merge.
void move_rounding(Graph& graph);
/// Turns each pointwise function from one quantized tensor to another into a table, and drops
/// those that change nothing.
void form_tables(Graph& graph);

/// Why a rule left its node alone; none if it rewrote it.
using Refusal = std::optional<std::string>;
inline constexpr const char* kFloatInput = "its input is float";
inline constexpr const char* kFarScales = "its scales are too far apart";
inline constexpr const char* kSumsOverflow = "its sums could overflow 32 bits";

// Each rule rewrites a node on dequantized operands, with its epilogue, as one integer operator.
Refusal realize_layer(Graph& graph, Node& node);
Refusal realize_dynamic_layer(Graph& graph, Node& node);
Refusal realize_recurrent(Graph& graph, Node& node);
Refusal realize_product(Graph& graph, Node& node);
Refusal realize_arithmetic(Graph& graph, Node& node);
Refusal realize_activation(Graph& graph, Node& node);
Refusal realize_quantize(Graph& graph, Node& node);
Refusal realize_average_pool(Graph& graph, Node& node);
Refusal realize_interpolation(Graph& graph, Node& node);
Refusal realize_softmax(Graph& graph, Node& node);
Refusal realize_layer_norm(Graph& graph, Node& node);

/// `value` takes the place of the node's result. The node, and all that only led to it, no longer
/// read anything.
void replace_node(Graph& graph, Node& node, Value* value);

/// Puts an integer operator, named after `origin`, in the place of the ending's last node.
void replace_with_integer(Graph& graph, const Node& origin, const Ending& ending,
                          std::string_view op, const Values& inputs, Attributes attributes);

}  // namespace quantc::realize
