#include "ops/shape_rules.h"

#include <numeric>

#include "ops/builder.h"
#include "support/text.h"

namespace quantc::inline ops {

void expect_dtype(const Value* value, std::initializer_list<DType> allowed) {
  if (value == nullptr || std::ranges::count(allowed, value->dtype()) > 0) return;
  std::vector<std::string> names;
  for (const DType dtype : allowed) names.emplace_back(info(dtype).name);
  fail_input("{} is {}, but only {} is supported here", quote(value->name()),
             info(value->dtype()).name, join(names, " or "));
}

void expect_float_inputs(const Node& node) {
  for (const Value* input : node.inputs()) expect_dtype(input, {DType::kF32});
}

void expect_numeric(const Value* value) {
  expect_dtype(value, {DType::kF32, DType::kU8, DType::kS8, DType::kS32, DType::kS64});
}

void expect_single(const Value* value) {
  if (value != nullptr && !may_equal(value->type.count(), 1))
    fail_input("{} is {}, but must be a single number", quote(value->name()),
               to_string(value->type));
}

void expect_broadcasts_to(const Value* value, const Shape& shape) {
  if (value != nullptr && !may_equal(broadcast(shape, value->shape()), shape)) {
    fail_input("{} has shape {}, which does not suit {}", quote(value->name()),
               to_string(value->shape()), to_string(shape));
  }
}

int choice_of(const Node& node, const char* attribute,
              std::initializer_list<std::string_view> choices) {
  const auto given = node.attributes.get_or(attribute, std::string(*choices.begin()));
  const auto* found = std::ranges::find(choices, given);
  if (found == choices.end()) {
    fail_input("{} {} is not supported; use one of {}", attribute, quote(given),
               join({choices.begin(), choices.end()}, ", "));
  }
  return static_cast<int>(found - choices.begin());
}

void expect_rank_at_least(const Value* value, int rank) {
  if (value->rank() < rank)
    fail_input("{} is {}, but needs {} or more dimensions", quote(value->name()),
               to_string(value->type), rank);
}

Types infer_float_map(const Node& node) {
  expect_float_inputs(node);
  return {node.input(0)->type};
}

size_t normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail_input("axis {} is out of range for rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

std::vector<bool> axis_mask(const Ints& axes, int rank) {
  std::vector<bool> mask(static_cast<size_t>(rank));
  for (const int64_t axis : axes) {
    const size_t index = normalize_axis(axis, rank);
    if (mask[index]) fail_input("axis {} is given twice", axis);
    mask[index] = true;
  }
  return mask;
}

Ints constant_integers(const Value* value, std::string_view role) {
  expect_dtype(value, {DType::kS64, DType::kS32});
  const Tensor* known = known_tensor(value);
  if (known == nullptr) fail_input("its {} must be constant", role);
  return known->as_vector<int64_t>();
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result(std::max(a.size(), b.size()));
  for (size_t i = 1; i <= result.size(); ++i) {
    const int64_t x = i <= a.size() ? a[a.size() - i] : 1;
    const int64_t y = i <= b.size() ? b[b.size() - i] : 1;
    if (x != 1 && y != 1 && !may_equal(x, y))
      fail_input("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    result[result.size() - i] = x == 1 || (x == kUnknown && y != 1) ? y : x;
  }
  return result;
}

void require_broadcast(const Dims& a, const Dims& b, Conditions& conditions) {
  for (auto x = a.rbegin(), y = b.rbegin(); x != a.rend() && y != b.rend(); ++x, ++y) {
    if (!x->is(1) && !y->is(1)) conditions.equal(*x, *y);
  }
}

void require_broadcast(const Node& node, Conditions& conditions) {
  Dims all;
  for (const Value* input : node.inputs()) {
    if (input == nullptr) continue;
    require_broadcast(all, dims_of(input), conditions);
    all = broadcast_dims(all, dims_of(input));
  }
}

void attribute_to_input(Graph& graph, Node& node, const std::string& name, size_t position) {
  if (!node.attributes.has(name)) return;
  const bool is_real = std::holds_alternative<float>(node.attributes.entries().at(name));
  Tensor tensor = is_real ? Tensor::scalar(node.attributes.get<float>(name))
                          : Tensor::list(node.attributes.get<Ints>(name));
  Graph::set_input(node, position, graph.add_constant(node.name + "/" + name, std::move(tensor)));
  node.attributes.erase(name);
}

void turn_into(Node& node, std::string op, const Values& inputs, Attributes attributes) {
  const Values kept(inputs.begin(), inputs.end());  // they may be the node's own list
  Graph::detach(node);
  node.op = std::move(op);
  node.attributes = std::move(attributes);
  for (size_t i = 0; i < kept.size(); ++i) Graph::set_input(node, i, kept[i]);
}

Value* spread_over_axes(Builder& build, Value* given, const Ints& axes, Value* defaults,
                        int halves) {
  const auto rank = static_cast<size_t>(defaults->type.count() / halves);
  axis_mask(axes, static_cast<int>(rank));  // refuses repeats
  if (given->shape() != Shape{std::ssize(axes) * halves})
    fail_input("{} does not suit {} axes", quote(given->name()), axes.size());
  Ints picks(rank * static_cast<size_t>(halves));
  std::iota(picks.begin(), picks.end(), given->type.count());
  for (int64_t i = 0; i < given->type.count(); ++i) {
    const auto at = static_cast<size_t>(i);
    picks[at / axes.size() * rank +
          normalize_axis(axes[at % axes.size()], static_cast<int>(rank))] = i;
  }
  return build.add("Gather", {build.join({given, defaults}), build.ints(picks)});
}

}  // namespace quantc::inline ops
