#include "ops/window.h"

#include "ops/builder.h"
#include "ops/resize.h"
#include "realize/rules.h"

namespace quantc::realize {

Refusal realize_average_pool(Graph& graph, Node& node) {
  const auto input = qdq::quantized_behind(node.input(0));
  if (!input) return kFloatInput;
  if (input->value->rank() > 4) return "its input has more than two spatial axes";
  const kernels::Window window = pool_window(node);
  if (int64_t{window.y.kernel} * window.x.kernel > INT32_MAX / 255) return kSumsOverflow;
  const Ending ending = follow_to_end(node);
  if (!ending.in_steps({input->qparams.scale})) return kFarScales;
  Attributes attributes = node.attributes;
  attributes.set("input_scale", input->qparams.scale);
  attributes.set("input_zero_point", input->qparams.zero_point);
  attributes.set("output_scale", ending.scale);
  replace_with_integer(graph, node, ending, kIntAveragePool, {input->value}, std::move(attributes));
  return std::nullopt;
}

Refusal realize_interpolation(Graph& graph, Node& node) {
  const auto input = qdq::quantized_behind(node.input(0));
  if (!input) return kFloatInput;
  const auto image = resized_image_axes(node);
  if (!image) return "it resizes the batch or the channels";
  const Ending ending = follow_to_end(node);
  const auto multiplier = ending.in_steps({input->qparams.scale});
  if (!multiplier) return kFarScales;
  Builder build(graph, node);
  const auto table = [&](const ResizeAxis& axis, const auto& entries) {
    return build.constant(Tensor::of({std::ssize(entries) / axis.taps, axis.taps}, entries),
                          "taps");
  };
  const auto& [y, x] = *image;
  replace_with_integer(
      graph, node, ending, kIntResize,
      {input->value, table(y, y.sources), table(x, x.sources), table(y, y.weights),
       table(x, x.weights)},
      {{"input_zero_point", input->qparams.zero_point}, {"multiplier", multiplier->at(0)}});
  return std::nullopt;
}

}  // namespace quantc::realize
