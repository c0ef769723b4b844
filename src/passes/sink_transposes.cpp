// TensorFlow's exporters wrap each convolution in a Transpose to channels-first and one back. The
// second sinks below whatever does not mind the layout, until it meets the next one and they
// cancel.

#include <algorithm>

#include "ops/fold.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

constexpr std::array<int64_t, 4> kToChannelsLast{0, 2, 3, 1};
constexpr std::array<int64_t, 4> kToChannelsFirst{0, 3, 1, 2};

Attributes permutation(const std::array<int64_t, 4>& order) {
  return {{"perm", Ints(order.begin(), order.end())}};
}

/// Null unless `value` is a channels-first tensor turned channels-last.
Value* channels_first_source(const Value* value) {
  const Node* transpose = produced_by(value, "Transpose");
  return transpose != nullptr && std::ranges::equal(transpose_order(*transpose), kToChannelsLast)
             ? transpose->input(0)
             : nullptr;
}

int64_t channels_first_axis(int64_t axis) { return kToChannelsLast.at(normalize_axis(axis, 4)); }

/// All operands in channels-first form; none unless each is transposed or constant.
std::optional<Values> channels_first_inputs(Builder& build, const Node& node) {
  const auto suits = [](const Value* input) {
    return input == nullptr || (input->constant() != nullptr && input->rank() <= 4) ||
           channels_first_source(input) != nullptr;
  };
  if (!std::ranges::all_of(node.inputs(), suits)) return std::nullopt;
  Values inputs = node.inputs();
  for (Value*& input : inputs) {
    if (input == nullptr || input->rank() == 0) continue;
    if (const Tensor* constant = input->constant()) {
      Shape shape = constant->shape();
      shape.insert(shape.begin(), 4 - shape.size(), 1);
      if (constant->count() > 1)
        input = build.constant(
            evaluate_once("Transpose", {constant->reshaped(shape)}, permutation(kToChannelsFirst)));
    } else {
      input = channels_first_source(input);
    }
  }
  return inputs;
}

Value* channels_first_pad(Builder& build, const Node& node) {
  const Tensor* amounts = node.input(1)->constant();
  if (amounts == nullptr) return nullptr;
  Values inputs = node.inputs();
  inputs[0] = channels_first_source(inputs[0]);
  Ints moved;
  for (const size_t end : {0, 4}) {
    for (const int64_t axis : kToChannelsFirst)
      moved.push_back(amounts->as_vector<int64_t>().at(end + axis));
  }
  inputs[1] = build.constant(Tensor::list(moved));
  return build.add(node.op, inputs, node.attributes);
}

}  // namespace

Value* sink_transposes(Builder& build, const Node& node) {
  if (node.outputs().size() != 1 || std::ranges::none_of(node.inputs(), channels_first_source))
    return nullptr;
  Attributes attributes = node.attributes;
  Value* result = nullptr;
  if (node.op == "Pad") {
    result = channels_first_pad(build, node);
  } else if (node.op == "ReduceMean" && axis_mask(attributes.get_or("axes", Ints{}), 4) ==
                                            std::vector{false, true, true, false}) {
    result = build.add("GlobalAveragePool", {channels_first_source(node.input(0))});
    if (attributes.integer("keepdims", 1) == 0) return build.add("Flatten", {result});
  } else if (node.op == "Concat" || operator_of(node).is_pointwise) {
    if (node.op == "Concat")
      attributes.set("axis", channels_first_axis(attributes.get<int64_t>("axis")));
    if (const auto inputs = channels_first_inputs(build, node))
      result = build.add(node.op, *inputs, std::move(attributes));
  }
  return result != nullptr ? build.add("Transpose", {result}, permutation(kToChannelsLast))
                           : nullptr;
}

}  // namespace quantc::passes
