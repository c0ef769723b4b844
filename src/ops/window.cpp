#include "ops/window.h"

#include <cstring>

#include "ops/trace.h"
#include "support/text.h"

namespace quantc::inline ops {
namespace {

/// Keeps the window arithmetic within `int`.
constexpr int64_t kMostWindowSetting = 1 << 15;

Ints window_setting(const Node& node, const char* name, size_t size, int64_t least) {
  Ints values = node.attributes.get_or(name, Ints(size, least));
  if (values.size() != size)
    fail_input("'{}' has {}, but needs {}", name, counted(values.size(), "value"), size);
  for (const int64_t value : values) {
    if (value < least || value > kMostWindowSetting)
      fail_input("'{}' holds {}, outside {} to {}", name, value, least, kMostWindowSetting);
  }
  return values;
}

void split_padding(AxisDims& axis, const Dim& needed, const std::string& auto_pad) {
  const Dim total = max(needed, 0);
  axis.pad_begin = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

void place_axis(AxisDims& axis, const std::string& auto_pad, bool ceil_mode) {
  const Dim span = axis.extent(1);
  if (auto_pad == "VALID") axis.pad_begin = axis.pad_end = 0;
  const Dim covering = ceil_div(axis.input, axis.stride);
  if (auto_pad.starts_with("SAME"))
    split_padding(axis, axis.extent(covering) - axis.input, auto_pad);
  const Dim padded = axis.input + axis.pad_begin + axis.pad_end;
  axis.output = auto_pad.starts_with("SAME")
                    ? covering
                    : (padded - span + (ceil_mode ? axis.stride - 1 : 0)) / axis.stride + 1;
  if (axis.input.is_known() &&
      (axis.input.is(0) || axis.output.number() < 1 || padded.number() > kMaxElements / 2)) {
    fail_input("a window of {} does not fit an input of {}; check the input's shape", span.number(),
               axis.input.number());
  }
  // Rounding up may not add a window that starts past the input.
  if (ceil_mode && !is_less(span, axis.pad_end + axis.stride).is(0)) {
    axis.output =
        axis.output - 1 + is_less((axis.output - 1) * axis.stride - axis.pad_begin, axis.input);
  }
}

size_t spatial_rank(const Node& node) {
  const Value* input = node.input(0);
  if (input->rank() < 3 || input->rank() > 5)
    fail_input("its input is {}; only 1-D to 3-D windows are supported", to_string(input->type));
  return input->shape().size() - 2;
}

/// `wanted` is the extent that output_shape asks for, or kUnknown.
void place_transposed_axis(AxisDims& axis, const std::string& auto_pad, int64_t extra,
                           int64_t wanted) {
  const Dim full = axis.extent(axis.input) + extra;
  if (auto_pad == "VALID") axis.pad_begin = axis.pad_end = 0;
  axis.output = full - axis.pad_begin - axis.pad_end;
  if (wanted != kUnknown || auto_pad.starts_with("SAME")) {
    axis.output = wanted != kUnknown ? wanted : min(full, axis.input * axis.stride);
    split_padding(axis, full - axis.output, auto_pad);
  }
  if (axis.input.is_known() && (axis.input.is(0) || axis.output.number() < 1 ||
                                max(full, axis.output).number() > kMaxElements / 2)) {
    fail_input("an input of {} would give an output of {}; check its shape", axis.input.number(),
               axis.output.number());
  }
}

/// `place(axis, index, auto_pad)` works out an axis's output and padding.
template <class Place>
WindowDims make_window(const Node& node, const Dims& kernel, Place place) {
  const size_t axes = spatial_rank(node);
  const Dims shape = dims_of(node.input(0));
  const Ints strides = window_setting(node, "strides", axes, 1);
  const Ints dilations = window_setting(node, "dilations", axes, 1);
  const Ints pads = window_setting(node, "pads", 2 * axes, 0);
  const auto auto_pad = node.attributes.get_or<std::string>("auto_pad", "NOTSET");
  if (auto_pad != "NOTSET" && auto_pad != "VALID" && auto_pad != "SAME_UPPER" &&
      auto_pad != "SAME_LOWER") {
    fail_input("auto_pad cannot be {}", quote(auto_pad));
  }
  WindowDims window{shape[0], shape[1]};
  for (size_t i = 0; i < axes; ++i) {
    AxisDims& axis = i + 1 == axes ? window.x : i + 2 == axes ? window.y : window.z;
    axis = {shape[2 + i],
            0,
            kernel[i],
            static_cast<int>(strides[i]),
            static_cast<int>(dilations[i]),
            pads[i],
            pads[axes + i]};
    place(axis, i, auto_pad);
  }
  return window;
}

WindowDims make_window(const Node& node, const Dims& kernel) {
  return make_window(node, kernel, [&](AxisDims& axis, size_t, const std::string& pad) {
    place_axis(axis, pad, pad == "NOTSET" && node.attributes.flag("ceil_mode"));
  });
}

void check_bias(const Node& node, int64_t filters) {
  const Value* bias = node.input(2);
  if (bias != nullptr && !may_equal(bias->shape(), {filters}))
    fail_input("a bias of shape {} does not suit {} filters", to_string(bias->shape()), filters);
}

/// The groups must divide the weights' first axis, whose entries are `what`.
int64_t checked_groups(const Node& node, std::string_view what) {
  const int64_t count = node.input(1)->shape()[0];
  const int64_t groups = node.attributes.integer("group", 1);
  if (groups < 1 || count % groups != 0)
    fail_input("{} {} do not make {} groups", count, what, groups);
  return groups;
}

void check_channels(const Node& node, int64_t channels) {
  const Shape& shape = node.input(0)->shape();
  if (may_equal(shape[1], channels)) return;
  fail_input(
      "its input {} has {} channels, but its weights take {}; check the input's shape and layout",
      to_string(shape), shape[1], channels);
}

Dims weights_kernel(const Node& node) {
  const Shape& weights = node.input(1)->shape();
  if (weights.size() != spatial_rank(node) + 2 || element_count(weights) <= 0) {
    fail_input("weights of shape {} do not suit an input of shape {}", to_string(weights),
               to_string(node.input(0)->shape()));
  }
  Ints kernel(weights.begin() + 2, weights.end());
  if (node.attributes.get_or("kernel_shape", kernel) != kernel)
    fail_input("kernel_shape does not match weights of shape {}", to_string(weights));
  return as_dims(kernel);
}

}  // namespace

WindowDims conv_window(const Node& node) { return make_window(node, weights_kernel(node)); }

WindowDims transposed_conv_window(const Node& node) {
  const size_t axes = spatial_rank(node);
  const Ints extra = window_setting(node, "output_padding", axes, 0);
  Ints wanted = node.attributes.get_or("output_shape", Ints(axes, kUnknown));
  if (wanted.size() == axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (wanted.size() != axes || std::ranges::max(wanted) > kMaxElements ||
      std::ranges::min(wanted) < kUnknown)
    fail_input("output_shape {} does not suit its input", to_string(wanted));
  return make_window(node, weights_kernel(node),
                     [&](AxisDims& axis, size_t i, const std::string& auto_pad) {
                       place_transposed_axis(axis, auto_pad, extra[i], wanted[i]);
                     });
}

Dims transposed_conv_dims(const Node& node) {
  const WindowDims window = transposed_conv_window(node);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = checked_groups(node, "channels");
  check_channels(node, weights[0]);
  check_bias(node, weights[1] * groups);
  return window_output_dims(node, window, weights[1] * groups);
}

WindowDims pool_window(const Node& node) {
  const size_t axes = spatial_rank(node);
  const Dims dims = dims_of(node.input(0));
  if (!node.attributes.has("kernel_shape"))
    return make_window(node, Dims(dims.begin() + 2, dims.end()));
  WindowDims window = make_window(node, as_dims(window_setting(node, "kernel_shape", axes, 1)));
  for (const AxisDims& open : window.axes_of(node)) {
    const kernels::WindowAxis axis = WindowDims{.x = open}.at().x;
    for (int position = 0; position < axis.output && axis.input != kUnknown; ++position) {
      if (axis.taps(position).size() == 0)
        fail_input("one of its windows lies wholly in the padding");
    }
  }
  return window;
}

Dims window_output_dims(const Node& node, const WindowDims& window, const Dim& channels) {
  Dims dims{window.batch, channels};
  for (const AxisDims& axis : window.axes_of(node)) dims.push_back(axis.output);
  return dims;
}

Dims conv_dims(const Node& node) {
  Dims dims = unbiased_conv_dims(node);
  check_bias(node, dims[1].number());
  return dims;
}

Dims unbiased_conv_dims(const Node& node) {
  const WindowDims window = conv_window(node);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = checked_groups(node, "filters");
  check_channels(node, weights[1] * groups);
  return window_output_dims(node, window, weights[0]);
}

Dims pool_dims(const Node& node) {
  const WindowDims window = pool_window(node);
  return window_output_dims(node, window, window.channels);
}

void conv_conditions(const Node& node, Conditions& conditions) {
  const Dims dims = dims_of(node.input(0));
  if (!dims[1].is_known() || (node.input(2) != nullptr && !is_static(node.input(2)->shape())))
    fail_input("its channels are open");
  for (const Dim& extent : std::span(dims).subspan(2))
    conditions.at_least(kMaxElements / 4, extent);
}

void pool_conditions(const Node& node, Conditions& conditions) {
  const WindowDims window = pool_window(node);
  for (const AxisDims& axis : window.axes_of(node)) {
    if (axis.input.is_known()) continue;
    conditions.at_least(kMaxElements / 4, axis.input);
    // No window lies wholly in the padding.
    conditions.at_least(axis.input, axis.dilation);
    conditions.at_least(axis.extent(1), axis.pad_begin + 1);
    conditions.at_least(axis.input + axis.pad_begin, (axis.output - 1) * axis.stride + 1);
  }
}

std::vector<AxisDims> WindowDims::axes_of(const Node& node) const {
  const std::array all{z, y, x};
  return {all.end() - static_cast<ptrdiff_t>(spatial_rank(node)), all.end()};
}

Sized<kernels::Window> WindowDims::sized() const {
  const auto sized_axis = [](const AxisDims& a) {
    return Sized<kernels::WindowAxis>::of(a.input, a.output, a.kernel, a.stride, a.dilation,
                                          a.pad_begin, a.pad_end);
  };
  return Sized<kernels::Window>::of(batch, channels, sized_axis(y), sized_axis(x));
}

kernels::Window WindowDims::at(const AxisSizes& sizes) const {
  Sized<kernels::Window> window = sized();
  for (const auto& [offset, size] : window.open) {
    const auto extent = static_cast<int>(size.at(sizes).extent());
    std::memcpy(reinterpret_cast<char*>(&window.known) + offset, &extent, sizeof extent);
  }
  return window.known;
}

}  // namespace quantc::inline ops
