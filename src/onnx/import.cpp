#include "onnx/import.h"

#include <unordered_set>

#include "onnx/node_order.h"
#include "onnx/tensor_proto.h"
#include "ops/fold.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
namespace {

constexpr int kOldestOpset = 7;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

onnx::ModelProto parse_model(const std::string& bytes) {
  if (bytes.empty()) fail_input("the file is empty; export or download the model again");
  onnx::ModelProto model;
  if (bytes.size() > INT32_MAX || !model.ParseFromString(bytes) || !model.has_graph() ||
      model.opset_import_size() == 0) {
    fail_input("it is not an ONNX model, or it is cut short; export or download it again");
  }
  if (model.graph().output_size() == 0) fail_input("the model has no outputs");
  return model;
}

int standard_opset(const onnx::ModelProto& model) {
  for (const auto& opset : model.opset_import()) {
    if (!is_standard(opset.domain())) continue;
    if (opset.version() < kOldestOpset) {
      fail_input("opset {} is too old; export the model with opset {} or later", opset.version(),
                 kOldestOpset);
    }
    return static_cast<int>(std::min<int64_t>(opset.version(), INT32_MAX));
  }
  fail_input("the model does not say which ONNX opset it uses");
}

/// Nodes need no names in ONNX, but messages and --keep-float do.
void name_all_nodes(onnx::GraphProto& graph) {
  for (int i = 0; i < graph.node_size(); ++i) {
    if (graph.node(i).name().empty())
      graph.mutable_node(i)->set_name(fmt::format("{}_{}", graph.node(i).op_type(), i));
  }
}

void refuse_unknown_operators(const std::vector<const onnx::NodeProto*>& nodes) {
  std::map<std::string, std::vector<std::string>> unknown;
  for (const onnx::NodeProto* node : nodes) {
    const std::string& op = node->op_type();
    const bool standard = is_standard(node->domain());
    if (standard &&
        (op == "Constant" || (find_operator(op) != nullptr && !is_integer_operator(op))))
      continue;
    unknown[standard ? op : node->domain() + "." + op].push_back(quote(node->name()));
  }
  if (unknown.empty()) return;
  constexpr size_t kMostNames = 8;
  std::string list;
  for (auto& [op, names] : unknown) {
    const std::string more =
        names.size() > kMostNames ? fmt::format(" and {} more", names.size() - kMostNames) : "";
    names.resize(std::min(names.size(), kMostNames));
    list += fmt::format("\n  {}: {}{}", printable(op), join(names, ", "), more);
  }
  fail_input(
      "it uses operators that quantc does not support; replace them, or cut the model ahead of "
      "them:{}",
      list);
}

std::vector<std::string> dimension_names(const onnx::ValueInfoProto& port) {
  std::vector<std::string> names;
  for (const auto& dimension : port.type().tensor_type().shape().dim())
    names.push_back(dimension.dim_param());
  return names;
}

TensorType input_type(const onnx::ValueInfoProto& port) {
  const auto& tensor = port.type().tensor_type();
  if (!tensor.has_shape()) fail_input("it must be a tensor of known rank");
  TensorType type{dtype_from_onnx(tensor.elem_type()), {}};
  // Exporters write an open dimension as a name, as nothing, as -1 or as 0.
  for (const auto& dimension : tensor.shape().dim())
    type.shape.push_back(dimension.dim_value() > 0 ? dimension.dim_value() : kUnknown);
  if (type.rank() > kernels::kMaxRank)
    fail_input("it has rank {}; the limit is {}", type.rank(), kernels::kMaxRank);
  element_count(type.shape);  // refuses what is too large
  return type;
}

class Importer {
 public:
  Importer(const onnx::ModelProto& model, fs::path folder, Fingerprint fingerprint)
      : source_(model.graph()),
        opset_(standard_opset(model)),
        folder_(std::move(folder)),
        fingerprint_(std::move(fingerprint)) {
    graph_.name = source_.name();
    for (const auto& entry : model.metadata_props()) graph_.metadata[entry.key()] = entry.value();
  }

  ImportedModel run() && {
    const auto nodes = needed_nodes_in_order(source_);
    refuse_unknown_operators(nodes);
    for (const auto& output : source_.output()) read_.insert(output.name());
    for (const onnx::NodeProto* node : nodes)
      read_.insert(node->input().begin(), node->input().end());
    add_inputs_and_weights();
    for (const onnx::NodeProto* node : nodes) add_node(*node);
    for (const auto& output : source_.output())
      graph_.add_output(output.name(), values_.at(output.name()), dimension_names(output));
    graph_.remove_unused();
    return {std::move(graph_), fingerprint_};
  }

