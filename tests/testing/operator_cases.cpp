#include <algorithm>
#include <numeric>

#include "ops/builder.h"
#include "testing/sweep_net.h"

namespace quantc::testing {
namespace {

Shape image_shape(SweepNet& n) {
  return {n.between(1, 2), n.channels(), n.between(1, 7), n.between(2, 7)};
}

/// Quantized values of `shape` that may be a transposed or sliced view of their buffer.
Value* scattered(SweepNet& n, const Shape& shape, bool is_narrow = false) {
  const float scale = n.real(0.01F, 0.03F);
  const qdq::Quantization qparams = is_narrow ? n.narrow_qparams(scale) : n.qparams(scale);
  const auto axis = static_cast<size_t>(n.between(0, static_cast<int>(shape.size()) - 1));
  Shape stored = shape;
  const int kind = n.between(0, 3);
  if (kind == 0) return n.data(shape, qparams);
  if (kind == 1) {
    const int64_t step = std::array{1, 1, 2, -1}.at(n.between(0, 3));
    stored[axis] = shape[axis] * std::abs(step) + 2;
    const int64_t first = step > 0 ? 1 : shape[axis];
    return n.add("Slice",
                 {n.data(stored, qparams), n.ints({first}), n.ints({first + step * shape[axis]}),
                  n.ints({static_cast<int64_t>(axis)}), n.ints({step})});
  }
  Ints order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order.back());
  std::swap(stored[axis], stored.back());
  return n.add("Transpose", {n.data(stored, qparams)}, {{"perm", order}});
}

Value* random_weights(SweepNet& n, const Shape& shape) {
  return n.dequantize(n.constant(n.random_quantized(shape, DType::kS8)), {DType::kS8, 0x1p-9F, 0});
}

void add_binary(SweepNet& n) {
  const Shape shape = image_shape(n);
  const auto operand = [&] {
    Shape own(shape.begin() + (n.one_in(4) ? n.between(1, 3) : 0), shape.end());
    for (int64_t& extent : own) extent = n.one_in(4) ? 1 : extent;
    return scattered(n, own);
  };
  n.end_with(n.add(std::array{"Add", "Sub", "Mul"}.at(n.between(0, 2)), {operand(), operand()}), 4);
}

void add_table(SweepNet& n) {
  Value* x = scattered(n, image_shape(n));
  n.outputs.push_back(n.quantize(n.add("Mul", {n.add("Tanh", {x}), x}), n.qparams(0.02F)));
}

/// BatchNorm, on parts that have scales of their own.
void add_affine(SweepNet& n) {
  Shape shape = image_shape(n);
  Values parts;
  for (int count = n.between(1, 3); count > 0; --count) {
    shape[1] = n.channels() + 1;
    parts.push_back(n.data(shape, {DType::kS8, n.real(0.01F, 0.03F), n.between(-128, 127)}));
  }
  Value* x = parts.size() == 1 ? scattered(n, shape) : n.add("Concat", parts, {{"axis", 1}});
  const Shape terms{x->shape()[1], 1, 1};
  n.end_with(n.add("Sub", {n.random(terms), n.add("Mul", {x, n.random(terms)})}), 3);
}

void add_product(SweepNet& n) {
  const int64_t depth = n.channels();
  Value* a = scattered(n, {n.between(1, 2), 2, n.one_in(8) ? 110 : n.between(1, 14), depth});
  Value* b = scattered(
      n, n.one_in(3) ? Shape{depth, n.channels()} : Shape{n.between(1, 2), depth, n.channels()},
      true);
  n.end_with(n.add("Mul", {n.add("MatMul", {a, b}), n.scalar(0.3F)}), static_cast<float>(depth));
}

void add_attention(SweepNet& n) {
  const int64_t tokens = n.one_in(4) ? 101 : n.between(1, 14);
  const int64_t keys = n.channels();
  const int64_t depth = n.channels();
  const int64_t batch = n.between(1, 2);
  Value* scores = n.add("MatMul", {scattered(n, {batch, 3, tokens, depth}),
                                   scattered(n, {batch, 3, depth, keys}, true)});
  if (n.one_in(3)) {
    scores = n.rounded(scores, n.qparams(0.2F));
  } else if (!n.one_in(3)) {
    const std::array<Shape, 4> masks{
        {{keys}, {tokens, keys}, {batch, 1, 1, keys}, {1, 3, tokens, keys}}};
    scores = n.add("Add", {scores, n.input(masks.at(n.between(0, 3)))});
  }
  Value* shares = n.rounded(n.add("Softmax", {scores}),
                            n.has_16_bits ? qdq::Quantization{DType::kU16, 1.0F / 65535, 0}
                                          : qdq::Quantization{DType::kU8, 1.0F / 255, 0});
  const qdq::Quantization qparams = n.qparams(0.02F);
  Value* heads =
      n.rounded(n.add("MatMul", {shares, scattered(n, {batch, 3, keys, depth}, true)}), qparams);
  n.outputs.push_back(
      n.quantize(n.add("Transpose", {heads}, {{"perm", Ints{0, 2, 1, 3}}}), qparams));
}

/// A BatchNorm or a squeeze-excite's product, ahead of a 1x1 layer.
void add_prologue(SweepNet& n, const Shape& shape, int64_t filters, bool is_gated) {
  const Shape terms{shape[1], 1, 1};
  Value* x = scattered(n, shape);
  if (!is_gated) {
    x = n.relu(n.add("Add", {n.add("Mul", {x, n.random(terms)}), n.random(terms)}));
  } else {
    Value* gate = n.data({shape[0], shape[1], 1, 1}, n.qparams(0.004F));
    x = n.add("Mul", n.one_in(2) ? Values{x, gate} : Values{gate, x});
  }
  Value* weights = random_weights(n, {filters, shape[1], 1, 1});
  n.end_with(n.add("Conv", {n.rounded(x, n.qparams(0.02F)), weights}), 2);
}

/// A transformer's residual stream, which stays float.
void add_float_norm(SweepNet& n) {
  const Shape shape{n.between(1, 2), n.between(1, 60), n.one_in(2) ? 200 : n.channels() + 1};
  Value* x = n.input(shape);
  if (!n.one_in(3)) x = n.add("Add", {x, n.one_in(2) ? n.input(shape) : n.random(shape)});
  Values inputs{x, n.random({shape[2]})};
  if (!n.one_in(3)) inputs.push_back(n.random({shape[2]}));
  n.outputs.push_back(n.add("Neg", {x}));
  Value* normalized = n.add("LayerNormalization", inputs);
  if (n.one_in(2)) n.outputs.push_back(n.add("Neg", {normalized}));
  n.outputs.push_back(n.quantize(normalized, n.qparams(0.02F)));
}

/// Three planes of floats into a first layer.
void add_image(SweepNet& n) {
  Value* x = n.input({n.between(1, 2), 3, n.between(3, 6), n.between(16, 35)});
  if (n.one_in(2)) {
    const Ints pads = n.pads(3);
    x = n.add("Pad", {x, n.ints({0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]})});
  }
  if (n.one_in(2)) x = n.add("Add", {n.add("Mul", {x, n.random({3, 1, 1})}), n.random({3, 1, 1})});
  n.end_with(
      n.add("Conv", {n.rounded(x, n.qparams(0.01F)), random_weights(n, {n.channels(), 3, 3, 3})}),
      1);
}

