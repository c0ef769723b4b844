#include "onnx/cut.h"

#include <set>
#include <unordered_set>

#include "onnx/node_order.h"
#include "ops/operator.h"
#include "support/text.h"

namespace quantc::onnx_io {
namespace {

using Names = std::unordered_set<std::string_view>;
using Nodes = std::vector<const onnx::NodeProto*>;

bool is_layer(const onnx::NodeProto& node) {
  const Operator* op = find_operator(node.op_type());
  return op != nullptr && (op->depth != nullptr || node.op_type().starts_with("QLinear"));
}

bool reads_any(const onnx::NodeProto& node, const Names& names) {
  return std::ranges::any_of(names_read(node), [&](auto name) { return names.contains(name); });
}

// NOLINTNEXTLINE(misc-no-recursion): subgraphs nest, as deep as protobuf parses
bool holds(const onnx::NodeProto& node, const std::function<bool(const onnx::NodeProto&)>& wanted) {
  for (const auto& attribute : node.attribute()) {
    for (const auto& inner : attribute.g().node()) {
      if (holds(inner, wanted)) return true;
    }
  }
  return wanted(node);
}

/// What the layers compute, and is an output or goes into a node that is cut off.
std::vector<std::string> frontier(const onnx::GraphProto& graph, const Nodes& nodes,
                                  const std::set<const onnx::NodeProto*>& refused) {
  Names computed;
  Names lost;
  Names needed;
  for (const auto& output : graph.output()) needed.insert(output.name());
  for (const onnx::NodeProto* node : nodes) {
    const bool is_lost = refused.contains(node) || reads_any(*node, lost);
    if (is_lost) std::ranges::for_each(names_read(*node), [&](auto name) { needed.insert(name); });
    const bool is_computed =
        is_layer(*node) || (node->op_type() != "Shape" && reads_any(*node, computed));
    if (is_lost || is_computed)
      (is_lost ? lost : computed).insert(node->output().begin(), node->output().end());
  }
  std::vector<std::string> names;
  for (const onnx::NodeProto* node : nodes) {
    std::ranges::copy_if(node->output(), std::back_inserter(names), [&](const std::string& name) {
      return computed.contains(name) && needed.contains(name);
    });
  }
  return names;
}

}  // namespace

bool cut_at(const std::vector<std::string>& names, onnx::GraphProto& graph,
            const std::filesystem::path& path) {
  if (names.empty() ||
      std::ranges::equal(names, graph.output(), {}, {}, &onnx::ValueInfoProto::name))
    return false;
  const auto before = graph.output();
  graph.clear_output();
  for (const std::string& name : names) {
    const auto gives = [&](const onnx::NodeProto& node) {
      return std::ranges::count(node.output(), name) > 0;
    };
    if (std::ranges::count(names, name) > 1) fail_usage("--outputs names {} twice", quote(name));
    if (name.empty() || std::ranges::none_of(graph.node(), gives)) {
      const auto node = std::ranges::find(graph.node(), name, &onnx::NodeProto::name);
      fail_usage("{}: --outputs names {}, {}", path.string(), quote(name),
                 node != graph.node().end() && node->output_size() > 0
                     ? "which is a node; its result is " + quote(node->output(0))
                     : "but no node gives that tensor; `quantc inspect --after import` lists them");
    }
    const auto own = std::ranges::find(before, name, &onnx::ValueInfoProto::name);
    onnx::ValueInfoProto& output = *graph.add_output();
    if (own != before.end()) output = *own;
    output.set_name(name);
  }
  return true;
}

std::string cut_advice(const onnx::GraphProto& graph, const Nodes& nodes,
                       const std::function<bool(const onnx::NodeProto&)>& is_refused) {
  constexpr size_t kFew = 3;
  constexpr size_t kMost = 16;
  constexpr int kFurthest = 32;
  std::set<const onnx::NodeProto*> refused;
  for (const onnx::NodeProto* node : nodes) {
    if (holds(*node, is_refused)) refused.insert(node);
  }
  std::vector<std::string> best;
  // A tail fans out, so there are fewer tensors further up.
  for (int turn = 0; turn < kFurthest && !refused.empty(); ++turn) {
    const std::vector<std::string> names = frontier(graph, nodes, refused);
    if (best.empty() || (!names.empty() && names.size() < best.size())) best = names;
    if (best.size() <= kFew) break;
    for (const onnx::NodeProto* node : nodes) {
      const auto is_named = [&](const std::string& name) {
        return std::ranges::count(names, name) > 0;
      };
      if (!is_layer(*node) && std::ranges::any_of(node->output(), is_named)) refused.insert(node);
    }
  }
  if (best.empty() || best.size() > kMost) return "";
  return "\nTo end the model ahead of that, add --outputs " + shell_word(join(best, ","));
}

}  // namespace quantc::onnx_io
