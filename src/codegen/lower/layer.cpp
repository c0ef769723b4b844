#include "codegen/backend.h"
#include "kernels/integer/dynamic.h"

namespace quantc::codegen {
namespace {

using enum kernels::LayerInput;

/// Takes the zero point's share out of each sum. It may wrap around, as the sums then do too.
std::vector<int32_t> compensated_bias(const Convolution& conv, std::vector<int32_t> bias,
                                      int zero_point) {
  for (int filter = 0; filter < conv.filters; ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    bias[filter] =
        static_cast<int32_t>(bias[filter] - zero_point * (sums.positive - sums.negative));
  }
  return bias;
}

template <class T>
Address add_channel_terms(Program& program, const LayerCall& call, const std::vector<T>& terms) {
  std::vector<T> padded(terms.size() / call.run * call.padded_run);
  for (size_t i = 0; i < terms.size(); ++i)
    padded[i / call.run * call.padded_run + i % call.run] = terms[i];
  return program.add_constant(padded);
}

Sized<kernels::PrologueParams> add_prologue(Lowering& to, const Step& step, Addresses& inputs) {
  const Node& node = *step.nodes[0];
  const Operand& data = step.inputs[kLayerData];
  const Operand& gate = step.inputs[kLayerGate];
  Sized<kernels::PrologueParams> p;
  p->output = output_params(node);
  if (gate.value == nullptr) {
    inputs[kPrologueFactors] =
        to.program.add_constant(padded_terms(node.input(1), data.shape[1].number()));
    inputs[kPrologueAddends] =
        to.program.add_constant(padded_terms(node.input(2), data.shape[1].number()));
    return p;
  }
  std::ranges::copy(stored_zero_points(node, node.input(0) == data.value ? 0 : 1), p->zero_points);
  p->multiplier = node.attributes.get<std::vector<float>>("multipliers")[0];
  p.set(p->gate_stride, gate.row_stride(1));
  inputs[kPrologueFactors] = to.address(gate);
  return p;
}

Sized<kernels::EpilogueParams> epilogue_params(const Step& step, const IntLayer& layer) {
  const size_t axis = channel_axis_of(step.node());
  return Sized<kernels::EpilogueParams>::of(
      layer.channels(), step.outputs[0].row_stride(axis),
      step.inputs[kLayerResidual].row_stride(axis),
      layer.residual != nullptr
          ? stored_zero_point(layer.residual->dtype(), layer.residual_zero_point)
          : 0,
      layer.residual_multiplier, output_params(step.node()));
}

/// A call ahead of the layer's puts the scale and zero point of this run into its terms.
void add_dynamic_terms(Lowering& to, const Step& step, const kernels::DynamicTermsParams& p,
                       Addresses& inputs) {
  Program& program = to.program;
  const Addresses known{to.address(step.inputs[kLayerZeroPoint]),
                        to.address(step.inputs[kLayerScale]), inputs[kBias], inputs[kMultipliers]};
  inputs[kBias] = program.add_activation(Dim(sizeof(int32_t)) * p.terms);
  inputs[kMultipliers] = program.add_activation(Dim(sizeof(float)) * p.terms);
  inputs[kPadding] = program.add_activation(p.padding_bytes);
  program.add_call({step.name(),
                    to.kernel("dynamic.h", "dynamic_terms", Sized<kernels::DynamicTermsParams>{p}),
                    known,
                    {inputs[kBias], inputs[kMultipliers], inputs[kPadding]}});
}

}  // namespace

void lower_layer(Lowering& to, const Step& step) {
  Program& program = to.program;
  const IntLayer layer = IntLayer::of(step.node());
  const Convolution conv = Convolution::of(step, program.open);
  const KernelChoice& choice = step.choice.value();
  Addresses inputs(kFirstTable);
  const LayerJob job{
      conv, choice.kernel,
      conv.prologue != nullptr ? add_prologue(to, step, inputs) : Sized<kernels::PrologueParams>(),
      epilogue_params(step, layer)};
  const LayerCall call = to.backend.lower_layer(to, job);
  const auto float_terms = [&](const Value* terms) {
    return terms != nullptr
               ? add_channel_terms(program, call, terms->constant()->as_vector<float>())
               : Address();
  };
  const bool dynamic = layer.dynamic_scale != nullptr;
  const size_t axis = channel_axis_of(step.node());
  const int operand_offset = choice.kernel.multiplier.tile.operand_offset;
  const int padding_bytes = conv.window.channels + static_cast<int>(kernels::kReadSlack);
  const auto set_data = [&](const Address& bytes, int zero_point,
                            const std::vector<int32_t>& bias) {
    inputs[kData] = bytes;
    // At -1 the bias is the filter's sum, which the zero point multiplies at run time.
    inputs[kBias] = add_channel_terms(
        program, call, compensated_bias(conv, bias, dynamic ? -1 : zero_point - operand_offset));
    if (!dynamic)
      inputs[kPadding] =
          program.add_constant(std::vector(padding_bytes, static_cast<uint8_t>(zero_point)));
  };
  inputs[kWeights] = call.weights;
  const int zero_point = stored_zero_point(layer.data->dtype(), layer.input_zero_point);
  std::vector<int32_t> bias = layer.bias->constant()->as_vector<int32_t>();
  if (choice.kernel.takes_words) {
    inputs[kData] = to.address(step.inputs[kLayerData]);
    inputs[kBias] =
        add_channel_terms(program, call, compensated_bias(conv, bias, zero_point + INT16_MIN));
    inputs[kPadding] =
        program.add_constant(std::vector(padding_bytes, static_cast<uint16_t>(zero_point)));
  } else if (conv.is_wide) {
    const std::array<Address, 2> planes = to.byte_planes(step.inputs[kLayerData], axis);
    std::vector<int32_t> upper_bias = bias;
    for (int32_t& term : upper_bias) term >>= 8;
    for (int32_t& term : bias) term &= UINT8_MAX;
    set_data(planes[1], zero_point >> 8, upper_bias);
    const Address sums =
        program.add_activation(conv.open_pixels() * conv.filters * sizeof(int32_t));
    program.add_call({step.name(), call.call, inputs, {sums}});
    inputs[kUpperSums] = sums;
    set_data(planes[0], zero_point & UINT8_MAX, bias);
  } else {
    set_data(to.address(step.inputs[kLayerData]), zero_point, bias);
  }
  inputs[kResidual] = to.address(step.inputs[kLayerResidual]);
  inputs[kMultipliers] = float_terms(layer.multipliers);
  inputs[kFloatBias] = float_terms(layer.float_bias);
  inputs[kOutputTerms] = float_terms(layer.output_terms);
  if (dynamic) {
    add_dynamic_terms(to, step,
                      {conv.filters / call.run * call.padded_run, padding_bytes, operand_offset},
                      inputs);
  }
  program.add_call({step.name(), call.call, inputs, to.addresses(step.outputs),
                    conv.open_pixels() * conv.filters * conv.depth(), choice.shape,
                    choice.kernel.name()});
  // A padded block reads on into channels that another thread may be writing.
  if (layer.residual != nullptr && call.run == call.padded_run &&
      step.inputs[kLayerResidual].row_stride(axis) == step.outputs[0].row_stride(axis) &&
      stored_type(layer.residual) == stored_type(step.node().output()))
    program.let_last_call_overwrite(kResidual);
}

}  // namespace quantc::codegen