void add_normalization(SweepNet& n) {
  Shape shape = image_shape(n);
  shape.back() = n.channels() + 1;
  const Attributes along{{"axis", n.between(0, 3)}};
  n.end_with(n.add("Softmax", {scattered(n, shape)}, along), 1);
  n.outputs.push_back(
      n.quantize(n.add("Softmax", {n.input(shape)}, along), {DType::kU8, 1.0F / 255, 0}));
  n.end_with(n.add("LayerNormalization",
                   {scattered(n, shape), n.random({shape.back()}), n.random({shape.back()})}),
             3);
}

void add_resize(SweepNet& n) {
  Shape shape = image_shape(n);
  if (n.one_in(5)) shape.erase(shape.begin() + 2);
  Shape sizes = shape;
  for (size_t axis = 2; axis < shape.size(); ++axis) sizes[axis] = n.between(2, 11);
  const std::string mode = std::array{"nearest", "linear", "cubic"}.at(n.between(0, 2));
  n.end_with(
      n.add("Resize", {scattered(n, shape), nullptr, nullptr, n.ints(sizes)}, {{"mode", mode}}), 3);
}

/// With one scale, so that it only moves quantized values.
void add_nearest_resize(SweepNet& n) {
  const qdq::Quantization qparams = n.qparams(0.01F);
  Value* x = n.quantized_input({2, n.channels(), 3, 4}, qparams);
  Value* sizes = n.ints({2, x->shape()[1], 7, 8});
  n.outputs.push_back(n.quantize(n.add("Resize", {x, nullptr, nullptr, sizes}), qparams));
}

