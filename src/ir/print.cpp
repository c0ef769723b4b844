#include "ir/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

namespace quantc::inline ir {
namespace {

constexpr size_t kMostElementsShown = 6;

std::string text_of(const Tensor& tensor) {
  if (tensor.count() > kMostElementsShown) return to_string(tensor.type());
  const std::string elements = with_dtype(tensor.dtype(), [&]<class T>(T) {
    std::vector<std::string> parts;
    for (const T element : tensor.values<T>()) parts.push_back(fmt::format("{}", +element));
    return join(parts, ", ");
  });
  const std::string type =
      tensor.shape().empty() ? std::string(info(tensor.dtype()).name) : to_string(tensor.type());
  return fmt::format("{}({})", type, elements);
}

std::string text_of(int64_t value) { return std::to_string(value); }
std::string text_of(float value) { return fmt::format("{}", value); }
std::string text_of(const std::string& value) { return quote(value); }
std::string text_of(const Strings& values) { return fmt::format("[{}]", quote_all(values)); }
std::string text_of(const Dims& dims) { return fmt::format("[{}]", to_string(dims, ", ")); }

template <class T>
std::string text_of(const std::vector<T>& values) {
  return fmt::format("[{}]", fmt::join(values, ", "));
}

std::string operand(const Value* value) {
  if (value == nullptr) return "_";
  return value->constant() != nullptr ? text_of(*value->constant())
                                      : fmt::format("%{}", printable(value->name()));
}

std::string definition(const Value* value) {
  return operand(value) + ": " + to_string(value->type);
}

std::string remark(const ValueNotes& notes, const Value* value) {
  const auto found = notes.find(value);
  return found == notes.end() ? "" : "  # " + found->second;
}

std::string line_of(const Node& node, const ValueNotes& notes) {
  std::vector<std::string> results;
  std::vector<std::string> operands;
  std::vector<std::string> settings;
  std::string remarks;
  for (const Value* output : node.outputs()) {
    results.push_back(definition(output));
    remarks += remark(notes, output);
  }
  for (const Value* input : node.inputs()) operands.push_back(operand(input));
  for (const auto& [name, attribute] : node.attributes.entries()) {
    settings.push_back(name + "=" +
                       std::visit([](const auto& value) { return text_of(value); }, attribute));
  }
  return fmt::format("{} = {}({}){} @{}{}\n", join(results, ", "), node.op, join(operands, ", "),
                     settings.empty() ? "" : " {" + join(settings, ", ") + "}",
                     printable(node.name), remarks);
}

}  // namespace

std::string to_text(const Graph& graph, const ValueNotes& notes) {
  std::string text;
  for (const Port& port : graph.inputs())
    text += fmt::format("input {}{}\n", definition(port.value), remark(notes, port.value));
  for (const Node& node : graph.nodes()) text += line_of(node, notes);
  for (const Port& port : graph.outputs())
    text += fmt::format("output {} = {}\n", quote(port.name), operand(port.value));
  return text;
}

}  // namespace quantc::inline ir
