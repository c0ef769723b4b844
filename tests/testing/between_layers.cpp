#include "testing/between_layers.h"

#include <cmath>

namespace quantc::testing {
namespace {

constexpr qdq::Quantization kBytes{DType::kU8, 0.02F, 120};
constexpr qdq::Quantization kShares{DType::kU8, 1.0F / 255, 0};

/// With a float result, which a library holds channels-last.
Value* layer_on(SweepNet& n, Value* x, int64_t filters) {
  Shape shape(x->rank(), 1);
  shape[0] = filters;
  shape[1] = x->shape()[1];
  const float scale = 0.01F / std::sqrt(static_cast<float>(shape[1]));
  return n.add("Conv", {x, n.dequantize(n.constant(n.random_quantized(shape, DType::kS8)),
                                        {DType::kS8, scale, 0})});
}

Value* layer(SweepNet& n, Shape shape) {
  const int64_t filters = std::exchange(shape[1], 6);
  return layer_on(n, n.quantized_input(shape, kBytes), filters);
}

Value* reshaped(SweepNet& n, Value* x, const Ints& shape) {
  return n.add("Reshape", {x, n.ints(shape)});
}

Value* transposed(SweepNet& n, Value* x, const Ints& order) {
  return n.add("Transpose", {x}, {{"perm", order}});
}

Value* sliced(SweepNet& n, Value* x, int64_t axis, int64_t begin, int64_t end) {
  return n.add("Slice", {x, n.ints({begin}), n.ints({end}), n.ints({axis})});
}

/// As the float passes leave it.
Value* standardized(SweepNet& n, Value* x) {
  const Attributes over{{"axes", x->rank() == 3 ? Ints{2} : Ints{2, 3}}};
  Value* centred = n.add("Sub", {x, n.add("ReduceMean", {x}, over)});
  Value* variance = n.add("ReduceMean", {n.add("Mul", {centred, centred})}, over);
  return n.add("Div", {centred, n.add("Sqrt", {n.add("Add", {variance, n.scalar(1e-5F)})})});
}

void add_instance_norm(SweepNet& n) {
  for (const Shape& shape : {Shape{2, 16, 19, 15}, Shape{1, 261, 9}}) {
    Value* x = standardized(n, n.add("Add", {layer(n, shape), n.scalar(300)}));
    Shape terms(shape.size() - 1, 1);
    terms[0] = shape[1];
    x = n.add("LeakyRelu", {n.add("Add", {n.add("Mul", {x, n.random(terms)}), n.random(terms)})});
    n.outputs.push_back(n.rounded(x, kBytes));
    n.outputs.push_back(n.rounded(x, {DType::kS8, 0.03F, -9}));
  }
}

void add_group_norm(SweepNet& n) {
  const Shape shape{2, 12, 10, 13};
  Value* open = standardized(n, reshaped(n, layer(n, shape), {2, 3, -1}));
  Value* fixed = n.add("LayerNormalization", {reshaped(n, layer(n, shape), {2, 4, -1}),
                                              n.floats({390}, std::vector(390, 1.0F))});
  for (Value* x : {open, fixed}) n.outputs.push_back(n.add("Swish", {reshaped(n, x, shape)}));
}

void add_pointwise_chain(SweepNet& n) {
  Value* x = layer(n, {2, 21, 5, 29});
  Value* bytes = n.quantized_input({2, 21, 5, 29}, {DType::kS8, 0.01F, 3});
  Value* y = n.add("Mul", {n.add("Tanh", {x}), n.add("Sub", {n.input({5, 1}), bytes})});
  y = n.add("Div", {n.add("Max", {y, n.add("Erf", {x})}), n.add("Exp", {n.input({2, 1, 1, 29})})});
  n.outputs.push_back(n.add("Gelu", {y}));
  // More operands and operations than one kernel takes, in rows longer than a chunk.
  Value* sum = n.input({3, 700});
  for (int i = 0; i < 11; ++i)
    sum = n.add("Mish", {n.add("Add", {sum, n.input(i % 2 == 0 ? Shape{3, 1} : Shape{700})})});
  n.outputs.push_back(n.rounded(sum, kBytes));
}

void add_prelu(SweepNet& n) {
  for (const bool rounds : {true, false}) {
    Value* y = n.add("PRelu", {layer(n, {1, 37, 5, 5}), n.random({37, 1, 1}, -1, 2)});
    n.outputs.push_back(rounds ? n.rounded(y, kBytes) : y);
  }
}

void add_channel_shuffle(SweepNet& n) {
  for (const int64_t groups : {2, 3, 4}) {
    const int64_t channels = 29 * groups;
    Values parts;
    for (int i = 0; i < groups; ++i) parts.push_back(n.rounded(layer(n, {2, 29, 3, 4}), kBytes));
    Value* x = reshaped(n, n.add("Concat", parts, {{"axis", 1}}), {2, groups, 29, 3, 4});
    x = reshaped(n, transposed(n, x, {0, 2, 1, 3, 4}), {2, channels, 3, 4});
    n.outputs.push_back(layer_on(n, sliced(n, x, 1, 29, channels), 5));
  }
}

/// As MobileViT cuts an image into patches.
void add_unfolding(SweepNet& n) {
  Value* x = reshaped(n, n.rounded(layer(n, {1, 20, 6, 8}), kBytes), {60, 2, 4, 2});
  x = reshaped(n, transposed(n, x, {0, 2, 1, 3}), {1, 20, 12, 4});
  n.outputs.push_back(reshaped(n, transposed(n, x, {0, 3, 2, 1}), {4, 12, 20}));
  n.outputs.push_back(reshaped(n, layer(n, {1, 6, 5, 7}), {10, 21}));  // no axes divide these
}

/// As a YOLO block joins both halves of a layer again.
void add_split_and_join(SweepNet& n) {
  Value* whole = n.rounded(layer(n, {2, 32, 4, 5}), kBytes);
  Value* first = sliced(n, whole, 1, 0, 16);
  Value* second = sliced(n, whole, 1, 16, 32);
  Value* more =
      n.add("Add", {n.rounded(n.add("Swish", {layer_on(n, second, 16)}), kBytes), second});
  n.outputs.push_back(
      layer_on(n, n.add("Concat", {first, second, n.rounded(more, kBytes)}, {{"axis", 1}}), 3));
}

void add_roll(SweepNet& n) {
  Value* x = n.add("LayerNormalization", {n.input({1, 7, 7, 24}), n.random({24})});
  for (const int64_t axis : {1, 2})
    x = n.add("Concat", {sliced(n, x, axis, 3, 7), sliced(n, x, axis, 0, 3)}, {{"axis", axis}});
  n.outputs.push_back(n.rounded(x, kBytes));
}

/// The residual reads the float result, and the layers read it times channel scales.
void add_post_norm(SweepNet& n) {
  const Shape shape{2, 5, 37};
  Value* x = n.add("LayerNormalization", {n.add("Add", {n.input(shape), n.input(shape)}),
                                          n.random({37}), n.random({37})});
  Value* shifted = n.add("LayerNormalization", {n.input(shape), n.random({37})});
  n.outputs.push_back(x);
  n.outputs.push_back(n.rounded(n.add("Mul", {x, n.random({37})}), kBytes));
  n.outputs.push_back(
      n.rounded(n.add("Add", {n.add("Mul", {shifted, n.random({37})}), n.random({37})}), kBytes));
}

void add_softmax_across(SweepNet& n) {
  Value* cells = transposed(n, reshaped(n, n.input({1, 64, 75}), {1, 4, 16, 75}), {0, 2, 1, 3});
  n.outputs.push_back(n.rounded(n.add("Softmax", {cells}, {{"axis", 1}}), kShares));
  n.outputs.push_back(n.add("Softmax", {n.quantized_input({70, 5}, kBytes)}));
}

Value* scores_of(SweepNet& n, int64_t matrices, int64_t queries, int64_t keys, int64_t depth = 18) {
  Value* product =
      n.add("MatMul",
            {n.quantized_input({matrices, 3, queries, depth}, n.qparams(0.02F)),
             transposed(n, n.quantized_input({matrices, 3, keys, depth}, kBytes), {0, 1, 3, 2})});
  return n.add("Mul", {product, n.scalar(0.1F)});
}

void mix(SweepNet& n, Value* scores, int64_t width) {
  Shape values = scores->shape();
  values.rbegin()[1] = std::exchange(values.back(), width);
  n.outputs.push_back(n.add("MatMul", {n.rounded(n.add("Softmax", {scores}), kShares),
                                       n.quantized_input(values, kBytes)}));
}

/// As Swin's shifted windows have it: a bias for each head, and a mask for each window.
void add_window_attention(SweepNet& n) {
  Value* scores = n.add("Add", {scores_of(n, 4, 49, 49), n.random({1, 3, 49, 49})});
  scores = n.add("Add", {reshaped(n, scores, {2, 2, 3, 49, 49}), n.random({2, 1, 49, 49}, -9, 0)});
  mix(n, reshaped(n, scores, {4, 3, 49, 49}), 32);
}

void add_filled_attention(SweepNet& n) {
  Value* hidden = n.input({2, 1, 1, 131}, DType::kBool);
  mix(n, n.add("Where", {hidden, n.scalar(-1e9F), scores_of(n, 2, 90, 131)}), 70);
  Value* seen = n.input({21, 10}, DType::kBool);
  mix(n, n.add("Where", {seen, scores_of(n, 1, 21, 10), n.scalar(-1e4F)}), 7);
}

/// More keys than a GPU's block keeps the scores of, and more than one step along the depth.
void add_long_attention(SweepNet& n) { mix(n, scores_of(n, 1, 9, 330, 70), 16); }

/// As other tools' files have it.
void add_rounded_attention(SweepNet& n) { mix(n, n.rounded(scores_of(n, 2, 37, 45), kBytes), 24); }

/// As YOLO11 has it.
void add_transposed_attention(SweepNet& n) {
  Value* shares = n.rounded(n.add("Softmax", {scores_of(n, 1, 40, 40)}), kShares);
  n.outputs.push_back(n.add(
      "MatMul", {n.quantized_input({1, 3, 20, 40}, kBytes), transposed(n, shares, {0, 1, 3, 2})}));
}

void add_normalized_bytes(SweepNet& n) {
  const auto planes = [&] {
    return transposed(n, n.add("Cast", {n.input({2, 5, 6, 3}, DType::kU8)}, {{"to", 1}}),
                      {0, 3, 1, 2});
  };
  Value* centred = n.add("Sub", {planes(), n.random({3, 1, 1}, 100, 130)});
  Value* scaled = n.add("Mul", {centred, n.random({3, 1, 1}, 0.01F, 0.02F)});
  n.outputs.push_back(layer_on(n, n.rounded(scaled, kBytes), 4));
  n.outputs.push_back(layer_on(n, n.rounded(planes(), {DType::kU8, 1, 0}), 4));
}

}  // namespace

std::vector<BetweenLayers> cases_between_layers() {
  return {{"InstanceNorm", add_instance_norm},
          {"GroupNorm", add_group_norm},
          {"PointwiseChain", add_pointwise_chain},
          {"PRelu", add_prelu},
          {"ChannelShuffle", add_channel_shuffle},
          {"Unfolding", add_unfolding},
          {"SplitAndJoin", add_split_and_join},
          {"Roll", add_roll},
          {"PostNorm", add_post_norm},
          {"SoftmaxAcross", add_softmax_across},
          {"WindowAttention", add_window_attention},
          {"FilledAttention", add_filled_attention},
          {"TransposedAttention", add_transposed_attention},
          {"LongAttention", add_long_attention},
          {"RoundedAttention", add_rounded_attention},
          {"NormalizedBytes", add_normalized_bytes}};
}

}  // namespace quantc::testing
