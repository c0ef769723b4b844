#include "codegen/plan/pointwise.h"

#include <map>
#include <unordered_set>

#include "kernels/integer/pointwise.h"
#include "ops/integer.h"
#include "ops/operator.h"

namespace quantc::codegen {
namespace {

/// That of its portable kernel; none unless it gives one float for one or two.
std::optional<PointwiseChain::Operation> operation_of(const Node& node) {
  const Operator& op = operator_of(node);
  if (!op.is_pointwise || op.kernel == nullptr || node.output()->dtype() != DType::kF32)
    return std::nullopt;
  const KernelCall call = op.kernel(node);
  if (call.kernel.name == "binary") return {{call.kernel.arguments[0], {0, 1}}};
  if (call.kernel.name != "unary") return std::nullopt;
  const auto params = kernels::load<kernels::UnaryParams>(call.params.data());
  return {{call.kernel.arguments[0], {0}, params.alpha, params.beta}};
}

bool is_link(const Node& node) {
  constexpr int64_t kFewestElements = 256;
  const Value* result = node.output();
  if (result->trace.from_shapes || count_of(result).nominal() < kFewestElements) return false;
  return node.op == kQuantize || operation_of(node) ||
         (node.op == "DequantizeLinear" && qdq::quantized_behind(result));
}

bool fits_the_kernel(std::span<const Node* const> nodes) {
  const PointwiseChain chain = PointwiseChain::of(nodes);
  return chain.sources.size() <= kernels::kMostOperands &&
         chain.operations.size() <= kernels::kMostOperations;
}

using Positions = std::unordered_map<const Node*, size_t>;

/// Going back from `last`, a node joins once all that read it have.
std::vector<const Node*> chain_ending_in(const Node& last, const Positions& links) {
  std::vector<const Node*> chain;
  std::map<size_t, const Node*> pending{{links.at(&last), &last}};
  const auto rounds_too = [&](const Node* user) {
    return last.op == kQuantize && user->op == kQuantize && links.contains(user) &&
           user->input(0) == last.input(0);
  };
  const auto is_with_us = [&](const Node* user) {
    return std::ranges::count(chain, user) > 0 || rounds_too(user);
  };
  while (!pending.empty()) {
    const Node* node = pending.extract(std::prev(pending.end())).mapped();
    const Value* result = node->output();
    if (node != &last && (result->is_graph_output() || node->op == kQuantize ||
                          dims_of(result) != dims_of(last.output()) ||
                          !std::ranges::all_of(result->users(), is_with_us)))
      continue;
    chain.insert(chain.begin(), node);
    if (!fits_the_kernel(chain)) {
      chain.erase(chain.begin());
      continue;
    }
    for (const Value* input : node->inputs()) {
      const auto found = input != nullptr ? links.find(input->producer()) : links.end();
      if (found != links.end()) pending.emplace(found->second, found->first);
    }
  }
  return chain;
}

}  // namespace

PointwiseChain PointwiseChain::of(std::span<const Node* const> nodes) {
  // Operations are numbered from here until the sources are counted.
  constexpr size_t kFirstOperation = 1 << 16;
  PointwiseChain chain;
  std::map<const Value*, size_t> known;
  const auto add_source = [&](const Source& source) {
    chain.sources.push_back(source);
    return chain.sources.size() - 1;
  };
  const auto read = [&](const Value* value) {
    return known.contains(value) ? known[value] : known[value] = add_source({value});
  };
  const auto add = [&](Operation operation) {
    chain.operations.push_back(std::move(operation));
    return kFirstOperation + chain.operations.size() - 1;
  };
  for (const Node* node : nodes) {
    if (node->op == "DequantizeLinear") {
      known[node->output()] = add_source({node->input(0), qdq::per_tensor_qparams(*node)});
    } else if (node->op == kQuantize) {
      const auto axis = node->attributes.has("axis") ? std::optional(axis_of(*node)) : std::nullopt;
      size_t value = read(node->input(0));
      for (const auto& [function, position] : {std::pair{"Mul", 2}, {"Add", 3}, {"Div", 1}}) {
        if (const Value* terms = node->input(position))
          value = add({function, {value, add_source({terms, {}, axis})}});
      }
    } else {
      Operation operation = operation_of(*node).value();
      for (size_t& operand : operation.operands) operand = read(node->input(operand));
      known[node->output()] = add(std::move(operation));
    }
  }
  for (Operation& operation : chain.operations) {
    for (size_t& operand : operation.operands)
      operand -= operand >= kFirstOperation ? kFirstOperation - chain.sources.size() : 0;
  }
  return chain;
}

std::vector<std::vector<const Node*>> pointwise_chains(
    const Graph& graph, const std::function<bool(const Node*)>& is_taken) {
  Positions links;
  for (const Node& node : graph.nodes()) {
    if (!is_taken(&node) && is_link(node)) links.emplace(&node, links.size());
  }
  std::vector<std::vector<const Node*>> chains;
  std::unordered_set<const Node*> joined;
  std::unordered_set<const Value*> read;  // by the chains so far, from memory
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (!links.contains(&*node) || (joined.contains(&*node) && !read.contains(node->output())))
      continue;
    std::vector<const Node*> chain = chain_ending_in(*node, links);
    for (const PointwiseChain::Source& source : PointwiseChain::of(chain).sources)
      read.insert(source.value);
    if (chain.size() == 1 && node->op == kQuantize) continue;  // it has a kernel of its own
    joined.insert(chain.begin(), chain.end());
    chains.push_back(std::move(chain));
  }
  return chains;
}

}  // namespace quantc::codegen
