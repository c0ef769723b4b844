#include "ops/window.h"

#include "codegen/lower/lowering.h"
#include "kernels/integer/resize.h"
#include "ops/resize.h"

namespace quantc::codegen {
namespace {

kernels::PixelWindow pixel_window(const Step& step, const kernels::Window& window) {
  return {window, step.inputs[0].row_stride(1), step.outputs[0].row_stride(1)};
}

/// A pool can share out a row's channels too.
int pixel_tasks(const Step& step, const kernels::Window& w, bool is_pool) {
  const int rows = w.batch * w.y.output;
  const int blocks = is_pool ? kernels::ceil_div<int>(w.channels, kernels::kCacheLine) : 1;
  const int wanted =
      vector_tasks(step.node().output()->type.count() * w.taps() / 2, int64_t{rows} * blocks);
  return wanted > rows ? wanted / rows * rows : wanted;
}

kernels::Window resize_window(const Node& node, int64_t row_taps, int64_t column_taps) {
  const std::vector<int> from(node.input(0)->shape().begin(), node.input(0)->shape().end());
  const std::vector<int> into(node.output()->shape().begin(), node.output()->shape().end());
  kernels::Window window{
      from[0], from[1], {}, {from.back(), into.back(), static_cast<int>(column_taps)}};
  if (from.size() == 4) window.y = {from[2], into[2], static_cast<int>(row_taps)};
  return window;
}

int input_zero_point(const Node& node) {
  return stored_zero_point(node.input(0)->dtype(),
                           node.attributes.get<int64_t>("input_zero_point"));
}

}  // namespace

void lower_max_pool(Lowering& to, const Step& step) {
  const kernels::Window w = pool_window(step.node());
  to.add(step, to.kernel("pool.h", {"int_max_pool", to.isa}, pixel_window(step, w),
                         pixel_tasks(step, w, true)));
}

void lower_average_pool(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const kernels::Window w = pool_window(node);
  const kernels::AveragePoolParams params{pixel_window(step, w),
                                          node.attributes.flag("count_include_pad") ? 1 : 0,
                                          input_zero_point(node),
                                          node.attributes.get<float>("input_scale"),
                                          node.attributes.get<float>("output_scale"),
                                          output_params(node)};
  to.add(step, to.kernel("pool.h", {"int_average_pool", to.output_type(node)}, params,
                         pixel_tasks(step, w, true)));
}

void lower_nearest(Lowering& to, const Step& step) {
  const auto [y, x] = resized_image_axes(step.node()).value();
  const kernels::Window w = resize_window(step.node(), 1, 1);
  KernelCall call = to.kernel("resize.h", {"resize_nearest", to.isa}, pixel_window(step, w),
                              pixel_tasks(step, w, false));
  call.tables = {Tensor::list(y.sources), Tensor::list(x.sources)};
  to.add(step, std::move(call));
}

void lower_interpolation(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const kernels::Window w =
      resize_window(node, node.input(1)->shape()[1], node.input(2)->shape()[1]);
  const kernels::IntResizeParams params{pixel_window(step, w), input_zero_point(node),
                                        node.attributes.get<float>("multiplier"),
                                        output_params(node)};
  to.add(step, to.kernel("resize.h", {"int_resize", to.output_type(node)}, params,
                         pixel_tasks(step, w, false)));
}

}  // namespace quantc::codegen
