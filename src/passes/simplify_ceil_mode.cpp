#include "ops/window.h"
#include "passes/simplify_rules.h"

namespace quantc::passes {
namespace {

int span_of(const kernels::WindowAxis& axis) { return axis.extent(1); }

/// Whether, at some size, rounding up adds a window that starts past the input. Only opset 22 on
/// leaves that one out.
bool may_drop_a_window(const kernels::WindowAxis& axis) {
  return axis.pad_end + axis.stride > span_of(axis);
}

bool is_under_one_window(const kernels::WindowAxis& axis) {
  return axis.input != kUnknown && axis.pad_begin + axis.input + axis.pad_end < span_of(axis);
}

}  // namespace

/// Where opsets or runtimes disagree on ceil_mode, padding gives the same windows at every size.
Value* simplify_ceil_mode(Builder& build, const Node& node) {
  if ((node.op != "MaxPool" && node.op != "AveragePool") || !node.attributes.flag("ceil_mode"))
    return nullptr;
  Attributes attributes = node.attributes;
  attributes.erase("ceil_mode");
  if (attributes.get_or<std::string>("auto_pad", "NOTSET") != "NOTSET")
    return build.add(node.op, node.inputs(), std::move(attributes));
  std::vector<kernels::WindowAxis> axes;
  for (const AxisDims& axis : pool_window(node).axes_of(node))
    axes.push_back(WindowDims{.x = axis}.at().x);
  const bool counts_padding = attributes.flag("count_include_pad");
  if (!counts_padding && std::ranges::none_of(axes, may_drop_a_window) &&
      std::ranges::none_of(axes, is_under_one_window))
    return nullptr;

  const size_t count = axes.size();
  Ints pads(2 * count);
  Ints border(2 * count + 4);
  for (size_t i = 0; i < count; ++i) {
    const kernels::WindowAxis& axis = axes[i];
    const int reach = std::min(axis.pad_end + axis.stride, span_of(axis)) - 1;
    // The padding that an average counts becomes real zeros.
    border[2 + i] = counts_padding ? axis.pad_begin : 0;
    border[4 + count + i] = counts_padding ? std::min(axis.pad_end, reach) : 0;
    pads[i] = axis.pad_begin - border[2 + i];
    pads[count + i] = reach - border[4 + count + i];
  }
  attributes.erase("count_include_pad");
  attributes.set("pads", pads);
  Value* x = node.input(0);
  if (std::ranges::max(border) > 0) x = build.add("Pad", {x, build.ints(border)});
  return build.add(node.op, {x}, std::move(attributes));
}

}  // namespace quantc::passes
