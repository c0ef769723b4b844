#include "codegen/lower/lowering.h"
#include "kernels/integer/softmax.h"

namespace quantc::codegen {
namespace {

Dim row_scratch(const Dim& length) { return sizeof(float) * length + kernels::kReadSlack; }

Dim softmax_scratch(const Node& node) {
  const Dim length = dims_of(node.output())[axis_of(node)];
  return row_scratch(ceil_div(length, kernels::kSoftmaxRun) * kernels::kSoftmaxRun *
                     kernels::kSoftmaxRows);
}

void add_row_call(Lowering& to, const Step& step, size_t axis, const std::string& file,
                  const CppName& name, const Dim& scratch = 0) {
  Sized<kernels::NormalizeParams> p = normalize_params(step.node(), axis);
  p.set(p->input_stride, step.inputs[0].row_stride(axis));
  p.set(p->output_stride, step.outputs[0].row_stride(axis));
  const Dims& shape = step.outputs[0].shape;
  const Dim count = product_of(shape);
  to.add(step, to.kernel(file, name, p, task_count(2 * count, count / shape[axis]), scratch));
}

}  // namespace

Sized<kernels::NormalizeParams> normalize_params(const Node& node, size_t axis) {
  const Dim length = dims_of(node.output())[axis];
  return Sized<kernels::NormalizeParams>::of(
      count_of(node.output()) / length, length, 0, 0, node.attributes.get<float>("input_scale"),
      node.attributes.get<float>(node.op == kIntSoftmax ? "output_scale" : "epsilon"),
      output_params(node));
}

void lower_softmax(Lowering& to, const Step& step) {
  const Node& node = step.node();
  add_row_call(to, step, axis_of(node), "softmax.h",
               {"int_softmax", to.output_type(node), stored_type(node.input(0))},
               softmax_scratch(node));
}

void lower_layer_norm(Lowering& to, const Step& step) {
  add_row_call(to, step, last_axis(step.node().output()), "normalize.h",
               {"int_layer_norm", to.output_type(step.node()), stored_type(step.node().input(0))});
}

void lower_float_norm(Lowering& to, const Step& step) {
  const Node& quantize = step.node();
  const Node& norm = *quantize.input(0)->producer();
  const Value* result = quantize.output();
  const auto length = static_cast<int>(result->shape().back());
  const Dim rows = count_of(result) / length;
  const auto p = Sized<kernels::FloatNormParams>::of(
      rows, length, norm.attributes.real("epsilon", 1e-5F),
      step.outputs[0].row_stride(last_axis(result)), norm.output()->only_user() == nullptr ? 1 : 0,
      output_params(quantize));
  KernelCall call = to.kernel("normalize.h", {"quantize_normalized", to.isa, stored_type(result)},
                              p, task_count(8 * count_of(result), rows),
                              row_scratch(Dim(length) * kernels::Standardizer::kRowsAtOnce));
  call.tables = {Tensor::list(padded_terms(norm.input(1), length)),
                 Tensor::list(padded_terms(norm.input(2), length)),
                 Tensor::list(padded_terms(quantize.input(1), length, 1)),
                 Tensor::list(padded_terms(quantize.input(2), length, 1)),
                 Tensor::list(padded_terms(quantize.input(3), length))};
  to.add(step, std::move(call));
}

}  // namespace quantc::codegen
