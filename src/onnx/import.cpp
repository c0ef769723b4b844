#include "onnx/import.h"

#include <set>
#include <unordered_set>

#include "onnx/cut.h"
#include "onnx/functions.h"
#include "onnx/node_order.h"
#include "onnx/node_support.h"
#include "onnx/other_formats.h"
#include "onnx/sixteen_bits.h"
#include "onnx/tensor_proto.h"
#include "ops/builder.h"
#include "ops/fold.h"
#include "ops/shape_rules.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::onnx_io {
namespace {

onnx::ModelProto parse_model(const std::string& bytes) {
  if (bytes.empty()) fail_input("the file is empty; export or download the model again");
  onnx::ModelProto model;
  if (bytes.size() > INT32_MAX || !model.ParseFromString(bytes) || !model.has_graph() ||
      model.opset_import_size() == 0) {
    refuse_other_format(bytes);
  }
  if (model.graph().output_size() == 0) fail_input("the model has no outputs");
  return model;
}

void check_node_count(const onnx::ModelProto& model) {
  if (model.graph().node_size() > kMostNodes)
    fail_input("it has {} nodes; the limit is {}", model.graph().node_size(), kMostNodes);
}

int standard_opset(const onnx::ModelProto& model) {
  for (const auto& opset : model.opset_import()) {
    if (!is_standard_domain(opset.domain())) continue;
    if (opset.version() < kOldestOpset) {
      fail_input("opset {} is too old; export the model with opset {} or later", opset.version(),
                 kOldestOpset);
    }
    if (opset.version() > kNewestOpset) {
      log_warning(
          "the model's opset {} is newer than quantc knows; its operators are read as in opset {}",
          opset.version(), kNewestOpset);
    }
    return static_cast<int>(std::min<int64_t>(opset.version(), kNewestOpset));
  }
  // A file may hold nothing but another domain's operators.
  if (std::ranges::none_of(model.graph().node(), is_standard_domain, &onnx::NodeProto::domain))
    return kGraphOpset;
  fail_input("the model does not say which ONNX opset it uses");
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

Tensor constant_value(const Attributes& attributes) {
  if (attributes.has("value_float")) return Tensor::scalar(attributes.get<float>("value_float"));
  if (attributes.has("value_floats"))
    return Tensor::list(attributes.get<std::vector<float>>("value_floats"));
  if (attributes.has("value_int")) return Tensor::scalar(attributes.get<int64_t>("value_int"));
  if (attributes.has("value_ints")) return Tensor::list(attributes.get<Ints>("value_ints"));
  return attributes.get<Tensor>("value");
}

const onnx::GraphProto& branch_of(const onnx::NodeProto& node, const std::string& name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  if (found == node.attribute().end() || found->g().output_size() != node.output_size())
    fail_input("it needs a {} with as many outputs as it has", name);
  return found->g();
}

/// One of two results that were both computed. They may differ in size along one axis.
Value* either(Builder& build, Value* condition, Value* first, Value* second) {
  const Dims a = dims_of(first);
  const Dims b = dims_of(second);
  if (first->dtype() == second->dtype() && a == b)
    return build.add("Where", {condition, first, second});
  const size_t axis = std::ranges::mismatch(a, b).in1 - a.begin();
  Dims alike = a;
  if (axis < std::min(a.size(), b.size())) alike[axis] = b[axis];
  if (first->dtype() != second->dtype() || alike != b) {
    fail_input(
        "its condition is not known ahead of running, and its branches give {} and {}; export "
        "the model with fixed shapes, or without the branch",
        to_string(first->type), to_string(second->type));
  }
  Value* both = build.add("Concat", {first, second}, {{"axis", static_cast<int64_t>(axis)}});
  Value* seam = build.dimensions(first, axis, axis + 1);
  return build.add("Slice",
                   {both, build.add("Where", {condition, build.ints({0}), seam}),
                    build.add("Where", {condition, seam, build.dimensions(both, axis, axis + 1)}),
                    build.ints({static_cast<int64_t>(axis)})});
}

bool reads_indices(const Operator& op) {
  return op.name.starts_with("Gather") || op.name.starts_with("Scatter");
}

/// The names of one graph: the model's, or a branch of an If.
struct Scope {
  const Scope* outer = nullptr;
  Value* is_taken = nullptr;  ///< Null unless that depends on the data, and both branches run.
  std::unordered_map<std::string_view, Value*> values = {};
  std::unordered_set<std::string_view> read = {};

  Value* find(std::string_view name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end())
        return found->second;
    }
    fail_input("it reads the tensor {}, which nothing defines", quote(name));
  }
};

// NOLINTBEGIN(misc-no-recursion): branches nest, as deep as inline_functions() allows
class Importer {
 public:
  Importer(const onnx::ModelProto& model, fs::path folder, Fingerprint fingerprint, bool is_cut)
      : is_cut_(is_cut),
        source_(model.graph()),
        opset_(standard_opset(model)),
        folder_(std::move(folder)),
        fingerprint_(std::move(fingerprint)) {
    graph_.name = source_.name();
    for (const auto& entry : model.metadata_props()) graph_.metadata[entry.key()] = entry.value();
  }

