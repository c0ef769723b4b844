#include "codegen/lower/lowering.h"

#include "codegen/backend.h"
#include "ops/layer.h"

namespace quantc::codegen {

Lowering::Lowering(const Schedule& schedule, const Backend& backend, Program& program)
    : backend(backend),
      program(program),
      isa(backend.traits().isa),
      schedule_(schedule),
      buffers_(schedule.buffers.size()) {
  size_t port = 0;
  for (const auto* ports : {&schedule.inputs, &schedule.outputs}) {
    for (const Operand& operand : *ports) {
      const size_t buffer = operand.view.buffer;
      if (schedule.buffers[buffer].is_callers) buffers_[buffer] = {kernels::Space::kCaller, port};
      ++port;
    }
  }
}

Address Lowering::address(const Operand& operand) {
  if (operand.value == nullptr) return {};
  const Buffer& buffer = schedule_.buffers[operand.view.buffer];
  Address& start = buffers_[operand.view.buffer];
  if (start.space == kernels::Space::kAbsent)
    start = buffer.constant != nullptr ? program.add_constant(buffer.constant->bytes())
                                       : program.add_activation(buffer.bytes);
  return {start.space, start.index,
          operand.view.origin * static_cast<int64_t>(info(operand.value->dtype()).size)};
}

Addresses Lowering::addresses(const std::vector<Operand>& operands) {
  Addresses list(operands.size());
  for (size_t i = 0; i < list.size(); ++i) list[i] = address(operands[i]);
  return list;
}

void Lowering::add(const Step& step, KernelCall call, Dim macs) {
  program.add_call({step.name(), std::move(call), addresses(step.inputs), addresses(step.outputs),
                    std::move(macs)});
}

std::array<Address, 2> Lowering::byte_planes(const Operand& operand, size_t axis) {
  const auto [found, is_new] = byte_planes_.try_emplace({operand.value, axis});
  std::array<Address, 2>& planes = found->second;
  if (!is_new) return planes;
  const Dim count = product_of(operand.shape);
  const Address from = address(operand);
  planes = {program.add_activation(count), program.add_activation(count)};
  const WalkDims order =
      make_walk(operand.shape, {strides_along(operand.shape, axis), operand.view.strides}, 0);
  program.add_call(
      {operand.value->name(),
       kernel("convert.h", "split_bytes", order.walk, vector_tasks(count, order.blocks)),
       {from},
       {planes[0], planes[1]}});
  return planes;
}

CppName Lowering::output_type(const Node& node) const {
  const OutputFormat format = OutputFormat::of(node);
  return {"Output", isa, stored_type(node.output()),
          fmt::format("Activation::k{}", format.activation.name())};
}

std::string Lowering::header(const std::string& file) const {
  return backend.traits().kernel_folder + "/" + file;
}

kernels::OutputParams output_params(const Node& node) {
  const OutputFormat format = OutputFormat::of(node);
  const int zero_point = stored_zero_point(format.dtype, format.zero_point);
  return {zero_point,
          format.dtype == DType::kF32 ? 0 : zero_point + static_cast<int>(format.low),
          format.low,
          format.high,
          format.activation.alpha,
          format.activation.beta,
          format.inverse_scale};
}

std::array<int, 2> stored_zero_points(const Node& node, size_t first) {
  const auto of = [&](size_t input) {
    return stored_zero_point(node.input(input)->dtype(),
                             node.attributes.get<Ints>("input_zero_points")[input]);
  };
  return {of(first), of(1 - first)};
}

std::vector<float> padded_terms(const Value* terms, size_t count, float absent) {
  std::vector<float> values;
  if (terms != nullptr) values = per_channel(*terms->constant(), static_cast<int64_t>(count));
  values.resize(count + kernels::kReadSlack / sizeof(float), absent);
  return values;
}

}  // namespace quantc::codegen