void add_transposed_conv(SweepNet& n) {
  const int64_t groups = n.between(1, 3);
  const bool depthwise = n.one_in(4);
  const int64_t depth = depthwise ? 1 : n.channels();
  const int64_t filters = depthwise ? 1 : n.channels();
  Value* x = scattered(n, {n.between(1, 2), groups * depth, n.between(5, 7), n.between(5, 7)});
  const Ints strides{n.between(1, 3), n.between(1, 3)};
  const Attributes window{{"group", groups},
                          {"strides", strides},
                          {"dilations", Ints{n.between(1, 2), n.between(1, 3)}},
                          {"pads", n.pads(2)},
                          {"output_padding", Ints{n.between(0, 2) % strides[0], 0}}};
  Value* weights = random_weights(n, {groups * depth, filters, n.between(1, 4), n.between(1, 4)});
  n.end_with(n.add("ConvTranspose", {x, weights, n.random({groups * filters})}, window), 4);
}

/// Every kind of kernel writes its own part of a Concat, and reads one from there. Weights and
/// scales are powers of two, so that no rounding on the way is a close call.
void add_join(SweepNet& n) {
  const qdq::Quantization qparams = n.qparams(0x1p-5F);
  const Shape shape{n.between(1, 2), n.one_in(3) ? 48 : n.channels(), 8, 8};
  const int64_t depth = shape[1];
  const Attributes padded{{"pads", Ints(4, 1)}};
  Values parts{n.data(shape, qparams)};
  for (int count = 0; count < 4; ++count) {
    Value* x = parts.at(n.between(0, count));
    const int kind = n.between(0, 4);
    if (kind == 0) x = n.add("MaxPool", {x}, {{"kernel_shape", Ints{3, 3}}, {"pads", Ints(4, 1)}});
    if (kind == 1) x = n.add("Conv", {x, random_weights(n, {depth, depth, 3, 3})}, padded);
    if (kind == 2)
      x = n.add("Add", {n.add("Conv", {x, random_weights(n, {depth, depth, 1, 1})}), x});
    if (kind == 3)
      x = n.add("Conv", {x, random_weights(n, {depth, 1, 3, 3})},
                {{"pads", Ints(4, 1)}, {"group", depth}});
    parts.push_back(n.rounded(x, qparams));
    if (n.one_in(2)) continue;
    Value* joined = n.add("Concat", parts, {{"axis", n.one_in(5) ? n.between(0, 3) : 1}});
    n.outputs.push_back(n.add("GlobalAveragePool", {joined}));
    n.outputs.push_back(n.quantize(joined, qparams));
  }
}

