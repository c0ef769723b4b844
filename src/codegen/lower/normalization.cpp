#include "codegen/lower/lowering.h"

namespace quantc::codegen {
namespace {

void add_row_call(Lowering& to, const Step& step, size_t axis, const CppName& name) {
  kernels::NormalizeParams params = normalize_params(step.node(), axis);
  params.input_stride = step.inputs[0].row_stride(axis);
  params.output_stride = step.outputs[0].row_stride(axis);
  const int tasks = task_count(2 * step.node().output()->type.count(), params.rows);
  to.add(step, to.kernel("normalize.h", name, params, tasks,
                         sizeof(float) * params.length + kernels::kReadSlack));
}

}  // namespace

kernels::NormalizeParams normalize_params(const Node& node, size_t axis) {
  kernels::NormalizeParams p{};
  p.length = static_cast<int>(node.output()->shape()[axis]);
  p.rows = static_cast<int>(node.output()->type.count() / p.length);
  p.input_scale = node.attributes.get<float>("input_scale");
  p.constant = node.attributes.get<float>(node.op == kIntSoftmax ? "output_scale" : "epsilon");
  p.output = output_params(node);
  return p;
}

void lower_softmax(Lowering& to, const Step& step) {
  const Node& node = step.node();
  add_row_call(
      to, step, axis_of(node),
      {"int_softmax", to.output_type(node), is_8bit(node.input(0)->dtype()) ? "uint8_t" : "float"});
}

void lower_layer_norm(Lowering& to, const Step& step) {
  add_row_call(to, step, last_axis(step.node().output()),
               {"int_layer_norm", to.output_type(step.node())});
}

void lower_float_norm(Lowering& to, const Step& step) {
  const Node& quantize = step.node();
  const Node& norm = *quantize.input(0)->producer();
  const Value* result = quantize.output();
  const auto length = static_cast<int>(result->shape().back());
  const kernels::FloatNormParams p{static_cast<int>(result->type.count() / length),
                                   length,
                                   norm.attributes.real("epsilon", 1e-5F),
                                   quantize.input(1)->constant()->as_vector<float>()[0],
                                   step.outputs[0].row_stride(last_axis(result)),
                                   output_params(quantize)};
  KernelCall call = to.kernel("normalize.h", {"quantize_normalized", to.isa}, p,
                              task_count(8 * result->type.count(), p.rows),
                              sizeof(float) * length + kernels::kReadSlack);
  call.tables = {Tensor::list(padded_terms(norm.input(1), length)),
                 Tensor::list(padded_terms(norm.input(2), length))};
  to.add(step, std::move(call));
}

}  // namespace quantc::codegen
