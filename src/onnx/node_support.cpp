#include "onnx/node_support.h"

#include <deque>
#include <map>

#include "onnx/cut.h"
#include "ops/integer.h"
#include "ops/operator.h"
#include "support/text.h"

namespace quantc::onnx_io {

std::string qualified_name(const std::string& domain, const std::string& name) {
  return is_standard_domain(domain) ? name : domain + "." + name;
}

bool is_supported(const onnx::NodeProto& node) {
  const std::string op = qualified_name(node.domain(), node.op_type());
  return op == "Constant" || (find_operator(op) != nullptr && !op.starts_with("quantc."));
}

void refuse_unknown_operators(const std::vector<const onnx::NodeProto*>& nodes,
                              const onnx::GraphProto& main_graph,
                              const std::vector<const onnx::NodeProto*>& whole_model) {
  // A branch that is never taken may hold anything, so those count only in a model that is refused.
  if (std::ranges::all_of(nodes, [](const onnx::NodeProto* node) { return is_supported(*node); }))
    return;
  std::map<std::string, std::vector<std::string>> unknown;
  std::deque<const onnx::NodeProto*> pending(whole_model.begin(), whole_model.end());
  std::vector<const onnx::NodeProto*> all;
  for (; !pending.empty(); pending.pop_front()) {
    all.push_back(pending.front());
    if (pending.front()->op_type() != "If") continue;
    for (const auto& branch : pending.front()->attribute()) {
      for (const auto& inner : branch.g().node()) pending.push_back(&inner);
    }
  }
  for (const onnx::NodeProto* node : all) {
    if (!is_supported(*node))
      unknown[qualified_name(node->domain(), node->op_type())].push_back(quote(node->name()));
  }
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
      "them:{}{}",
      list, cut_advice(main_graph, whole_model, std::not_fn(is_supported)));
}

}  // namespace quantc::onnx_io
