#include <cmath>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "ops/trace.h"

namespace quantc::inline ops {
namespace {

/// [batch, heads, tokens, size], from that or from [batch, tokens, heads x size].
Value* split_heads(Builder& build, const Node& node, size_t position) {
  Value* x = node.input(position);
  if (x->rank() == 4) return x;
  if (x->rank() != 3) fail_input("its query, key and value must have rank 3 or 4");
  const int64_t heads =
      node.attributes.get<int64_t>(position == 0 ? "q_num_heads" : "kv_num_heads");
  if (heads < 1) fail_input("it has {} heads", heads);
  return build.transpose(build.reshape(x, {0, 0, heads, -1}), {0, 2, 1, 3});
}

/// Repeats each head of a key or value for the query heads that share it.
Value* share_heads(Builder& build, Value* x, int64_t heads) {
  const int64_t own = x->shape()[1];
  if (own == heads && own != kUnknown) return x;
  if (own < 1 || heads < 1 || heads % own != 0)
    fail_input("its query heads must be a known multiple of its key and value heads");
  Ints picks;
  for (int64_t head = 0; head < heads; ++head) picks.push_back(head / (heads / own));
  return build.add("Gather", {x, build.ints(picks)}, {{"axis", 1}});
}

Value* attention_scores(Builder& build, const Node& node, Value* query, Value* key) {
  const int64_t size = query->shape()[3];
  if (size == kUnknown && !node.attributes.has("scale")) fail_input("its head size must be known");
  const float scale = node.attributes.real("scale", 1 / std::sqrt(static_cast<float>(size)));
  Value* scaled = build.add("Mul", {query, build.scalar(scale)});
  Value* scores = build.add("MatMul", {scaled, build.transpose(key, {0, 1, 3, 2})});
  const float cap = node.attributes.real("softcap", 0);
  if (cap <= 0) return scores;
  Value* squashed = build.add("Tanh", {build.add("Div", {scores, build.scalar(cap)})});
  return build.add("Mul", {squashed, build.scalar(cap)});
}

/// What is added to the scores: the mask and the causal rule together. Null if there is neither.
Value* attention_bias(Builder& build, const Node& node, Value* scores) {
  Value* bias = node.input(3);
  expect_broadcasts_to(bias, scores->shape());
  if (bias != nullptr && bias->dtype() == DType::kBool)
    bias = build.add("Where", {bias, build.scalar(0), build.scalar(-INFINITY)});
  if (!node.attributes.flag("is_causal")) return bias;
  Value* queries = build.unsqueeze(build.positions(scores, 2), {1});
  Value* seen = build.add("LessOrEqual", {build.positions(scores, 3), queries});
  return build.add("Where",
                   {seen, bias != nullptr ? bias : build.scalar(0), build.scalar(-INFINITY)});
}

/// From opset 24, a mask may end before the keys do, and hides the rest. One of length 1 does not
/// then broadcast.
void upgrade_attention(Graph& graph, Node& node, int opset) {
  Value* mask = node.input(3);
  Value* key = node.input(1);
  if (opset < 24 || mask == nullptr || key == nullptr || mask->rank() == 0 || key->rank() < 2)
    return;
  const size_t last = mask->shape().size() - 1;
  const size_t keys = key->shape().size() - 2;
  if (dims_of(mask)[last] == dims_of(key)[keys]) return;
  if (key->shape()[keys] != kUnknown && mask->shape()[last] > key->shape()[keys])
    fail_input("its mask is longer than its keys");
  Builder build(graph, node);
  if (mask->dtype() == DType::kBool)
    mask = build.add("Where", {mask, build.scalar(0), build.scalar(-INFINITY)});
  Value* missing = build.add(
      "Sub", {build.dimensions(key, keys, keys + 1), build.dimensions(mask, last, last + 1)});
  Value* amounts = build.join({build.ints(Ints(2 * last + 1)), missing});
  Graph::set_input(node, 3, build.add("Pad", {mask, amounts, build.scalar(-INFINITY)}));
}

Values rewrite_attention(Builder& build, const Node& node) {
  if (node.inputs().size() > 4) fail_input("a key-value cache is not supported");
  for (const char* side : {"left_window_size", "right_window_size"}) {
    if (node.attributes.integer(side, -1) != -1) fail_input("a sliding window is not supported");
  }
  Value* query = split_heads(build, node, 0);
  Value* key = share_heads(build, split_heads(build, node, 1), query->shape()[1]);
  Value* value = share_heads(build, split_heads(build, node, 2), query->shape()[1]);
  Value* scores = attention_scores(build, node, query, key);
  Value* bias = attention_bias(build, node, scores);
  if (bias != nullptr) scores = build.add("Add", {scores, bias});
  Value* result = build.add("MatMul", {build.add("Softmax", {scores}), value});
  if (node.input(3) != nullptr && bias->rank() > 0) {
    // A query that may see no key gives zeros, where the softmax gave NaN.
    Value* best = build.add("ReduceMax", {bias}, {{"axes", Ints{-1}}});
    result = build.add(
        "Where", {build.add("Equal", {best, build.scalar(-INFINITY)}), build.scalar(0), result});
  }
  if (node.input(0)->rank() == 4) return {result};
  return {build.reshape(build.transpose(result, {0, 2, 1, 3}), {0, 0, -1})};
}

}  // namespace

Operators attention_operators() {
  return {
      {.name = "Attention",
       .min_inputs = 3,
       .max_inputs = 7,
       .attributes = {"is_causal", "kv_num_heads", "left_window_size", "q_num_heads",
                      "qk_matmul_output_mode", "right_window_size", "scale", "softcap",
                      "softmax_precision"},
       .upgrade = upgrade_attention,
       .rewrite = rewrite_attention,
       .limits = "No key-value cache or sliding window, and only the first output"},
  };
}

}  // namespace quantc::inline ops
