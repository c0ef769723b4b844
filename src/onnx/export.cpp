#include "onnx/export.h"

#include <onnx/checker.h>

#include <unordered_set>

#include "onnx/sixteen_bits.h"
#include "onnx/tensor_proto.h"
#include "ops/builder.h"
#include "ops/operator.h"
#include "quantc/version.h"

namespace quantc::onnx_io {
namespace {

[[noreturn]] void fail_too_large() {
  fail_input(
      "the quantized model is over the limit of 2 GB for one ONNX file; keep fewer layers in "
      "float, or split the model");
}

class UniqueNames {
 public:
  bool claim(const std::string& name) { return !name.empty() && taken_.insert(name).second; }
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!claim(name)) name = fmt::format("{}_{}", wanted, ++suffixes_[wanted]);
    return name;
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> suffixes_;
};

struct AttributeWriter {
  onnx::AttributeProto& proto;

  void operator()(int64_t value) const {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(value);
  }
  void operator()(float value) const {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(value);
  }
  void operator()(const std::string& value) const {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(value);
  }
  void operator()(const Ints& values) const {
    proto.set_type(onnx::AttributeProto::INTS);
    proto.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<float>& values) const {
    proto.set_type(onnx::AttributeProto::FLOATS);
    proto.mutable_floats()->Add(values.begin(), values.end());
  }
  void operator()(const Strings& values) const {
    proto.set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& value : values) proto.add_strings(value);
  }
  void operator()(const Dims& /*value*/) const { fail_internal("a file cannot hold a formula"); }
  void operator()(const Tensor& value) const {
    proto.set_type(onnx::AttributeProto::TENSOR);
    to_proto(value, *proto.mutable_t());
  }
};

void write_port(const Port& port, onnx::ValueInfoProto& proto) {
  proto.set_name(port.name);
  auto& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(info(port.value->dtype()).onnx_code);
  auto& dimensions = *tensor.mutable_shape();
  const Shape& shape = port.value->shape();
  for (size_t i = 0; i < shape.size(); ++i) {
    auto& dimension = *dimensions.add_dim();
    if (shape[i] != kUnknown) {
      dimension.set_dim_value(shape[i]);
    } else if (port.dimension_names.size() == shape.size() && !port.dimension_names[i].empty()) {
      dimension.set_dim_param(port.dimension_names[i]);
    }
  }
}

/// Ports keep their names; other values make way for them.
std::unordered_map<const Value*, std::string> name_values(const Graph& graph) {
  std::unordered_map<const Value*, std::string> names{{nullptr, ""}};
  UniqueNames unique;
  for (const auto* ports : {&graph.inputs(), &graph.outputs()}) {
    for (const Port& port : *ports) {
      unique.take(port.name);
      if (port.value->constant() == nullptr) names.try_emplace(port.value, port.name);
    }
  }
  for (const Value& value : graph.values()) {
    if (!names.contains(&value)) names[&value] = unique.take(value.name());
  }
  return names;
}

/// Layers come first, as they are matched with the float model's by name. A node that has a name to
/// itself keeps it.
std::unordered_map<const Node*, std::string> name_nodes(const Graph& graph, UniqueNames& unique) {
  std::vector<const Node*> nodes;
  for (const Node& node : graph.nodes()) nodes.push_back(&node);
  std::stable_partition(nodes.begin(), nodes.end(), [](const Node* node) {
    const Operator* op = find_operator(node->op);
    return op != nullptr && op->depth != nullptr;
  });
  std::unordered_map<const Node*, std::string> names;
  for (const Node* node : nodes) {
    if (unique.claim(node->name)) names[node] = node->name;
  }
  for (const Node* node : nodes) {
    if (!names.contains(node)) names[node] = unique.take(node->name);
  }
  return names;
}

void write_graph(const Graph& graph, onnx::GraphProto& proto) {
  proto.set_name(graph.name.empty() ? "model" : graph.name);
  const auto names = name_values(graph);
  for (const Port& port : graph.inputs()) write_port(port, *proto.add_input());
  for (const Value& value : graph.values()) {
    if (value.constant() == nullptr) continue;
    onnx::TensorProto& initializer = *proto.add_initializer();
    initializer.set_name(names.at(&value));
    to_proto(*value.constant(), initializer);
  }
  UniqueNames unique;
  const auto node_names = name_nodes(graph, unique);
  const auto add_node = [&](const std::string& op, const std::string& name) -> onnx::NodeProto& {
    onnx::NodeProto& node = *proto.add_node();
    node.set_op_type(op);
    node.set_name(name);
    return node;
  };
  for (const Node& node : graph.nodes()) {
    onnx::NodeProto& written = add_node(node.op, node_names.at(&node));
    for (const Value* input : node.inputs()) written.add_input(names.at(input));
    for (const Value* output : node.outputs()) written.add_output(names.at(output));
    for (const auto& [name, value] : node.attributes.entries()) {
      onnx::AttributeProto& attribute = *written.add_attribute();
      attribute.set_name(name);
      std::visit(AttributeWriter{attribute}, value);
    }
  }
  std::unordered_set<std::string> copied;
  for (const Port& port : graph.outputs()) {
    write_port(port, *proto.add_output());
    if (names.at(port.value) == port.name || !copied.insert(port.name).second) continue;
    onnx::NodeProto& copy = add_node("Identity", unique.take(port.name));
    copy.add_input(names.at(port.value));
    copy.add_output(port.name);
  }
}

/// A copy in which each operator that kGraphOpset lacks is spelled out.
Graph in_graph_opset(const Graph& graph) {
  Graph copy = graph.clone();
  for (Node* node : copy.node_list()) {
    const Operator* op = find_operator(node->op);
    if (op == nullptr || op->spell_out == nullptr) continue;
    Builder build(copy, *node);
    Value* result = op->spell_out(build, *node);
    if (result == node->input(0)) {
      copy.replace_uses(node->output(), result);
    } else {
      copy.supersede(node->output(), result);
    }
    copy.erase(*node);
  }
  return copy;
}

/// Ahead of copying any weights.
void check_file_size(const Graph& graph) {
  size_t bytes = 0;
  for (const Value& value : graph.values())
    bytes += value.constant() != nullptr ? value.type.bytes() : 0;
  if (bytes > INT32_MAX) fail_too_large();
}

}  // namespace

std::string export_onnx(const Graph& graph) {
  check_file_size(graph);
  onnx::ModelProto model;
  const bool has_16_bits = has_16_bit_values(graph);
  const int opset = has_16_bits ? kWideOpset : kGraphOpset;
  model.set_ir_version(has_16_bits ? 10 : 8);  // those that go with them
  model.set_producer_name("quantc");
  model.set_producer_version(std::string(version()));
  model.add_opset_import()->set_version(opset);
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  Graph written = in_graph_opset(graph);
  if (has_16_bits) raise_to_wide_opset(written);
  write_graph(written, *model.mutable_graph());
  if (model.ByteSizeLong() > INT32_MAX) fail_too_large();
  try {
    // An older onnx library would refuse the file for its version alone.
    if (onnx::IR_VERSION >= model.ir_version() &&
        onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second >= opset)
      onnx::checker::check_model(model);
  } catch (const std::exception& error) {
    fail_internal("the ONNX checker refuses our file: {}", error.what());
  }
  return model.SerializeAsString();
}

}  // namespace quantc::onnx_io
