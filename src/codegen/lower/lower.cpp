#include "codegen/lower/lower.h"

#include <map>

namespace quantc::codegen {
namespace {

/// A stored tensor may be a table, of which a run reads little.
Dim bytes_in(const std::vector<Operand>& operands) {
  Dim sum = 0;
  for (const auto& [value, shape, view] : operands) {
    if (value == nullptr || value->constant() != nullptr) continue;
    Dim bytes = static_cast<int64_t>(info(value->dtype()).size);
    for (size_t i = 0; i < shape.size(); ++i)
      bytes = bytes * (view.strides[i].is(0) ? 1 : shape[i]);
    sum = sum + bytes;
  }
  return sum;
}

}  // namespace

Program lower(const Schedule& schedule, const Backend& backend, std::shared_ptr<Blob> blob) {
  using enum StepKind;
  static const std::map<StepKind, void (*)(Lowering&, const Step&)> common{
      {kCopy, lower_copy},
      {kLayer, lower_layer},
      {kImage, lower_image},
      {kPixels, lower_pixel_table},
      {kFloatNorm, lower_float_norm},
      {kCombine, lower_combine},
      {kAffine, lower_affine},
      {kTable, lower_table},
      {kRounding, lower_quantize},
      {kMaxPool, lower_max_pool},
      {kAveragePool, lower_average_pool},
      {kNearest, lower_nearest},
      {kInterpolation, lower_interpolation},
      {kSoftmax, lower_softmax},
      {kSoftmaxAcross, lower_softmax_across},
      {kPointwise, lower_pointwise},
      {kLayerNorm, lower_layer_norm}};
  Program program(schedule.open, std::move(blob));
  Lowering to(schedule, backend, program);
  const auto lower_steps = [&](std::span<const Step> steps) {
    for (const Step& step : steps) {
      const size_t before = program.calls().size();
      common.contains(step.kind) ? common.at(step.kind)(to, step) : backend.lower_step(to, step);
      if (program.calls().size() == before) continue;
      program.count_traffic(bytes_in(step.inputs) + bytes_in(step.outputs),
                            step.choice ? IntLayer::of(step.node()).weights->type.count() : 0);
    }
  };
  const auto shape_steps = std::span(schedule.steps).first(schedule.shape_steps);
  lower_steps(shape_steps.first(schedule.batch_steps));
  program.end_batch_calls();
  lower_steps(shape_steps.subspan(schedule.batch_steps));
  program.end_shape_calls();
  for (const Operand& input : schedule.inputs) program.add_input({to.address(input), input.value});
  lower_steps(std::span(schedule.steps).subspan(schedule.shape_steps));
  std::vector<Program::Transfer> outputs;
  for (const Operand& output : schedule.outputs)
    outputs.push_back({to.address(output), output.value});
  const size_t own = outputs.size() - schedule.bounded.size();
  for (size_t i = 0; i < schedule.bounded.size(); ++i)
    outputs[schedule.bounded[i].output].found_shape = outputs[own + i].address;
  for (const Program::Transfer& output : std::span(outputs).first(own)) program.add_output(output);
  return program;
}

}  // namespace quantc::codegen
