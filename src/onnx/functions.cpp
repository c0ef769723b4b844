#include "onnx/functions.h"

#include <google/protobuf/unknown_field_set.h>

#include <map>
#include <unordered_map>

#include "onnx/node_support.h"
#include "support/error.h"
#include "support/text.h"

// NOLINTBEGIN(misc-no-recursion): calls and subgraphs nest, up to kDeepestCall

namespace quantc::onnx_io {
namespace {

constexpr int kDeepestCall = 64;

// Numbers of fields that are newer than some onnx libraries.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

/// The values of a string or message field, whether or not our onnx library knows it.
std::vector<std::string> raw_field(const google::protobuf::Message& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(message.SerializeAsString()))
    fail_input("a function or node cannot be read; export the model again");
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

/// One call: how the body's tensors and attributes map to the caller's.
class FunctionCall {
 public:
  FunctionCall(const onnx::FunctionProto& function, const onnx::NodeProto& caller, size_t number)
      : caller_name_(caller.name()), prefix_(fmt::format("{}/{}/", caller.name(), number)) {
    if (caller.input_size() > function.input_size() ||
        caller.output_size() > function.output_size())
      fail_input("node {} has more inputs or outputs than its function", quote(caller.name()));
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < caller.input_size() ? caller.input(i) : "";
    for (int i = 0; i < caller.output_size(); ++i) {
      if (caller.output(i).empty() ||
          names_.try_emplace(function.output(i), caller.output(i)).second)
        continue;
      onnx::NodeProto& copy = copies_.emplace_back();
      copy.set_op_type("Identity");
      copy.set_name(caller.name());
      copy.add_input(names_[function.output(i)]);
      copy.add_output(caller.output(i));
    }
    for (const std::string& bytes : raw_field(function, kFunctionDefaultsField)) {
      onnx::AttributeProto attribute;
      if (attribute.ParseFromString(bytes)) attributes_[attribute.name()] = attribute;
    }
    for (const auto& attribute : caller.attribute()) attributes_[attribute.name()] = attribute;
  }

  /// For results that are one of the function's inputs, or repeat another result.
  std::vector<onnx::NodeProto>& copies() { return copies_; }

  void adapt(onnx::NodeProto& node) const {
    node.set_name(caller_name_ + "/" + (node.name().empty() ? node.op_type() : node.name()));
    for (std::string& name : *node.mutable_input()) rename(name);
    for (std::string& name : *node.mutable_output()) rename(name);
    google::protobuf::RepeatedPtrField<onnx::AttributeProto> own;
    own.Swap(node.mutable_attribute());
    for (onnx::AttributeProto& attribute : own) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g()) adapt(*attribute.mutable_g());
        node.add_attribute()->Swap(&attribute);
      } else if (const auto given = attributes_.find(attribute.ref_attr_name());
                 given != attributes_.end()) {
        (*node.add_attribute() = given->second).set_name(attribute.name());
      }
    }
  }

 private:
  void rename(std::string& name) const {
    const auto found = names_.find(name);
    if (!name.empty()) name = found != names_.end() ? found->second : prefix_ + name;
  }

  void adapt(onnx::GraphProto& graph) const {
    for (auto& port : *graph.mutable_input()) rename(*port.mutable_name());
    for (auto& port : *graph.mutable_output()) rename(*port.mutable_name());
    for (auto& weights : *graph.mutable_initializer()) rename(*weights.mutable_name());
    for (auto& node : *graph.mutable_node()) adapt(node);
  }

  std::string caller_name_;
  std::string prefix_;
  std::unordered_map<std::string, std::string> names_;
  std::map<std::string, onnx::AttributeProto> attributes_;
  std::vector<onnx::NodeProto> copies_;
};

class FunctionInliner {
 public:
  explicit FunctionInliner(const onnx::ModelProto& model) {
    for (const auto& function : model.functions()) {
      const std::string overload = join(raw_field(function, kFunctionOverloadField), "");
      functions_[qualified_name(function.domain(), function.name())][overload] = &function;
    }
  }

  void inline_within(onnx::GraphProto& graph, int depth) {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
    nodes.Swap(graph.mutable_node());
    for (int i = 0; i < nodes.size(); ++i) {
      if (nodes[i].name().empty()) nodes[i].set_name(fmt::format("{}_{}", nodes[i].op_type(), i));
      add(nodes[i], graph, depth);
    }
  }

 private:
  /// Null for a node that calls none. An operator that we have wins over a body of the same name.
  const onnx::FunctionProto* function_of(const onnx::NodeProto& node) const {
    const auto overloads = functions_.find(qualified_name(node.domain(), node.op_type()));
    if (overloads == functions_.end() || is_supported(node)) return nullptr;
    const auto found = overloads->second.find(join(raw_field(node, kNodeOverloadField), ""));
    return found != overloads->second.end() ? found->second : nullptr;
  }

  void add(onnx::NodeProto& node, onnx::GraphProto& graph, int depth) {
    // Functions that each call the next twice would otherwise fill the memory.
    if (depth > kDeepestCall || inlined_ > kMostNodes) {
      fail_input(
          "its functions call themselves, or nest too deeply, at {}; the limits are {} levels and "
          "{} "
          "nodes",
          quote(node.op_type()), kDeepestCall, kMostNodes);
    }
    const onnx::FunctionProto* function = function_of(node);
    if (function == nullptr) {
      for (auto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) inline_within(*attribute.mutable_g(), depth + 1);
      }
      graph.add_node()->Swap(&node);
      return;
    }
    FunctionCall call(*function, node, inlined_++);
    for (onnx::NodeProto inner : function->node()) {
      ++inlined_;
      call.adapt(inner);
      add(inner, graph, depth + 1);
    }
    for (onnx::NodeProto& copy : call.copies()) graph.add_node()->Swap(&copy);
  }

  std::map<std::string, std::map<std::string, const onnx::FunctionProto*>> functions_;
  size_t inlined_ = 0;
};

}  // namespace

void inline_functions(onnx::ModelProto& model) {
  FunctionInliner(model).inline_within(*model.mutable_graph(), 0);
}

}  // namespace quantc::onnx_io

// NOLINTEND(misc-no-recursion)
