#include "codegen/lower.h"

#include <map>

#include "codegen/fusion.h"
#include "codegen/steps.h"
#include "ops/operator.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

void lower_portable(const Lowering& to, const Node& node) {
  if (to.target.gpu && lower_with_cudnn(to, node)) return;
  KernelCall call = operator_of(node).kernel(node);
  if (to.target.gpu) call = on_gpu(node, std::move(call));
  Plan::Buffers inputs;
  Plan::Buffers outputs;
  for (const Value* input : node.inputs()) inputs.push_back(to.layouts.plain(input));
  inputs.resize(kernel_input_count(node));
  for (const Value* output : node.outputs()) outputs.push_back(to.layouts.define_plain(output));
  to.plan.add_step(node.name, std::move(call), std::move(inputs), std::move(outputs));
}

void lower_node(const Lowering& to, const Node& node) {
  static const std::map<std::string_view, void (*)(const Lowering&, const Node&)> integer{
      {kIntConv, lower_layer},
      {kIntConvTranspose, lower_layer},
      {kIntDense, lower_layer},
      {kIntMatMul, lower_matmul},
      {kIntAdd, lower_combine},
      {kIntMul, lower_combine},
      {kIntAffine, lower_affine},
      {kIntTable, lower_table},
      {kIntAveragePool, lower_average_pool},
      {kIntResize, lower_interpolation},
      {kIntSoftmax, lower_softmax},
      {kIntLayerNorm, lower_layer_norm},
      {kQuantize, lower_quantize},
      {kPixelTable, lower_pixel_table}};
  if (const auto image = image_input_of(node)) {
    lower_image(to, *image);
  } else if (const auto attention = attention_ending_in(node)) {
    lower_attention(to, *attention);
  } else if (const auto norm = float_norm_around(node)) {
    if (norm->first() == &node) lower_float_norm(to, *norm);
  } else if (is_integer_operator(node.op)) {
    integer.at(node.op)(to, node);
  } else if (node.op == "Concat") {
    to.layouts.join(node);
  } else if (!lower_as_view(to, node) && !lower_on_pixels(to, node)) {
    lower_portable(to, node);
  }
}

}  // namespace

Plan lower(const Graph& graph, const Target& target, const Choices& choices,
           std::shared_ptr<Blob> blob) {
  Plan plan(std::move(blob));
  Layouts layouts(graph, plan);
  for (const Port& port : graph.inputs()) {
    const Plan::Buffer buffer = plan.add_input(port.value->type.bytes(), is_image(port.value));
    layouts.define_as(port.value, {buffer, dense_steps(port.value->shape())});
  }
  for (const Node& node : graph.nodes()) {
    if (!is_fused_into_reader(node)) lower_node({target, choices, plan, layouts}, node);
  }
  for (const Port& port : graph.outputs())
    plan.add_output(layouts.plain(port.value), port.value->type.bytes());
  plan.place_buffers();
  return plan;
}

}  // namespace quantc
