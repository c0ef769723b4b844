#include "codegen/layers/layer.h"

#include "ops/window.h"

namespace quantc {
namespace {

Convolution as_convolution(const Node& node, const IntLayer& layer) {
  const auto rows = static_cast<int>(layer.data->type.count() / layer.depth());
  const bool has_residual = layer.residual != nullptr;
  return {.name = node.name,
          .window = node.op == kIntConv ? conv_window(node)
                                        : kernels::Window{rows, layer.depth(), {}, {}},
          .groups = static_cast<int>(node.attributes.integer("group", 1)),
          .weights = layer.centred_weights(),
          .input_zero_point = stored_zero_point(layer.data->dtype(), layer.input_zero_point),
          .epilogue = {layer.channels(),
                       has_residual
                           ? stored_zero_point(layer.residual->dtype(), layer.residual_zero_point)
                           : 0,
                       layer.residual_multiplier, output_params(layer.output)},
          .epilogue_type =
              fmt::format("Epilogue<Isa, {}, {}>", stored_type(layer.output), has_residual)};
}

/// Takes the zero point's share out of each sum. It may wrap around, as the sums then do too.
std::vector<int32_t> compensated_bias(const Convolution& conv, const IntLayer& layer) {
  std::vector<int32_t> bias = layer.bias->constant()->as_vector<int32_t>();
  for (int filter = 0; filter < conv.filters(); ++filter) {
    const FilterSums sums = FilterSums::of(conv.filter(filter));
    bias[filter] = static_cast<int32_t>(bias[filter] -
                                        conv.input_zero_point * (sums.positive - sums.negative));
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

LayerKernel choose_kernel(const Convolution& conv, const Target& target, Plan& plan) {
  for (const auto special : {plan_depthwise, plan_winograd}) {
    if (auto kernel = special(conv, target, plan)) return std::move(*kernel);
  }
  return plan_direct(conv, target, plan);
}

}  // namespace

kernels::OutputParams output_params(const OutputFormat& format) {
  return {stored_zero_point(format.dtype, format.zero_point), format.low, format.high};
}

std::string_view stored_type(const OutputFormat& format) {
  return format.dtype == DType::kF32 ? "float" : "uint8_t";
}

int vectors_for(int channels, const kernels::Tile& tile) {
  int vectors = tile.vectors;
  while (vectors > 1 && channels <= vectors / 2 * tile.lanes) vectors /= 2;
  return vectors;
}

int tasks_per_band(int64_t macs, int bands, int blocks) {
  constexpr int64_t kWantedTasks = 32;
  constexpr int64_t kLeastTaskMacs = 1 << 18;
  const int64_t tasks = std::min(kWantedTasks, macs / kLeastTaskMacs);
  return static_cast<int>(std::clamp<int64_t>(tasks / bands, 1, blocks));
}

Tensor padding_pixel(const Convolution& conv) {
  return Tensor::list(std::vector<uint8_t>(conv.window.channels + kernels::kReadSlack,
                                           static_cast<uint8_t>(conv.input_zero_point)));
}

void lower_layer(const Node& node, const Target& target, Layouts& layouts, Plan& plan) {
  const IntLayer layer = IntLayer::of(node);
  const Form form = node.op == kIntConv ? Form::kPixels : Form::kRows;
  const Convolution conv = as_convolution(node, layer);
  Plan::Buffers inputs(kernels::kFirstTable);
  inputs[kernels::kData] = layouts.get(layer.data, form);
  inputs[kernels::kResidual] = layouts.get(layer.residual, form);
  LayerKernel kernel = choose_kernel(conv, target, plan);
  inputs[kernels::kWeights] = kernel.weights;
  inputs[kernels::kBias] = add_terms(plan, kernel, compensated_bias(conv, layer));
  inputs[kernels::kMultipliers] =
      add_terms(plan, kernel, layer.multipliers->constant()->as_vector<float>());
  if (layer.float_bias != nullptr)
    inputs[kernels::kFloatBias] =
        add_terms(plan, kernel, layer.float_bias->constant()->as_vector<float>());
  plan.add_step(node.name, std::move(kernel.call), std::move(inputs),
                {layouts.define(node.output(), form)});
}

}  // namespace quantc
