#include "codegen/lower/lower.h"

#include <map>

namespace quantc::codegen {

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
      {kLayerNorm, lower_layer_norm}};
  Program program(std::move(blob));
  Lowering to(schedule, backend, program);
  for (const Operand& input : schedule.inputs)
    program.add_input({to.address(input), input.value->type.bytes()});
  for (const Step& step : schedule.steps)
    common.contains(step.kind) ? common.at(step.kind)(to, step) : backend.lower_step(to, step);
  for (const Operand& output : schedule.outputs)
    program.add_output({to.address(output), output.value->type.bytes()});
  program.plan_memory();
  return program;
}

}  // namespace quantc::codegen
