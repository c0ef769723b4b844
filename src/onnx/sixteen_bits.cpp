#include "onnx/sixteen_bits.h"

#include <set>

#include "ops/operator.h"

namespace quantc::onnx_io {
namespace {

/// In either domain.
bool rounds(const std::string& op) { return op.ends_with("uantizeLinear"); }

void make_unsigned(onnx::TensorProto& tensor) {
  tensor.set_data_type(onnx::TensorProto::UINT16);
  for (int32_t& value : *tensor.mutable_int32_data()) value = (value & UINT16_MAX) ^ 0x8000;
  for (size_t i = 1; i < tensor.raw_data().size(); i += 2)
    (*tensor.mutable_raw_data())[i] ^= '\x80';
}

}  // namespace

void make_16_bits_unsigned(onnx::GraphProto& graph) {
  std::set<std::string> others;
  std::vector<onnx::TensorProto*> signed_ones;
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    if (tensor.data_type() != onnx::TensorProto::INT16)
      others.insert(tensor.name());
    else if (tensor.data_location() == onnx::TensorProto::DEFAULT)
      signed_ones.push_back(&tensor);
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.op_type() == "DequantizeLinear" && node.input_size() > 0 &&
        (node.input_size() < 3 || node.input(2).empty()) && !others.contains(node.input(0)))
      return;
  }
  for (onnx::TensorProto* tensor : signed_ones) make_unsigned(*tensor);
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      const bool has_zero_point =
          rounds(node.op_type()) && node.input_size() > 2 && !node.input(2).empty();
      if (has_zero_point && attribute.name() == "output_dtype" &&
          attribute.i() == onnx::TensorProto::INT16)
        attribute.set_i(onnx::TensorProto::UINT16);
    }
  }
}

void check_16_bit_operands(const Node& node) {
  const Operator& op = operator_of(node);
  const auto is_16_bits = [](const Value* value) {
    return value != nullptr && is_wide(value->dtype());
  };
  const bool is_cast_to =
      node.op == "Cast" && node.attributes.integer("to", 0) == onnx::TensorProto::UINT16;
  const bool moves = op.is_view || op.moves_elements || node.op == "Concat" ||
                     node.op == "MaxPool" || node.op == "Shape";
  if (is_cast_to || (!rounds(node.op) && !moves && std::ranges::any_of(node.inputs(), is_16_bits)))
    fail_input(
        "a 16-bit element type is supported only for quantized values; export the model in "
        "float32");
}

bool has_16_bit_values(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return rounds(node.op) && (is_wide(node.input(0)->dtype()) || is_wide(node.output()->dtype()));
  });
}

void raise_to_wide_opset(Graph& graph) {
  for (Node* node : graph.node_list()) {
    Attributes& attributes = node->attributes;
    if (node->op.starts_with("Reduce") && attributes.has("axes")) {
      Graph::set_input(
          *node, 1,
          graph.add_constant(node->name + "/axes", Tensor::list(attributes.get<Ints>("axes"))));
      attributes.erase("axes");
    }
    if (const auto mode = attributes.get_or<std::string>("mode", "");
        node->op == "GridSample" && mode.starts_with("bi"))
      attributes.set("mode", mode.substr(2));
  }
}

}  // namespace quantc::onnx_io
