// What ONNX Runtime's optimizers leave in a file, taken apart again.

#include <cmath>
#include <numeric>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

Attributes without_activation(const Node& node) {
  Attributes rest;
  for (const auto& [name, value] : node.attributes.entries()) {
    if (!name.starts_with("activation")) rest.set(name, value);
  }
  return rest;
}

/// `terms` are the activation's own numbers, in the order alpha, beta or gamma.
Value* add_fused_activation(Builder& build, const Node& node, Value* x,
                            const std::vector<float>& terms) {
  const auto name = node.attributes.get_or<std::string>("activation", "");
  if (name.empty()) return x;
  if (name == "Clip" && terms.size() == 2)
    return build.add(name, {x, build.scalar(terms[0]), build.scalar(terms[1])});
  const Operator* op = find_operator(name);
  if (op == nullptr || op->max_inputs != 1 || terms.size() > op->attributes.size())
    fail_input("its activation {} is not supported", quote(name));
  Attributes attributes;
  if (!terms.empty()) attributes.set("alpha", terms[0]);
  if (terms.size() > 1) attributes.set(name == "Selu" ? "gamma" : "beta", terms[1]);
  return build.add(name, {x}, std::move(attributes));
}

Values rewrite_fused_conv(Builder& build, const Node& node) {
  Values inputs = node.inputs();
  inputs.resize(std::min<size_t>(inputs.size(), 3));
  Value* y = build.add("Conv", inputs, without_activation(node));
  if (node.input(3) != nullptr) y = build.add("Add", {y, node.input(3)});
  return {add_fused_activation(build, node, y,
                               node.attributes.get_or("activation_params", std::vector<float>()))};
}

Values rewrite_fused_gemm(Builder& build, const Node& node) {
  std::vector<float> terms;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (!node.attributes.has(name)) continue;
    if (terms.empty())
      node.attributes.get<float>("activation_alpha");  // the order says which it is
    terms.push_back(node.attributes.get<float>(name));
  }
  return {add_fused_activation(build, node,
                               build.add("Gemm", node.inputs(), without_activation(node)), terms)};
}

Value* fused_factor(Builder& build, const Node& node, size_t position) {
  Value* x = node.input(position);
  const std::string side = position == 0 ? "A" : "B";
  Ints order(x->shape().size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() < 2) return x;
  if (node.attributes.flag("transBatch" + side))
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (node.attributes.flag("trans" + side)) std::swap(order.back(), order[order.size() - 2]);
  return std::ranges::is_sorted(order) ? x : build.transpose(x, order);
}

Values rewrite_fused_matmul(Builder& build, const Node& node) {
  Value* y = build.add("MatMul", {fused_factor(build, node, 0), fused_factor(build, node, 1)});
  const float alpha = node.attributes.real("alpha", 1);
  return {alpha == 1 ? y : build.add("Mul", {y, build.scalar(alpha)})};
}

/// True for the keys that may be seen, as [batch, 1, 1 or queries, keys].
Value* visible_keys(Builder& build, const Node& node, Value* mask) {
  expect_dtype(mask, {DType::kS32});
  if (mask->rank() == 2 || mask->rank() == 3) {
    Value* seen = build.add("Greater", {mask, build.number(0, DType::kS32)});
    return build.unsqueeze(seen, mask->rank() == 2 ? Ints{1, 2} : Ints{1});
  }
  if (mask->rank() != 1 || !may_equal(mask->shape()[0], node.input(0)->shape()[0]))
    fail_input("its mask must be a length for each sample, or have rank 2 or 3");
  Value* lengths = build.unsqueeze(build.cast(mask, DType::kS64), {1, 2, 3});
  return build.add("Less", {build.positions(node.input(0), 1), lengths});
}

/// The query, key and value, each as [batch, heads, tokens, size].
Values project_heads(Builder& build, const Node& node) {
  Value* weights = node.input(1);
  if (node.input(0)->rank() != 3 || weights->rank() != 2 || !is_static(weights->shape()))
    fail_input("its input must have rank 3, and its weights be a matrix");
  const int64_t heads = node.attributes.get<int64_t>("num_heads");
  const Ints sizes = node.attributes.get_or("qkv_hidden_sizes", Ints(3, weights->shape()[1] / 3));
  const auto divides = [&](int64_t size) {
    return size > 0 && size < kMaxElements && size % heads == 0;
  };
  if (heads < 1 || sizes.size() != 3 || !std::ranges::all_of(sizes, divides) ||
      sizes[0] + sizes[1] + sizes[2] != weights->shape()[1])
    fail_input("its weights do not make a query, a key and a value of {} heads", heads);
  Values parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    const auto columns = [&](Value* all) {
      return build.add("Slice",
                       {all, build.ints({first}), build.ints({first + size}), build.ints({-1})});
    };
    Value* part = build.add("MatMul", {node.input(0), columns(weights)});
    if (node.input(2) != nullptr) part = build.add("Add", {part, columns(node.input(2))});
    parts.push_back(
        build.transpose(build.reshape(part, {0, 0, heads, size / heads}), {0, 2, 1, 3}));
    first += size;
  }
  return parts;
}