 private:
  void add_inputs_and_weights() {
    for (const auto& weights : source_.initializer()) {
      values_[weights.name()] = nullptr;
      if (!read_.contains(weights.name())) continue;
      concerning("tensor " + quote(weights.name()),
                 [&] { add_constant(weights.name(), from_proto(weights, folder_, fingerprint_)); });
    }
    for (const auto& input : source_.input()) {
      if (values_.contains(input.name())) continue;  // old files list their weights as inputs too
      const TensorType type =
          concerning("input " + quote(input.name()), [&] { return input_type(input); });
      values_[input.name()] = graph_.add_input(input.name(), type, dimension_names(input));
    }
  }

  void add_constant(const std::string& name, Tensor tensor) {
    if (tensor.type().rank() > kernels::kMaxRank)
      fail_input("its rank is over the limit of {}", kernels::kMaxRank);
    values_[name] = graph_.add_constant(name, std::move(tensor));
  }

  Attribute read_attribute(const onnx::AttributeProto& attribute) {
    switch (attribute.type()) {
      case onnx::AttributeProto::INT:
        return attribute.i();
      case onnx::AttributeProto::FLOAT:
        return attribute.f();
      case onnx::AttributeProto::STRING:
        return attribute.s();
      case onnx::AttributeProto::INTS:
        return Ints(attribute.ints().begin(), attribute.ints().end());
      case onnx::AttributeProto::FLOATS:
        return std::vector<float>(attribute.floats().begin(), attribute.floats().end());
      case onnx::AttributeProto::TENSOR:
        return from_proto(attribute.t(), folder_, fingerprint_);
      default:
        fail_input("the attribute {} is of a kind that is not supported", quote(attribute.name()));
    }
  }

  static Tensor constant_value(const Attributes& attributes) {
    if (attributes.has("value_float")) return Tensor::scalar(attributes.get<float>("value_float"));
    if (attributes.has("value_floats"))
      return Tensor::list(attributes.get<std::vector<float>>("value_floats"));
    if (attributes.has("value_int")) return Tensor::scalar(attributes.get<int64_t>("value_int"));
    if (attributes.has("value_ints")) return Tensor::list(attributes.get<Ints>("value_ints"));
    return attributes.get<Tensor>("value");
  }

  /// Returns null for a Constant, which becomes a value.
  Node* read_node(const onnx::NodeProto& proto) {
    Attributes attributes;
    for (const auto& attribute : proto.attribute())
      attributes.set(attribute.name(), read_attribute(attribute));
    std::vector<std::string> outputs(proto.output().begin(), proto.output().end());
    while (outputs.size() > 1 && (outputs.back().empty() || !read_.contains(outputs.back())))
      outputs.pop_back();
    if (proto.op_type() == "Constant") {
      if (outputs.size() != 1) fail_input("it must have one output");
      add_constant(outputs[0], constant_value(attributes));
      return nullptr;
    }
    Values inputs;
    for (const std::string& name : proto.input())
      inputs.push_back(name.empty() ? nullptr : values_.at(name));
    Node& node =
        graph_.add_node(proto.op_type(), proto.name(), inputs, outputs, std::move(attributes));
    for (size_t i = 0; i < outputs.size(); ++i) values_[outputs[i]] = node.output(i);
    if (const auto upgrade = operator_of(node).upgrade) upgrade(graph_, node, opset_);
    return &node;
  }

  void add_node(const onnx::NodeProto& proto) {
    Node* node = concerning(fmt::format("node {} ({})", quote(proto.name()), proto.op_type()),
                            [&] { return read_node(proto); });
    if (node == nullptr) return;
    assign_types(*node);
    // Shape rules need their axes and sizes as constants, and exporters often compute them.
    // Those that follow from an input's shape must wait, since --shape may yet change it.
    if (node->output()->dtype() != DType::kS64 || operator_of(*node).fold != nullptr) return;
    const Values constants = try_fold(graph_, *node);
    for (size_t i = 0; i < constants.size(); ++i)
      values_[proto.output(static_cast<int>(i))] = constants[i];
  }

  const onnx::GraphProto& source_;
  int opset_;
  fs::path folder_;
  Fingerprint fingerprint_;
  Graph graph_;
  std::unordered_map<std::string, Value*> values_;
  std::unordered_set<std::string_view> read_;
};

}  // namespace

ImportedModel import_onnx(const fs::path& path) { return import_onnx(read_file(path), path); }

ImportedModel import_onnx(std::string bytes, const fs::path& path) {
  return concerning(path.string(), [&] {
    const Fingerprint fingerprint = Fingerprint().add(bytes);
    onnx::ModelProto model = parse_model(std::exchange(bytes, {}));
    name_all_nodes(*model.mutable_graph());
    return Importer(model, path.parent_path(), fingerprint).run();
  });
}

}  // namespace quantc
