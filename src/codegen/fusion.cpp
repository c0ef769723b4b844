#include "codegen/fusion.h"

#include <algorithm>

#include "ops/integer.h"
#include "passes/simplify_rules.h"

namespace quantc {
namespace {

/// The `op` that computes `value` for one reader alone.
const Node* sole_source(const Value* value, std::string_view op) {
  return value->only_user() != nullptr ? produced_by(value, op) : nullptr;
}

bool has_activation(const Node& node) { return !OutputFormat::of(node).activation.is_none(); }

bool takes_a_prologue(const Node& layer) {
  if (layer.op != kIntConv || layer.attributes.integer("group", 1) != 1) return false;
  const auto is_plain = [](const kernels::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
  };
  const kernels::Window w = layer_window(layer);
  return is_plain(w.y) && is_plain(w.x);
}

bool is_layer_norm(const Node* node) { return node != nullptr && node->op == "LayerNormalization"; }

std::optional<FloatNorm> float_norm_of(const Node& norm) {
  const Node* quantize = norm.outputs().size() == 1 ? norm.output()->only_user() : nullptr;
  const Value* data = norm.input(0);
  const auto is_row = [&](const Value* terms) {
    return terms != nullptr && terms->constant() != nullptr &&
           terms->shape() == Shape{data->shape().back()};
  };
  const int64_t axis = norm.attributes.integer("axis", -1);
  const bool suits = quantize != nullptr && quantize->op == kQuantize &&
                     quantize->inputs().size() == 2 && quantize->input(1)->constant() != nullptr &&
                     !quantize->attributes.has("axis") && data->type.count() > 0 &&
                     (axis == -1 || axis == data->rank() - 1) && is_row(norm.input(1)) &&
                     (norm.input(2) == nullptr || is_row(norm.input(2)));
  if (!suits) return std::nullopt;
  const Node* sum = produced_by(data, "Add");
  const bool takes_sum = sum != nullptr && sum->input(0)->shape() == sum->input(1)->shape() &&
                         std::ranges::count_if(data->users(), is_layer_norm) == 1;
  return FloatNorm{takes_sum ? sum : nullptr, &norm, quantize};
}

}  // namespace

std::optional<FloatNorm> float_norm_around(const Node& node) {
  const Node* norm = node.op == kQuantize ? node.input(0)->producer() : &node;
  if (node.op == "Add") {
    const auto& users = node.output()->users();
    const auto reader = std::ranges::find_if(users, is_layer_norm);
    if (reader != users.end()) norm = *reader;
  }
  const auto chain = is_layer_norm(norm) ? float_norm_of(*norm) : std::nullopt;
  return chain && (node.op != "Add" || chain->sum == &node) ? chain : std::nullopt;
}

std::optional<Prologue> prologue_of(const Node& layer) {
  if (!takes_a_prologue(layer)) return std::nullopt;
  const Value* input = layer.input(0);
  if (const Node* affine = sole_source(input, kIntAffine)) {
    if (has_activation(*affine) || affine->attributes.get<int64_t>("axis") != 1)
      return std::nullopt;
    return Prologue{affine, affine->input(0), nullptr};
  }
  const Node* product = sole_source(input, kIntMul);
  if (product == nullptr || has_activation(*product)) return std::nullopt;
  Shape per_channel = input->shape();
  std::fill(per_channel.begin() + 2, per_channel.end(), 1);
  for (const size_t first : {0, 1}) {
    const Value* gate = product->input(1 - first);
    if (product->input(first)->shape() == input->shape() && gate->shape() == per_channel)
      return Prologue{product, product->input(first), gate};
  }
  return std::nullopt;
}

std::optional<ImageInput> image_input_of(const Node& quantize) {
  constexpr int64_t kWidestVector = 16;
  if (quantize.op != kQuantize || quantize.attributes.integer("axis", 1) != 1) return std::nullopt;
  ImageInput image{&quantize, quantize.input(0), Ints(4)};
  if (const Node* pad = sole_source(image.planes, "Pad")) {
    const auto border = zero_border(*pad);
    if (!border) return std::nullopt;
    image = {&quantize, pad->input(0), *border};
  }
  const Value* planes = image.planes;
  const auto is_constant = [](const Value* terms) {
    return terms == nullptr || terms->constant() != nullptr;
  };
  const bool suits = planes->producer() == nullptr && planes->constant() == nullptr &&
                     planes->only_user() != nullptr && planes->rank() == 4 &&
                     planes->shape()[1] == 3 && planes->shape()[3] >= kWidestVector &&
                     planes->type.count() > 0 &&
                     std::ranges::all_of(std::span(quantize.inputs()).subspan(1), is_constant) &&
                     std::ranges::any_of(quantize.output()->users(),
                                         [](const Node* reader) { return reader->op == kIntConv; });
  return suits ? std::optional(image) : std::nullopt;
}

bool is_image(const Value* input) {
  const Node* reader = input->only_user();
  if (reader != nullptr && reader->op == "Pad") reader = reader->output()->only_user();
  const auto image = reader != nullptr ? image_input_of(*reader) : std::nullopt;
  return image && image->planes == input;
}

std::optional<Attention> attention_ending_in(const Node& matmul) {
  const Node* softmax =
      matmul.op == kIntMatMul ? sole_source(matmul.input(0), kIntSoftmax) : nullptr;
  const Node* scores = softmax != nullptr ? sole_source(softmax->input(0), kIntMatMul) : nullptr;
  if (scores == nullptr) return std::nullopt;
  const Shape& shape = scores->output()->shape();
  const Shape& result = matmul.output()->shape();
  // Where the first product ends another attention, it has its step already.
  const bool suits = softmax->attributes.get<int64_t>("axis") == std::ssize(shape) - 1 &&
                     std::equal(shape.begin(), shape.end() - 1, result.begin(), result.end() - 1) &&
                     produced_by(scores->input(0), kIntSoftmax) == nullptr;
  return suits ? std::optional(Attention{scores, softmax, &matmul}) : std::nullopt;
}

bool is_fused_into_reader(const Node& node) {
  const Node* reader = &node;
  do {
    const Value* result = reader->outputs().size() == 1 ? reader->output() : nullptr;
    reader = result != nullptr ? result->only_user() : nullptr;
    if (reader == nullptr || reader->input(0) != result) return false;
  } while (reader->op == kIntSoftmax);
  return prologue_of(*reader) || image_input_of(*reader) || attention_ending_in(*reader);
}

}  // namespace quantc
