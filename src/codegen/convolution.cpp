#include "codegen/convolution.h"

#include <algorithm>
#include <numeric>

namespace quantc::codegen {
namespace {

/// Makes a transposed convolution's axis that of one phase. Returns the whole kernel's tap at each
/// of the new one's; none may meet it.
std::vector<int> narrow_to_phase(AxisDims& axis, int first) {
  const AxisDims whole = std::exchange(axis, {});
  std::vector<int> taps;
  for (auto tap = static_cast<int>(whole.kernel.number()); tap-- > 0;) {
    const int64_t spread = first + whole.pad_begin.number() - int64_t{tap} * whole.dilation;
    if (spread % whole.stride != 0) continue;
    if (taps.empty()) axis.pad_begin = -spread / whole.stride;
    taps.push_back(tap);
  }
  axis.input = whole.input;
  axis.output = ceil_div(whole.output - first, whole.stride);
  axis.kernel = std::max<int64_t>(1, std::ssize(taps));
  axis.dilation = whole.dilation / std::gcd(whole.dilation, whole.stride);
  axis.pad_end = axis.extent(axis.output) - axis.pad_begin - axis.input;
  return taps;
}

void take_phase(Convolution& conv, std::array<int, 2> phase) {
  const kernels::Window whole = conv.dims.at();
  const std::vector<int> down = narrow_to_phase(conv.dims.y, phase[0]);
  const std::vector<int> across = narrow_to_phase(conv.dims.x, phase[1]);
  const kernels::Window w = conv.dims.at();
  const size_t planes = conv.weights.size() / whole.taps();
  std::vector<int16_t> taken(planes * w.taps());
  for (size_t plane = 0; plane < planes; ++plane) {
    for (size_t i = 0; i < down.size(); ++i) {
      for (size_t j = 0; j < across.size(); ++j) {
        taken[(plane * w.y.kernel + i) * w.x.kernel + j] =
            conv.weights[(plane * whole.y.kernel + down[i]) * whole.x.kernel + across[j]];
      }
    }
  }
  conv.weights = std::move(taken);
}

}  // namespace

Convolution Convolution::of(const Step& step, const OpenAxes& open) {
  const Node& node = step.node();
  const IntLayer layer = IntLayer::of(node);
  const Operand& data = step.inputs[kLayerData];
  Convolution conv{{{}, static_cast<int>(node.attributes.integer("group", 1)), layer.channels()},
                   layer_window(node),
                   &node,
                   step.nodes.size() > 1 ? step.nodes[0] : nullptr,
                   layer.centred_weights(),
                   data.row_stride(channel_axis_of(node)),
                   data.view.origin};
  if (ir::is_wide(data.value->dtype())) {
    conv.is_wide = true;
    conv.word_stride = std::exchange(conv.input_stride, conv.dims.channels);
    conv.input_origin = 0;
  }
  if (node.op == kIntConvTranspose) take_phase(conv, step.phase);
  conv.window = conv.dims.at(open.usual_sizes());
  const auto [least, most] = std::ranges::minmax(conv.weights);
  conv.copies = std::max(
      {1, kernels::ceil_div<int>(most, INT8_MAX), kernels::ceil_div<int>(-least, -INT8_MIN)});
  return conv;
}

std::vector<int8_t> Convolution::stored_weights() const {
  const int taps = window.taps();
  const int channels = group_channels();
  const size_t length = depth();
  std::vector<int8_t> stored(weights.size() * copies);
  int8_t* origin = stored.data();
  for (int index = 0; index < filters; ++index, origin += length * copies) {
    const int16_t* weight = filter(index).data();
    for (int channel = 0; channel < channels; ++channel) {
      for (int tap = 0; tap < taps; ++tap) {
        size_t position = static_cast<size_t>(tap) * channels + channel;
        for (int rest = *weight++; rest != 0; position += length) {
          const int part = std::clamp(rest, INT8_MIN, INT8_MAX);
          origin[position] = static_cast<int8_t>(part);
          rest -= part;
        }
      }
    }
  }
  return stored;
}

}  // namespace quantc::codegen