Values rewrite_packed_attention(Builder& build, const Node& node) {
  if (node.input(4) != nullptr || node.attributes.flag("do_rotary"))
    fail_input("a key-value cache and rotary embeddings are not supported");
  const Values parts = project_heads(build, node);
  float scale = node.attributes.real("scale", 0);
  if (scale == 0) scale = 1 / std::sqrt(static_cast<float>(parts[0]->shape()[3]));
  Value* scores = build.add("MatMul", {build.add("Mul", {parts[0], build.scalar(scale)}),
                                       build.transpose(parts[1], {0, 1, 3, 2})});
  if (node.input(5) != nullptr) scores = build.add("Add", {scores, node.input(5)});
  const auto hide_all_but = [&](Value* seen, float filler) {
    scores = build.add("Add",
                       {scores, build.add("Where", {seen, build.scalar(0), build.scalar(filler)})});
  };
  if (Value* mask = node.input(3))
    hide_all_but(visible_keys(build, node, mask),
                 node.attributes.real("mask_filter_value", -10000));
  if (node.attributes.flag("unidirectional")) {
    Value* tokens = build.positions(node.input(0), 1);
    hide_all_but(build.add("LessOrEqual", {tokens, build.unsqueeze(tokens, {1})}), -INFINITY);
  }
  Value* result = build.add("MatMul", {build.add("Softmax", {scores}), parts[2]});
  return {build.reshape(build.transpose(result, {0, 2, 1, 3}),
                        {0, 0, parts[2]->shape()[1] * parts[2]->shape()[3]})};
}

Values rewrite_embeddings(Builder& build, const Node& node) {
  for (const size_t position : {2, 3, 5, 6}) {
    if (node.input(position) == nullptr) fail_input("input {} is missing", position);
  }
  Value* ids = node.input(0);
  if (ids->rank() != 2) fail_input("its token ids must have rank 2");
  Value* positions = node.input(8) != nullptr ? node.input(8) : build.positions(ids, 1);
  Value* sum = build.add("Add", {build.add("Gather", {node.input(2), ids}),
                                 build.add("Gather", {node.input(3), positions})});
  if (node.input(1) != nullptr && node.input(4) != nullptr)
    sum = build.add("Add", {sum, build.add("Gather", {node.input(4), node.input(1)})});
  Value* normalized = build.add("LayerNormalization", {sum, node.input(5), node.input(6)},
                                {{"epsilon", node.attributes.real("epsilon", 1e-12F)}});
  Value* mask = node.input(7) != nullptr ? node.input(7) : build.add("Sub", {ids, ids});
  return {normalized, build.add("ReduceSum", {mask, build.ints({1})}, {{"keepdims", 0}}), sum};
}

}  // namespace

Operators fused_operators() {
  return {
      {.name = "com.microsoft.Attention",
       .min_inputs = 2,
       .max_inputs = 6,
       .attributes = {"do_rotary", "mask_filter_value", "num_heads", "past_present_share_buffer",
                      "qkv_hidden_sizes", "scale", "unidirectional"},
       .rewrite = rewrite_packed_attention},
      {.name = "com.microsoft.EmbedLayerNormalization",
       .max_inputs = 9,
       .attributes = {"epsilon", "mask_index_type"},
       .rewrite = rewrite_embeddings},
      {.name = "com.microsoft.FusedConv",
       .min_inputs = 2,
       .max_inputs = 4,
       .attributes = {"activation", "activation_params", "auto_pad", "dilations", "group",
                      "kernel_shape", "pads", "strides"},
       .rewrite = rewrite_fused_conv},
      {.name = "com.microsoft.FusedGemm",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"activation", "activation_alpha", "activation_beta", "activation_gamma",
                      "alpha", "beta", "transA", "transB"},
       .rewrite = rewrite_fused_gemm},
      {.name = "com.microsoft.FusedMatMul",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"alpha", "transA", "transB", "transBatchA", "transBatchB"},
       .rewrite = rewrite_fused_matmul},
  };
}

}  // namespace quantc::inline ops
