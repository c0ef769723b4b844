#include "ops/operator.h"

#include <algorithm>

#include "ir/verify.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/window.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

void check_signature(const Operator& op, const Node& node) {
  if (node.inputs().size() > op.max_inputs)
    fail_input("it has {}, more than {}", counted(node.inputs().size(), "input"), op.max_inputs);
  const size_t required = op.max_inputs == SIZE_MAX ? node.inputs().size() : 0;
  for (size_t i = 0; i < std::max(op.min_inputs, required); ++i) {
    if (node.input(i) == nullptr) fail_input("input {} is missing", i);
  }
  for (const auto& entry : node.attributes.entries()) {
    if (std::ranges::count(op.attributes, entry.first) == 0)
      fail_input("the attribute {} is not supported", quote(entry.first));
  }
}

}  // namespace

const Operators& all_operators() {
  static const Operators all = [] {
    Operators list;
    for (const auto family : {attention_operators,
                              cast_operators,
                              conv_operators,
                              dynamic_quantize_operators,
                              einsum_operators,
                              elementwise_operators,
                              fused_operators,
                              generator_operators,
                              grid_sample_operators,
                              index_operators,
                              integer_operators,
                              line_operators,
                              logic_operators,
                              matmul_operators,
                              movement_operators,
                              normalization_operators,
                              pad_operators,
                              pool_operators,
                              qlinear_operators,
                              quantize_operators,
                              reduce_operators,
                              resize_operators,
                              slice_operators,
                              unary_operators,
                              view_operators,
                              bounded_operators,
                              detection_operators,
                              recurrent_operators,
                              channel_moments_operators}) {
      std::ranges::move(family(), std::back_inserter(list));
    }
    std::ranges::sort(list, {}, &Operator::name);
    return list;
  }();
  return all;
}

const Operator* find_operator(std::string_view name) {
  const auto found = std::ranges::lower_bound(all_operators(), name, {}, &Operator::name);
  return found != all_operators().end() && found->name == name ? &*found : nullptr;
}

const Operator& operator_of(const Node& node) {
  const Operator* op = find_operator(node.op);
  if (op == nullptr) fail_internal("{} has no operator", describe(node));
  return *op;
}

Types infer_types(const Node& node) {
  return concerning(describe(node), [&] {
    const Operator& op = operator_of(node);
    check_signature(op, node);
    Types types = op.infer(node);
    if (node.outputs().size() > types.size())
      fail_input("its output {} is not supported", types.size());
    types.resize(node.outputs().size());
    for (const TensorType& type : types) {
      if (type.rank() > kernels::kMaxRank)
        fail_input("its result has rank {}; the limit is {}", type.rank(), kernels::kMaxRank);
      element_count(type.shape);  // refuses what is too large
    }
    return types;
  });
}

void assign_types(Node& node) {
  Types types = infer_types(node);
  for (size_t i = 0; i < types.size(); ++i) node.output(i)->type = std::move(types[i]);
  trace_node(node);
}

Values settle_node(Graph& graph, Node& node) {
  const Operator& op = operator_of(node);
  if (op.rewrite == nullptr) {
    assign_types(node);
    return node.outputs();
  }
  const uint64_t newest = graph.values().back().id();
  Values results = concerning(describe(node), [&] {
    check_signature(op, node);
    Builder build(graph, node);
    Values all = op.rewrite(build, node);
    if (node.outputs().size() > all.size())
      fail_input("its output {} is not supported", all.size());
    return all;
  });
  results.resize(node.outputs().size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i]->id() > newest) graph.supersede(node.output(i), results[i]);
  }
  graph.erase(node);
  return results;
}

size_t kernel_input_count(const Node& node) {
  const size_t most = operator_of(node).max_inputs;
  return most == SIZE_MAX ? node.inputs().size() : most;
}

bool reads_elements(const Node& node, size_t position) {
  const Operator& op = operator_of(node);
  return op.is_view ? position == 0 : std::ranges::count(op.settings, position) == 0;
}

void verify_types(const Graph& graph) {
  verify_structure(graph);
  for (const Node& node : graph.nodes()) {
    const Types types = infer_types(node);
    for (size_t i = 0; i < types.size(); ++i) {
      const TensorType& held = node.output(i)->type;
      if (held.dtype != types[i].dtype || !may_equal(held.shape, types[i].shape)) {
        fail_internal("{} gives {}, but is marked {}", describe(node), to_string(types[i]),
                      to_string(held));
      }
    }
  }
}

Conditions conditions_of(const Graph& graph) {
  Conditions conditions;
  const auto limit = [&](const Value* value) {
    for (const Dim& dim : dims_of(value)) {
      if (!dim.has_formula())
        fail_input("{}: no formula gives the shape of its result", conditions.cause);
      if (!dim.is_known()) conditions.at_least(dim, 1);
    }
    conditions.at_least(kMaxElements, count_of(value));
  };
  for (const Port& port : graph.inputs()) limit(port.value);
  for (const Node& node : graph.nodes()) {
    conditions.cause = describe(node);
    std::ranges::for_each(node.outputs(), limit);
    const Operator& op = operator_of(node);
    if (op.is_pointwise) require_broadcast(node, conditions);
    if (op.is_view) conditions.equal(count_of(node.input(0)), count_of(node.output()));
    if (op.conditions != nullptr)
      concerning(describe(node), [&] { op.conditions(node, conditions); });
  }
  for (const Condition& condition : conditions.all()) {
    if (!condition.excess().has_formula())
      fail_input("{}: no formula gives one of its sizes", condition.cause);
  }
  return conditions;
}

Dim open_multiply_adds(const Node& node) {
  const Operator& op = operator_of(node);
  return op.depth != nullptr ? op.depth(node) * count_of(node.output()) : 0;
}

bool can_evaluate(const Node& node) {
  const Operator& op = operator_of(node);
  return op.is_view || (op.kernel != nullptr && !has_3d_window(node));
}

Tensors evaluate(const Node& node, const std::vector<const Tensor*>& inputs) {
  const Operator& op = operator_of(node);
  if (op.is_view) return {inputs.at(0)->reshaped(node.output()->shape())};
  if (!can_evaluate(node)) fail_internal("{} has no kernel", describe(node));
  Tensors results;
  std::vector<void*> targets;
  for (const Value* output : node.outputs())
    targets.push_back(results.emplace_back(output->type).data());
  std::vector<const void*> sources(inputs.size());
  std::ranges::transform(inputs, sources.begin(), [](const Tensor* input) {
    return input != nullptr ? input->data() : nullptr;
  });
  sources.resize(kernel_input_count(node));
  const KernelCall call = fitted(op.kernel(node));
  concerning(describe(node), [&] { run_kernel(call, std::move(sources), targets); });
  return results;
}

}  // namespace quantc::inline ops
