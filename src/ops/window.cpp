#include "ops/window.h"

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
  if (axis.input == 0 || padded + (ceil_mode ? axis.stride - 1 : 0) < span ||
      padded > kMaxElements / 2) {
    fail_input("a window of {} does not fit an input of {}; check the input's shape", span,
               axis.input);
  }
  axis.output =
      static_cast<int>((padded - span + (ceil_mode ? axis.stride - 1 : 0)) / axis.stride) + 1;
  // Rounding up may not add a window that starts past the input.
  if (ceil_mode && axis.source(axis.output - 1, 0) >= axis.input) --axis.output;
}

size_t spatial_rank(const Node& node) {
  const Value* input = node.input(0);
  if (input->rank() != 3 && input->rank() != 4)
    fail_input("its input is {}; only 1-D and 2-D windows are supported", to_string(input->type));
  return input->shape().size() - 2;
}

/// `wanted` is the extent that output_shape asks for, or kUnknown.
void place_transposed_axis(kernels::WindowAxis& axis, const std::string& auto_pad, int64_t extra,
                           int64_t wanted) {
  if (axis.input == kUnknown) {
    axis.output = static_cast<int>(wanted);
    return;
  }
  const int64_t full =
      int64_t{axis.input - 1} * axis.stride + int64_t{axis.kernel - 1} * axis.dilation + 1 + extra;
  if (auto_pad == "VALID") axis.pad_begin = axis.pad_end = 0;
  if (wanted == kUnknown && auto_pad.starts_with("SAME"))
    wanted = std::min(full, int64_t{axis.input} * axis.stride);
  const int64_t output = wanted != kUnknown ? wanted : full - axis.pad_begin - axis.pad_end;
  if (axis.input == 0 || output < 1 || std::max(full, output) > kMaxElements / 2)
    fail_input("an input of {} would give an output of {}; check its shape", axis.input, output);
  if (wanted != kUnknown) {
    const auto total = static_cast<int>(std::max<int64_t>(full - wanted, 0));
    axis.pad_begin = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    axis.pad_end = total - axis.pad_begin;
  }
  axis.output = static_cast<int>(output);
}

/// `place(axis, index, auto_pad)` works out an axis's output and padding.
template <class Place>
kernels::Window make_window(const Node& node, const Ints& kernel, Place place) {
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
    place(axis, i, auto_pad);
  }
  return window;
}

kernels::Window make_window(const Node& node, const Ints& kernel) {
  return make_window(node, kernel, [&](kernels::WindowAxis& axis, size_t, const std::string& pad) {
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

Ints weights_kernel(const Node& node) {
  const Shape& weights = node.input(1)->shape();
  if (weights.size() != spatial_rank(node) + 2 || element_count(weights) <= 0) {
    fail_input("weights of shape {} do not suit an input of shape {}", to_string(weights),
               to_string(node.input(0)->shape()));
  }
  Ints kernel(weights.begin() + 2, weights.end());
  if (node.attributes.get_or("kernel_shape", kernel) != kernel)
    fail_input("kernel_shape does not match weights of shape {}", to_string(weights));
  return kernel;
}

}  // namespace

kernels::Window conv_window(const Node& node) { return make_window(node, weights_kernel(node)); }

kernels::Window transposed_conv_window(const Node& node) {
  const size_t axes = spatial_rank(node);
  const Ints extra = window_setting(node, "output_padding", axes, 0);
  Ints wanted = node.attributes.get_or("output_shape", Ints(axes, kUnknown));
  if (wanted.size() == axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (wanted.size() != axes || std::ranges::max(wanted) > kMaxElements ||
      std::ranges::min(wanted) < kUnknown)
    fail_input("output_shape {} does not suit its input", to_string(wanted));
  return make_window(node, weights_kernel(node),
                     [&](kernels::WindowAxis& axis, size_t i, const std::string& auto_pad) {
                       place_transposed_axis(axis, auto_pad, extra[i], wanted[i]);
                     });
}

Shape transposed_conv_output_shape(const Node& node) {
  const kernels::Window window = transposed_conv_window(node);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = checked_groups(node, "channels");
  check_channels(node, weights[0]);
  check_bias(node, weights[1] * groups);
  return window_output_shape(node, window, weights[1] * groups);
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
  Shape shape = unbiased_conv_output_shape(node);
  check_bias(node, shape[1]);
  return shape;
}

Shape unbiased_conv_output_shape(const Node& node) {
  const kernels::Window window = conv_window(node);
  const Shape& weights = node.input(1)->shape();
  const int64_t groups = checked_groups(node, "filters");
  check_channels(node, weights[1] * groups);
  return window_output_shape(node, window, weights[0]);
}

}  // namespace quantc::inline ops