void add_dynamic_layer(SweepNet& n) {
  const bool is_conv = n.one_in(3);
  const Shape shape = image_shape(n);
  const int64_t filters = n.channels();
  const Values qparams =
      Builder(n.graph).add_with_results(3, "DynamicQuantizeLinear", {n.input(shape)});
  const DType dtype = n.one_in(3) ? DType::kU8 : DType::kS8;
  const Values inputs{
      qparams[0],
      n.constant(n.random_quantized(
          is_conv ? Shape{filters, shape[1], 3, 3} : Shape{shape[3], filters}, dtype)),
      qparams[2], n.constant(n.random_quantized({}, dtype))};
  Value* sums = is_conv ? n.add("ConvInteger", inputs, {{"pads", Ints(4, 1)}})
                        : n.add("MatMulInteger", inputs);
  const Shape terms = is_conv ? Shape{filters, 1, 1} : Shape{filters};
  Value* scaled = n.add("Mul", {n.add("Cast", {sums}, {{"to", 1}}),
                                n.add("Mul", {qparams[1], n.random(terms, 0.001F, 0.01F)})});
  n.end_with(n.add("Add", {scaled, n.random(terms)}), 4);
}

/// Activations with a scale for each channel, as NNCF puts ahead of a depthwise layer.
void add_per_channel_activations(SweepNet& n) {
  const Shape shape = image_shape(n);
  Values inputs{n.input(shape), n.random({shape[1]}, 0.004F, 0.02F),
                n.constant(Tensor({DType::kS8, {shape[1]}}))};
  inputs[0] = n.add("QuantizeLinear", inputs);
  n.end_with(
      n.add("Conv", {n.add("DequantizeLinear", inputs), random_weights(n, {shape[1], 1, 1, 2})},
            {{"group", shape[1]}}),
      1);
}

void add_activations(SweepNet& n) {
  const auto sum = [&] {
    return n.add("Add", {n.data({300}, n.qparams(0.05F)), n.data({300}, n.qparams(0.002F))});
  };
  for (const char* op : {"LeakyRelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish", "Gelu"})
    n.outputs.push_back(n.add(op, {sum()}));
  n.end_with(n.add("Gelu", {sum()}, {{"approximate", std::string("tanh")}}), 4);
  n.outputs.push_back(n.add("Sigmoid", {scattered(n, {2, 9, 5})}));
  Value* x = n.data({1, 20, 6, 5}, n.qparams(0.03F));
  Value* depthwise = n.add("Conv", {x, random_weights(n, {20, 1, 3, 3})}, {{"group", 20}});
  Value* residual = n.add("Add", {n.add("Conv", {x, random_weights(n, {20, 20, 1, 1})}), x});
  for (Value* y : {depthwise, residual})
    n.outputs.push_back(n.quantize(n.add("Swish", {y}), n.qparams(0.03F)));
}

}  // namespace

void add_operator_cases(SweepNet& net, int random_cases) {
  constexpr std::array kKinds{add_binary,
                              add_binary,
                              add_table,
                              add_affine,
                              add_product,
                              add_normalization,
                              add_resize,
                              add_transposed_conv,
                              add_join,
                              add_dynamic_layer,
                              add_per_channel_activations};
  add_activations(net);
  for (int i = 0; i < random_cases; ++i) kKinds.at(i % kKinds.size())(net);
  for (int i = 0; i < 3; ++i) add_nearest_resize(net);
}

void add_fused_cases(SweepNet& net, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    add_attention(net);
    for (const bool is_gated : {false, true}) {
      Shape shape = image_shape(net);
      shape[1] = net.one_in(4) ? 150 : shape[1] + 1;
      add_prologue(net, shape, net.channels(), is_gated);
      if (i == 0) add_prologue(net, {2, 120, 7, 9}, 62, is_gated);  // worth a matrix unit
    }
    add_image(net);
    add_float_norm(net);
  }
}

}  // namespace quantc::testing
