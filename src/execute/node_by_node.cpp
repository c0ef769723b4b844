#include "execute/node_by_node.h"

#include <unordered_map>

#include "execute/float_engine.h"

namespace quantc::execute {
namespace {

/// Also lists the inputs that the engine takes.
std::unique_ptr<Engine> engine_for_node(const Node& node, Values& operands) {
  Graph graph;
  Values inputs;
  for (Value* input : node.inputs()) {
    if (input == nullptr) {
      inputs.push_back(nullptr);
    } else if (input->constant() != nullptr) {
      inputs.push_back(graph.add_constant(input->name(), *input->constant()));
    } else {
      inputs.push_back(graph.add_input(input->name(), input->type));
      operands.push_back(input);
    }
  }
  const std::vector<std::string> names(node.outputs().size(), "result");
  const Node& copy = graph.add_node(node.op, node.name, inputs, names, node.attributes);
  for (Value* output : copy.outputs()) graph.add_output(output->name(), output);
  return make_float_engine(std::move(graph));
}

}  // namespace

void run_node_by_node(const Graph& graph, std::span<const Tensors> feeds,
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
  for (size_t i = 0; i < graph.inputs().size(); ++i) hold(graph.inputs()[i].value, feeds, i);
  for (const Node& node : graph.nodes()) {
    Values operands;
    const auto engine = engine_for_node(node, operands);
    std::vector<Tensors> inputs(feeds.size());
    for (const Value* operand : operands) {
      Held& entry = held.at(operand);
      for (size_t i = 0; i < feeds.size(); ++i) inputs[i].push_back(entry.per_feed[i]);
      if (--entry.uses_left == 0) held.erase(operand);
    }
    std::vector<Tensors> outputs(feeds.size());
    for (size_t i = 0; i < feeds.size(); ++i) outputs[i] = engine->run(inputs[i]);
    visit({node, *engine, operands, inputs, outputs});
    for (size_t i = 0; i < node.outputs().size(); ++i) hold(node.output(i), outputs, i);
  }
}

std::vector<Tensors> feeds_abreast(const Graph& graph, std::span<const Tensors> feeds,
                                   size_t most) {
  constexpr size_t kBudget = size_t{512} << 20;
  constexpr size_t kLiveTensors = 4;
  size_t largest = 1;
  for (const Node& node : graph.nodes()) {
    const bool from_constants = std::ranges::all_of(node.inputs(), [](const Value* input) {
      return input == nullptr || input->constant() != nullptr;
    });
    if (!from_constants) largest = std::max(largest, node.output()->type.bytes());
  }
  most = std::clamp<size_t>(kBudget / kLiveTensors / largest, 1, most);
  std::vector<Tensors> chosen;
  for (const Tensors& feed : feeds) {
    if (chosen.size() < most && shapes_of(feed) == shapes_of(feeds[0])) chosen.push_back(feed);
  }
  return chosen;
}

}  // namespace quantc::execute
