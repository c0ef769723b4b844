#include "codegen/layers/layer.h"

#include "codegen/layers/methods.h"
#include "codegen/layers/phases.h"
#include "kernels/integer/dynamic.h"

namespace quantc {
namespace {

/// Takes the zero point's share out of each sum. It may wrap around, as the sums then do too.
std::vector<int32_t> compensated_bias(const Convolution& conv, const IntLayer& layer,
                                      int zero_point) {
  std::vector<int32_t> bias = layer.bias->constant()->as_vector<int32_t>();
  for (int filter = 0; filter < conv.filters(); ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    bias[filter] =
        static_cast<int32_t>(bias[filter] - zero_point * (sums.positive - sums.negative));
  }
  return bias;
}

template <class T>
Plan::Buffer add_terms(Plan& plan, const LayerKernel& kernel, const std::vector<T>& terms) {
  std::vector<T> padded(terms.size() / kernel.run * kernel.padded_run);
  for (size_t i = 0; i < terms.size(); ++i)
    padded[i / kernel.run * kernel.padded_run + i % kernel.run] = terms[i];
  return plan.add_constant(padded);
}

/// `inputs` has the data and the residual so far.
void add_layer_step(const Lowering& to, const Node& node, const Convolution& conv,
                    Plan::Buffers inputs, Plan::Buffer output) {
  using enum kernels::LayerInput;
  const IntLayer layer = IntLayer::of(node);
  Plan& plan = to.plan;
  auto [method, work] = choose_method(conv, to.target, to.choices);
  LayerKernel kernel = method.plan(plan);
  const bool dynamic = layer.dynamic_scale != nullptr;
  const int zero_point = stored_zero_point(layer.data->dtype(), layer.input_zero_point);
  // At -1 the bias is the filter's sum, which the zero point multiplies at run time.
  const int operand_zero = dynamic ? -1 : zero_point - kernel.operand_offset;
  const int padding_bytes = conv.window.channels + static_cast<int>(kernels::kReadSlack);
  inputs[kWeights] = kernel.weights;
  inputs[kBias] = add_terms(plan, kernel, compensated_bias(conv, layer, operand_zero));
  inputs[kMultipliers] = add_terms(plan, kernel, layer.multipliers->constant()->as_vector<float>());
  if (layer.float_bias != nullptr)
    inputs[kFloatBias] = add_terms(plan, kernel, layer.float_bias->constant()->as_vector<float>());
  if (layer.channel_tops != nullptr)
    inputs[kChannelTops] =
        add_terms(plan, kernel, layer.channel_tops->constant()->as_vector<float>());
  if (dynamic) {
    const int terms = conv.filters() / kernel.run * kernel.padded_run;
    const Plan::Buffers known{to.layouts.plain(layer.dynamic_zero_point),
                              to.layouts.plain(layer.dynamic_scale), inputs[kBias],
                              inputs[kMultipliers]};
    inputs[kBias] = plan.add_activation(sizeof(int32_t) * terms);
    inputs[kMultipliers] = plan.add_activation(sizeof(float) * terms);
    inputs[kPadding] = plan.add_activation(padding_bytes);
    plan.add_step(
        conv.name,
        integer_kernel("dynamic.h", "dynamic_terms",
                       kernels::DynamicTermsParams{terms, padding_bytes, kernel.operand_offset}, 1),
        known, {inputs[kBias], inputs[kMultipliers], inputs[kPadding]});
  } else {
    inputs[kPadding] =
        plan.add_constant(std::vector(padding_bytes, static_cast<uint8_t>(zero_point)));
  }
  plan.add_step(conv.name, std::move(kernel.call), std::move(inputs), {output});
  plan.describe_last_step(std::move(work));
  // A padded block reads on into channels that another thread may be writing.
  if (layer.residual != nullptr && kernel.run == kernel.padded_run &&
      conv.epilogue.residual_step == conv.epilogue.output_step && is_8bit(node.output()->dtype()))
    plan.let_last_step_overwrite(kResidual);
}

/// Each phase is computed on its own, and then spread over the output.
void add_phases(const Lowering& to, const Node& node, const Convolution& conv,
                const Plan::Buffers& inputs, const Rows& output) {
  const kernels::Window& w = conv.window;
  const DType dtype = node.output()->dtype();
  const int64_t row = int64_t{output.step} * w.x.output;
  const Ints spread{row * w.y.output, 1, row * w.y.stride, int64_t{output.step} * w.x.stride};
  for (int y = 0; y < std::min(w.y.stride, w.y.output); ++y) {
    for (int x = 0; x < std::min(w.x.stride, w.x.output); ++x) {
      Convolution phase = phase_of(conv, y, x);
      phase.epilogue.output_step = conv.filters();
      const TensorType type{
          dtype, {w.batch, conv.filters(), phase.window.y.output, phase.window.x.output}};
      const View computed{to.plan.add_activation(type.bytes()), steps_along(type.shape, 1)};
      add_layer_step(to, node, phase, inputs, computed.buffer);
      add_copy(to.plan, node.name, type, computed,
               {output.buffer.advanced(y * row + int64_t{x} * output.step, dtype), spread});
    }
  }
}

void add_prologue(const Lowering& to, const Prologue& prologue, Convolution& conv,
                  Plan::Buffers& inputs) {
  const Node& node = *prologue.node;
  kernels::PrologueParams& p = conv.prologue;
  p.output = output_params(node);
  if (prologue.gate == nullptr) {
    const auto padded = [&](const Value* terms) {
      std::vector<float> values = terms->constant()->as_vector<float>();
      values.resize(values.size() + kernels::kReadSlack / sizeof(float));
      return to.plan.add_constant(values);
    };
    conv.prologue_type = "Rescale<Isa>";
    inputs[kernels::kPrologueFactors] = padded(node.input(1));
    inputs[kernels::kPrologueAddends] = padded(node.input(2));
    return;
  }
  const Rows gate = to.layouts.rows(prologue.gate, 1);
  const Ints& zero_points = node.attributes.get<Ints>("input_zero_points");
  const size_t first = node.input(0) == prologue.data ? 0 : 1;
  p.zero_points[0] = stored_zero_point(prologue.data->dtype(), zero_points[first]);
  p.zero_points[1] = stored_zero_point(prologue.gate->dtype(), zero_points[1 - first]);
  p.multiplier = node.attributes.get<std::vector<float>>("multipliers")[0];
  p.gate_step = gate.step;
  conv.prologue_type = "Gate<Isa>";
  inputs[kernels::kPrologueFactors] = gate.buffer;
}

}  // namespace

void lower_layer(const Lowering& to, const Node& node) {
  const IntLayer layer = IntLayer::of(node);
  const size_t axis = node.op == kIntDense ? last_axis(layer.data) : 1;
  const bool has_residual = layer.residual != nullptr;
  std::optional<Prologue> prologue = prologue_of(node);
  if (prologue && to.target.gpu) {  // its copies go past the registers, so they can change nothing
    (prologue->gate != nullptr ? lower_combine : lower_affine)(to, *prologue->node);
    prologue.reset();
  }
  const Rows data = to.layouts.rows(prologue ? prologue->data : layer.data, axis);
  const Rows residual = to.layouts.rows(layer.residual, axis);
  const Rows output = to.layouts.define_rows(node.output(), axis);
  Convolution conv{
      .name = node.name,
      .window = layer_window(node),
      .groups = static_cast<int>(node.attributes.integer("group", 1)),
      .weights = layer.centred_weights(),
      .input_step = data.step,
      .epilogue = {layer.channels(), output.step, residual.step,
                   has_residual
                       ? stored_zero_point(layer.residual->dtype(), layer.residual_zero_point)
                       : 0,
                   layer.residual_multiplier, output_params(node)},
      .epilogue_type = fmt::format("Epilogue<{}, {}, {}, {}>", output_type(node), has_residual,
                                   layer.channel_tops != nullptr, layer.float_bias != nullptr),
      .output_type = output_type(node),
      .input_offset = data.buffer.offset};
  Plan::Buffers inputs(kernels::kFirstTable);
  inputs[kernels::kData] = data.buffer;
  inputs[kernels::kResidual] = residual.buffer;
  if (prologue) add_prologue(to, *prologue, conv, inputs);
  if (node.op == kIntConvTranspose) {
    add_phases(to, node, conv, inputs, output);
  } else {
    add_layer_step(to, node, conv, std::move(inputs), output.buffer);
  }
}

}  // namespace quantc
