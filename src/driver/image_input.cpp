#include "driver/image_input.h"

#include "execute/reference/operators.h"
#include "ops/integer.h"
#include "ops/operator.h"

namespace quantc::driver {
namespace {

constexpr int kLevels = 256;

/// What each level of each of the model's channels becomes, as [channel][level].
Tensor normalized_levels(data::Preprocess steps, DType dtype) {
  steps.crop.reset();
  steps.layout = "nchw";
  data::Image ramp(1, kLevels, 1);
  for (int level = 0; level < kLevels; ++level) ramp.pixels[level] = static_cast<uint8_t>(level);
  return steps.apply(ramp, dtype).reshaped({std::ssize(steps.mean), kLevels});
}

/// The input's one reader, if it quantizes, and treats all pixels alike.
Node* quantizer_of(const Value* input, int64_t axis) {
  Node* reader = input->only_user();
  const bool suits = reader != nullptr && reader->op == kQuantize && reader->input(0) == input &&
                     reader->attributes.integer("axis", axis) == axis;
  return suits ? reader : nullptr;
}

Tensor quantized_levels(const Node& quantizer, const Tensor& levels) {
  Graph scratch;
  Values inputs{scratch.add_constant("levels", levels)};
  for (const Value* terms : std::span(quantizer.inputs()).subspan(1))
    inputs.push_back(scratch.add_constant("terms", *terms->constant()));
  Node& node = scratch.add_node(quantizer.op, "", inputs, {"codes"}, quantizer.attributes);
  if (node.attributes.has("axis")) node.attributes.set("axis", int64_t{0});
  assign_types(node);
  reference::Operands operands;
  for (const Value* input : inputs) operands.push_back(input->constant());
  return reference::evaluate_integer(node, operands);
}

}  // namespace

data::Preprocess take_pixels(Graph& graph, const data::Preprocess& steps,
                             const std::string& order) {
  Value* input = graph.inputs().at(0).value;
  const int64_t axis = steps.layout == "nhwc" ? 3 : 1;
  Dims pixels = dims_of(input);
  if (pixels.size() != 4 || !pixels[axis].is(std::ssize(steps.mean)))
    fail_usage("--image-input needs a model that takes images, but its input is {}",
               to_string(input->type));
  if (pixels[axis].is(4))
    fail_usage("--image-input takes one or three channels, but the model has four");
  if (axis == 1) std::rotate(pixels.begin() + 1, pixels.begin() + 2, pixels.end());

  Tensor table = normalized_levels(steps, input->dtype());
  Node* quantizer = quantizer_of(input, axis);
  if (quantizer != nullptr) table = quantized_levels(*quantizer, table);
  const std::vector<Node*> nodes = graph.node_list();
  Node& node = graph.add_node(std::string(kPixelTable), "pixels",
                              {input, graph.add_constant("pixel_table", table)}, {"normalized"},
                              {{"axis", axis}, {"reversed", order != steps.channel_order ? 1 : 0}},
                              nodes.empty() ? nullptr : nodes.front());
  graph.replace_uses(quantizer != nullptr ? quantizer->output() : input, node.output());
  Graph::set_input(node, 0, input);
  input->type = {DType::kU8, shape_of(pixels)};
  input->trace.dims = pixels;
  assign_types(node);
  graph.remove_unused();

  data::Preprocess left = steps;
  left.channel_order = order;
  left.scale = 1;
  left.mean.assign(steps.mean.size(), 0);
  left.std.assign(steps.std.size(), 1);
  left.layout = "nhwc";
  left.depth.clear();
  return left;
}

}  // namespace quantc::driver
