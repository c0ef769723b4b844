#include "execute/node_by_node.h"

#include <unordered_map>

#include "execute/float_engine.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"

namespace quantc::execute {
namespace {

/// It takes the inputs that are not constants.
std::unique_ptr<Engine> engine_for_node(const Node& node) {
  Graph graph;
  Values inputs;
  for (Value* input : node.inputs()) {
    if (input == nullptr) {
      inputs.push_back(nullptr);
    } else if (input->constant() != nullptr) {
      inputs.push_back(graph.add_constant(input->name(), *input->constant()));
    } else {
      inputs.push_back(graph.add_input(input->name(), input->type));
    }
  }
  const std::vector<std::string> names(node.outputs().size(), "result");
  Node& copy = graph.add_node(node.op, node.name, inputs, names, node.attributes);
  assign_types(copy);
  for (Value* output : copy.outputs()) graph.add_output(output->name(), output);
  return make_float_engine(std::move(graph));
}

/// For each shape, the bound graph and its next node. Binding folds the same nodes at every shape.
using Cursors = std::map<std::vector<Shape>, std::pair<Graph, std::list<Node>::const_iterator>>;

/// One for each feed, for the next node, which is `node` at the first feed's shape.
std::vector<std::shared_ptr<Engine>> next_engines(Cursors& cursors, const Node& node,
                                                  std::span<const Tensors> feeds) {
  std::vector<std::shared_ptr<Engine>> engines(feeds.size());
  for (auto& [shapes, own] : cursors) {
    if (own.second == own.first.nodes().end() || own.second->op != node.op)
      fail_internal("{} is not there at every shape", describe(node));
    const std::shared_ptr<Engine> engine = engine_for_node(*own.second++);
    for (size_t i = 0; i < feeds.size(); ++i) {
      if (shapes_of(feeds[i]) == shapes) engines[i] = engine;
    }
  }
  return engines;
}

}  // namespace

Graph run_node_by_node(const Graph& graph, std::span<const Tensors> feeds,
                       const std::function<void(const NodeRun&)>& visit) {
  struct Held {
    Tensors per_feed;
    size_t uses_left;
  };
  std::unordered_map<const Value*, Held> held;
  const auto hold = [&](const Value* value, std::span<const Tensors> results, size_t position) {
    if (value->users().empty()) return;
    Held& entry = held[value] = {{}, value->users().size()};
    for (const Tensors& result : results) entry.per_feed.push_back(result[position]);
  };
  Cursors by_shape;
  for (const Tensors& feed : feeds) {
    const auto [entry, is_new] = by_shape.try_emplace(shapes_of(feed));
    auto& [own, next] = entry->second;
    if (is_new) own = passes::bind_shapes(graph, entry->first);
    next = own.nodes().begin();
  }
  Graph& first = by_shape.at(shapes_of(feeds[0])).first;
  for (size_t i = 0; i < first.inputs().size(); ++i) hold(first.inputs()[i].value, feeds, i);
  for (const Node& node : first.nodes()) {
    Values operands = node.inputs();
    std::erase_if(operands, [](const Value* input) {
      return input == nullptr || input->constant() != nullptr;
    });
    const auto engines = next_engines(by_shape, node, feeds);
    std::vector<Tensors> inputs(feeds.size());
    for (const Value* operand : operands) {
      Held& entry = held.at(operand);
      for (size_t i = 0; i < feeds.size(); ++i) inputs[i].push_back(entry.per_feed[i]);
      if (--entry.uses_left == 0) held.erase(operand);
    }
    std::vector<Tensors> outputs(feeds.size());
    for (size_t i = 0; i < feeds.size(); ++i) outputs[i] = engines[i]->run(inputs[i]);
    visit({node, engines, operands, inputs, outputs});
    for (size_t i = 0; i < node.outputs().size(); ++i) hold(node.output(i), outputs, i);
  }
  return std::move(first);
}

std::span<const Tensors> feeds_abreast(const Graph& graph, std::span<const Tensors> feeds,
                                       size_t most) {
  constexpr size_t kBudget = size_t{512} << 20;
  constexpr size_t kLiveTensors = 4;
  size_t largest = 1;
  const Graph bound =
      passes::bind_shapes(graph, shapes_of(*std::ranges::max_element(feeds, {}, bytes_of)));
  for (const Node& node : bound.nodes()) {
    const bool from_constants = std::ranges::all_of(node.inputs(), [](const Value* input) {
      return input == nullptr || input->constant() != nullptr;
    });
    if (!from_constants) largest = std::max(largest, node.output()->type.bytes());
  }
  return feeds.first(
      std::clamp<size_t>(kBudget / kLiveTensors / largest, 1, std::min(most, feeds.size())));
}

}  // namespace quantc::execute
