#include "ops/window.h"

#include "ops/builder.h"
#include "ops/resize.h"
#include "realize/rules.h"

namespace quantc::realize {

Refusal realize_average_pool(Graph& graph, Node& node) {
  const auto input = qdq::quantized_behind(node.input(0));
  if (!input) return kFloatInput;
  if (has_3d_window(node) && node.op == "AveragePool") return "its window has three axes";
  if (pool_window(node).taps().extent() > kMostPooled) return kSumsOverflow;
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
  if (!resizes_an_image(node)) return "it resizes the batch or the channels";
  const Ending ending = follow_to_end(node);
  const auto multiplier = ending.in_steps({input->qparams.scale});
  if (!multiplier) return kFarScales;
  Values inputs = node.inputs();
  inputs[0] = input->value;
  Attributes attributes = node.attributes;
  attributes.set("input_zero_point", input->qparams.zero_point);
  attributes.set("multiplier", multiplier->at(0));
  replace_with_integer(graph, node, ending, kIntResize, inputs, std::move(attributes));
  return std::nullopt;
}

}  // namespace quantc::realize
