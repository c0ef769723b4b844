#include "ops/window.h"

#include "support/text.h"

namespace quantc {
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

void place_axis(kernels::WindowAxis& axis, const std::string& auto_pad, bool ceil_mode) {
  if (axis.input == kUnknown) {
    axis.output = kUnknown;
    return;
  }
  const int64_t span = int64_t{axis.kernel - 1} * axis.dilation + 1;
  if (auto_pad == "VALID") axis.pad_begin = axis.pad_end = 0;
  if (auto_pad.starts_with("SAME")) {
    const int64_t last_start =
        int64_t{kernels::ceil_div(axis.input, axis.stride) - 1} * axis.stride;
    const auto total =
        static_cast<int>(std::clamp<int64_t>(last_start + span - axis.input, 0, kMaxElements));
    axis.pad_begin = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    axis.pad_end = total - axis.pad_begin;
  }
  const int64_t padded = int64_t{axis.input} + axis.pad_begin + axis.pad_end;
  if (axis.input == 0 || padded < span || padded > kMaxElements / 2) {
    fail_input("a window of {} does not fit an input of {}; check the input's shape", span,
               axis.input);
  }
  const auto room = static_cast<int>(padded - span);
  axis.output = (ceil_mode ? kernels::ceil_div(room, axis.stride) : room / axis.stride) + 1;
  // Rounding up may not add a window that starts past the input.
  if (ceil_mode && axis.source(axis.output - 1, 0) >= axis.input) --axis.output;
}

size_t spatial_rank(const Node& node) {
  const Value* input = node.input(0);
  if (input->rank() != 3 && input->rank() != 4)
    fail_input("its input is {}; only 1-D and 2-D windows are supported", to_string(input->type));
  return input->shape().size() - 2;
}

kernels::Window make_window(const Node& node, const Ints& kernel) {
  const size_t axes = spatial_rank(node);
  const Shape& shape = node.input(0)->shape();
  const Ints strides = window_setting(node, "strides", axes, 1);
  const Ints dilations = window_setting(node, "dilations", axes, 1);
  const Ints pads = window_setting(node, "pads", 2 * axes, 0);
  const auto auto_pad = node.attributes.get_or<std::string>("auto_pad", "NOTSET");
  if (auto_pad != "NOTSET" && auto_pad != "VALID" && auto_pad != "SAME_UPPER" &&
      auto_pad != "SAME_LOWER") {
    fail_input("auto_pad cannot be {}", quote(auto_pad));
  }
  const auto narrow = [](int64_t value) { return static_cast<int>(value); };
  kernels::Window window{narrow(shape[0]), narrow(shape[1]), {}, {}};
  for (size_t i = 0; i < axes; ++i) {
    kernels::WindowAxis& axis = i + 1 == axes ? window.x : window.y;
    axis = {narrow(shape[2 + i]),  0,
            narrow(kernel[i]),     narrow(strides[i]),
            narrow(dilations[i]),  narrow(pads[i]),
            narrow(pads[axes + i])};
    place_axis(axis, auto_pad, auto_pad == "NOTSET" && node.attributes.flag("ceil_mode"));
  }
  return window;
}

}  // namespace

kernels::Window conv_window(const Node& node) {
  const Shape& weights = node.input(1)->shape();
  if (weights.size() != spatial_rank(node) + 2 || element_count(weights) <= 0) {
    fail_input("weights of shape {} do not suit an input of shape {}", to_string(weights),
               to_string(node.input(0)->shape()));
  }
  const Ints kernel(weights.begin() + 2, weights.end());
  if (node.attributes.get_or("kernel_shape", kernel) != kernel)
    fail_input("kernel_shape does not match weights of shape {}", to_string(weights));
  return make_window(node, kernel);
}

kernels::Window pool_window(const Node& node) {
  const size_t axes = spatial_rank(node);
  const Shape& shape = node.input(0)->shape();
  if (!node.attributes.has("kernel_shape"))
    return make_window(node, Ints(shape.begin() + 2, shape.end()));
  const kernels::Window window = make_window(node, window_setting(node, "kernel_shape", axes, 1));
  for (const kernels::WindowAxis& axis : {window.y, window.x}) {
    for (int position = 0; position < axis.output; ++position) {
      if (axis.taps(position).size() == 0)
        fail_input("one of its windows lies wholly in the padding");
    }
  }
  return window;
}

Shape window_output_shape(const Node& node, const kernels::Window& window, int64_t channels) {
  if (node.input(0)->rank() == 3) return {window.batch, channels, window.x.output};
  return {window.batch, channels, window.y.output, window.x.output};
}

Shape conv_output_shape(const Node& node) {
  const kernels::Window window = conv_window(node);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = node.attributes.integer("group", 1);
  if (groups < 1 || weights[0] % groups != 0)
    fail_input("{} filters do not make {} groups", weights[0], groups);
  if (!may_equal(window.channels, weights[1] * groups)) {
    fail_input(
        "its input {} has {} channels, but its weights take {}; check the input's shape and layout",
        to_string(node.input(0)->shape()), window.channels, weights[1] * groups);
  }
  const Value* bias = node.input(2);
  if (bias != nullptr && !may_equal(bias->shape(), {weights[0]})) {
    fail_input("a bias of shape {} does not suit {} filters", to_string(bias->shape()), weights[0]);
  }
  return window_output_shape(node, window, weights[0]);
}

}  // namespace quantc