  ImportedModel run() && {
    const Values results = add_graph(source_, {});
    for (int i = 0; i < source_.output_size(); ++i) {
      const onnx::ValueInfoProto& output = source_.output(i);
      concerning("output " + quote(output.name()),
                 [&] { add_output(output, results[static_cast<size_t>(i)]); });
    }
    graph_.remove_unused();
    const auto finds_sizes = [](const onnx::NodeProto& node) {
      return node.op_type() == "NonZero" || node.op_type() == "NonMaxSuppression";
    };
    return {std::move(graph_),
            fingerprint_,
            {files_.begin(), files_.end()},
            cut_advice(source_, main_nodes_, finds_sizes)};
  }

 private:
  /// Returns the graph's results.
  Values add_graph(const onnx::GraphProto& source, Scope scope) {
    const Scope* outer = scope.outer;
    const auto nodes = needed_nodes_in_order(source, outer != nullptr);
    if (outer == nullptr) main_nodes_ = nodes;
    refuse_unknown_operators(nodes, source_, main_nodes_);
    for (const auto& output : source.output()) scope.read.insert(output.name());
    for (const onnx::NodeProto* node : nodes) {
      for (const std::string_view name : names_read(*node)) scope.read.insert(name);
    }
    add_weights(source, scope);
    if (outer == nullptr) add_inputs(scope);
    for (const onnx::NodeProto* node : nodes) {
      const Values results =
          outer == nullptr ? add_main_node(*node, scope) : add_node(*node, scope);
      for (size_t i = 0; i < results.size(); ++i)
        scope.values[node->output(static_cast<int>(i))] = results[i];
    }
    Values results;
    for (const auto& output : source.output()) results.push_back(scope.find(output.name()));
    return results;
  }

