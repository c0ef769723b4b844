#include "passes/bound_sizes.h"

#include "ops/bounded.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "passes/bind_shapes.h"
#include "passes/bounded_node.h"
#include "passes/fold_constant.h"

namespace quantc::passes {
namespace {

RealValue real_value(const Value* value) {
  if (value == nullptr) return {};
  const bool is_short = is_static(value->shape()) && value->type.count() <= kMostTraced;
  return {dims_of(value), is_short && follows_from_shapes(value) ? std::optional(elements_of(value))
                                                                 : std::nullopt};
}

struct RealNode {
  Node* node;
  std::vector<RealValue> inputs = {};
  std::vector<RealValue> outputs = {};

  bool needs_a_rule() const {
    const auto varies = [](const RealValue& value) { return depend_on_data(value.dims); };
    const auto sets_by_data = [&](size_t i) {
      return i < inputs.size() && depend_on_data(inputs[i].elements.value_or(Dims()));
    };
    return std::ranges::any_of(inputs, varies) || std::ranges::any_of(outputs, varies) ||
           std::ranges::any_of(operator_of(*node).settings, sets_by_data);
  }
};

Dims without_ones(Dims dims) {
  std::erase_if(dims, [](const Dim& size) { return size.is(1); });
  return dims;
}

/// Whether the real elements come before all the padding.
bool is_packed(const Dims& real) {
  const Dims dims = without_ones(real);
  return dims.empty() || !depend_on_data({dims.begin() + 1, dims.end()});
}

void apply_rule(Graph& graph, const RealNode& real, Bounding& state) {
  Node& node = *real.node;
  const uint64_t newest = graph.values().back().id();
  Builder build(graph, node);
  const BoundedNode at{node, build, state, real.inputs, real.outputs[0].dims};
  const Values results = concerning(describe(node), [&] { return bounded_results(at); });
  for (size_t i = 0; i < real.outputs.size(); ++i) {
    Value* result = at.padded_to(results.at(i), state.sizes.bounds(real.outputs[i].dims));
    result->id() > newest ? graph.supersede(node.output(i), result)
                          : graph.replace_uses(node.output(i), result);
  }
  Graph::detach(node);
}

void bound_outputs(Graph& graph, const std::vector<RealValue>& outputs, Bounding& state) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Dims& dims = outputs[i].dims;
    if (!depend_on_data(dims)) continue;
    const Port port = graph.outputs()[i];
    Builder build(graph, port.name);
    if (!is_packed(dims)) {
      const BoundedNode at{*port.value->producer(), build, state, {}, dims};
      graph.set_output(i, build.add("Reshape", {at.reshaped(port.value, dims, {product_of(dims)}),
                                                build.sizes(state.sizes.bounds(dims))}));
    }
    BoundedOutput& bounded = graph.bounded.emplace_back(BoundedOutput{i, {}});
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].depends_on_data()) bounded.axes.push_back(axis);
    }
    graph.add_output(port.name + "/shape", state.sizes.counts(build, dims));
  }
}

}  // namespace

Value* BoundedNode::take(Value* x, size_t axis, const Dim& first, const Dim& real,
                         const Dim& length, Value* filler, int64_t step) const {
  if (dims_of(x)[axis].is(0)) {
    Dims dims = dims_of(x);
    dims[axis] = length;
    return build.add("Expand",
                     {filler != nullptr ? filler : build.number(0, x->dtype()), build.sizes(dims)});
  }
  return build.add(kTake, {x, count(first), count(real), build.sizes({length}), filler},
                   {{"axis", static_cast<int64_t>(axis)}, {"step", step}});
}

Value* BoundedNode::padded_to(Value* x, const Dims& bounds) const {
  for (size_t axis = 0; axis < bounds.size(); ++axis) {
    const Dim held = dims_of(x)[axis];
    if (held != bounds[axis]) x = take(x, axis, 0, held, bounds[axis]);
  }
  return x;
}

Value* BoundedNode::aligned(Value* x, const Dims& from, const Dims& to) const {
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const Dim& wanted = to[to.size() - from.size() + axis];
    if (from[axis] != wanted && !from[axis].is(1) && depend_on_data({from[axis], wanted}))
      x = take(x, axis, 0, from[axis], bound(wanted));
  }
  return x;
}

Value* BoundedNode::masked(Value* x, const Dims& real, Value* filler) const {
  for (size_t axis = 0; axis < real.size(); ++axis) {
    if (real[axis].depends_on_data()) x = take(x, axis, 0, real[axis], dims_of(x)[axis], filler);
  }
  return x;
}

Value* BoundedNode::reshaped(Value* x, const Dims& from, const Dims& to) const {
  const Dims bounds = state.sizes.bounds(to);
  const bool stays = without_ones(from) == without_ones(to) || (is_packed(from) && is_packed(to));
  if (stays && product_of(bounds) == count_of(x))
    return build.add("Reshape", {x, build.sizes(bounds)});
  return build.add(kRepack, {x, state.sizes.counts(build, from), state.sizes.counts(build, to),
                             build.sizes(bounds)});
}

bool has_found_sizes(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [](const Node& node) { return depend_on_data(dims_of(node.output())); });
}

void bound_sizes(Graph& graph) {
  if (!has_found_sizes(graph)) return;
  write_out_sizes(graph);
  std::vector<RealNode> nodes;
  for (Node* node : graph.node_list()) {
    RealNode& real = nodes.emplace_back(RealNode{node});
    std::ranges::transform(node->inputs(), std::back_inserter(real.inputs), real_value);
    std::ranges::transform(node->outputs(), std::back_inserter(real.outputs), real_value);
  }
  std::vector<RealValue> outputs;
  for (const Port& port : graph.outputs()) outputs.push_back(real_value(port.value));
  Bounding state;
  for (const RealNode& real : nodes)
    real.needs_a_rule() ? apply_rule(graph, real, state) : assign_types(*real.node);
  bound_outputs(graph, outputs, state);
  graph.remove_unused();
  fold_constant(graph);
}

}  // namespace quantc::passes