  Values add_main_node(const onnx::NodeProto& node, const Scope& scope) {
    try {
      return add_node(node, scope);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput ||
          std::string_view(error.what()).find("--outputs") != std::string_view::npos)
        throw;
      fail_input("{}{}", error.what(),
                 cut_advice(source_, main_nodes_, [&](const auto& one) { return &one == &node; }));
    }
  }

  void add_weights(const onnx::GraphProto& source, Scope& scope) {
    for (const auto& weights : source.initializer()) {
      Value*& value = scope.values[weights.name()];
      note_file(weights);
      if (!scope.read.contains(weights.name())) continue;
      value = concerning("tensor " + quote(weights.name()),
                         [&] { return add_constant(weights.name(), read_tensor(weights)); });
    }
  }

  void add_inputs(Scope& scope) {
    for (const auto& input : source_.input()) {
      if (scope.values.contains(input.name()))
        continue;  // old files list their weights as inputs too
      if (is_cut_ && !scope.read.contains(input.name())) continue;
      const TensorType type =
          concerning("input " + quote(input.name()), [&] { return input_type(input); });
      scope.values[input.name()] = graph_.add_input(input.name(), type, dimension_names(input));
    }
    // Afterwards, so that no new name can take an input's.
    for (const Port& port : graph_.inputs()) {
      if (port.value->dtype() != DType::kF16) continue;
      scope.values.at(port.name) = Builder(graph_, port.name).cast(port.value, DType::kF32);
    }
  }

  void add_output(const onnx::ValueInfoProto& port, Value* value) {
    const auto input = std::ranges::find(graph_.inputs(), port.name(), &Port::name);
    if (input != graph_.inputs().end()) value = input->value;  // not its float32 form
    const int declared = port.type().tensor_type().elem_type();
    if (declared != 0 && dtype_from_onnx(declared) == DType::kF16)
      value = Builder(graph_, port.name()).cast(value, DType::kF16);
    graph_.add_output(port.name(), value, dimension_names(port));
  }

  void note_file(const onnx::TensorProto& proto) {
    for (const auto& entry : proto.external_data()) {
      if (entry.key() == "location") files_.insert(folder_ / entry.value());
    }
  }

  Tensor read_tensor(const onnx::TensorProto& proto) {
    note_file(proto);
    return widened(from_proto(proto, folder_, fingerprint_));
  }

  Value* add_constant(const std::string& name, Tensor tensor) {
    if (tensor.type().rank() > kernels::kMaxRank)
      fail_input("its rank is over the limit of {}", kernels::kMaxRank);
    return graph_.add_constant(name, std::move(tensor));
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
      case onnx::AttributeProto::STRINGS:
        return Strings(attribute.strings().begin(), attribute.strings().end());
      case onnx::AttributeProto::TENSOR:
        return read_tensor(attribute.t());
      default:
        fail_input("the attribute {} is of a kind that is not supported", quote(attribute.name()));
    }
  }

  Attributes read_attributes(const onnx::NodeProto& proto) {
    Attributes attributes;
    for (const auto& attribute : proto.attribute())
      attributes.set(attribute.name(), read_attribute(attribute));
    return attributes;
  }

  Node& read_node(const onnx::NodeProto& proto, const Operator& op, const Scope& scope) {
    std::vector<std::string> outputs(proto.output().begin(), proto.output().end());
    while (!op.needs_all_outputs && outputs.size() > 1 && !scope.read.contains(outputs.back()))
      outputs.pop_back();
    Values inputs;
    for (const std::string& name : proto.input())
      inputs.push_back(name.empty() ? nullptr : scope.find(name));
    if (scope.is_taken != nullptr && reads_indices(op) && inputs.size() > 1 &&
        inputs[1] != nullptr && !inputs[1]->trace.from_shapes && inputs[1]->constant() == nullptr) {
      // A branch that is not taken runs too, and its indices may then be out of range.
      Builder build(graph_, proto.name());
      inputs[1] =
          build.add("Where", {scope.is_taken, inputs[1], build.number(0, inputs[1]->dtype())});
    }
    Node& node = graph_.add_node(std::string(op.name), proto.name(), inputs, outputs,
                                 read_attributes(proto));
    check_16_bit_operands(node);
    if (op.upgrade != nullptr) op.upgrade(graph_, node, opset_);
    return node;
  }

  Values add_constant_node(const onnx::NodeProto& proto) {
    if (proto.output_size() != 1) fail_input("it must have one output");
    return {add_constant(proto.output(0), constant_value(read_attributes(proto)))};
  }

  Values add_if(const onnx::NodeProto& proto, const Scope& scope) {
    if (proto.input_size() != 1 || proto.input(0).empty()) fail_input("it must have one input");
    Value* condition = scope.find(proto.input(0));
    expect_dtype(condition, {DType::kBool});
    expect_single(condition);
    Builder build(graph_, proto.name());
    const auto add_branch = [&](bool which, Value* is_taken) {
      if (is_taken == nullptr || scope.is_taken == nullptr) {
        is_taken = is_taken != nullptr ? is_taken : scope.is_taken;
      } else {
        is_taken = build.add("And", {is_taken, scope.is_taken});
      }
      return add_graph(branch_of(proto, which ? "then_branch" : "else_branch"), {&scope, is_taken});
    };
    if (const Tensor* known = known_tensor(condition)) {
      const bool taken = known->values<bool>()[0];
      Values results = add_branch(taken, nullptr);
      if (condition->constant() != nullptr) return results;
      for (Value*& result : results)
        result = build.add("If", {result, condition}, {{"taken", taken ? 1 : 0}});
      return results;
    }
    condition = build.reshape(condition, {});
    Values results = add_branch(true, condition);
    const Values otherwise = add_branch(false, build.add("Not", {condition}));
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = either(build, condition, results[i], otherwise[i]);
    return results;
  }

  /// Returns the node's results, less any at the end that nothing reads.
  Values add_node(const onnx::NodeProto& proto, const Scope& scope) {
    const std::string op = qualified_name(proto.domain(), proto.op_type());
    const std::string subject = fmt::format("node {} ({})", quote(proto.name()), op);
    if (op == "Constant") return concerning(subject, [&] { return add_constant_node(proto); });
    if (op == "If") return concerning(subject, [&] { return add_if(proto, scope); });
    Node& node = *concerning(subject, [&] { return &read_node(proto, *find_operator(op), scope); });
    // Exporters often compute axes and sizes from constants. Those that follow from an input's
    // shape must wait, since --shape may yet change it.
    const bool may_fold = operator_of(node).rewrite == nullptr &&
                          std::ranges::all_of(node.inputs(), [](const Value* input) {
                            return input == nullptr || input->constant() != nullptr;
                          });
    Values results = settle_node(graph_, node);
    if (!may_fold || results[0]->dtype() != DType::kS64) return results;
    const Values constants = try_fold(graph_, node);
    return constants.empty() ? results : constants;
  }

  bool is_cut_;
  const onnx::GraphProto& source_;
  int opset_;
  fs::path folder_;
  Fingerprint fingerprint_;
  std::set<fs::path> files_;
  std::vector<const onnx::NodeProto*> main_nodes_;
  Graph graph_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

ImportedModel import_onnx(const fs::path& path, const Strings& outputs) {
  return import_onnx(read_file(path), path, outputs);
}

ImportedModel import_onnx(std::string bytes, const fs::path& path, const Strings& outputs) {
  return concerning(path.string(), [&] {
    const Fingerprint fingerprint = Fingerprint().add(bytes);
    onnx::ModelProto model = parse_model(std::exchange(bytes, {}));
    check_node_count(model);
    inline_functions(model);
    make_16_bits_unsigned(*model.mutable_graph());
    const bool is_cut = cut_at(outputs, *model.mutable_graph(), path);
    ImportedModel imported = Importer(model, path.parent_path(), fingerprint, is_cut).run();
    imported.is_cut = is_cut;
    return imported;
  });
}

}  // namespace quantc::onnx_io
