#include "ops/window.h"

#include "codegen/lower/lowering.h"
#include "kernels/integer/resize.h"
#include "ops/resize.h"

namespace quantc::codegen {
namespace {

Sized<kernels::PixelWindow> pixel_window(const Step& step, const WindowDims& window) {
  return Sized<kernels::PixelWindow>::of(window.sized(), step.inputs[0].row_stride(1),
                                         step.outputs[0].row_stride(1));
}

/// A pool can share out a row's channels too.
Dim pool_tasks(const Step& step, const WindowDims& w) {
  const Dim rows = w.batch * w.y.output;
  const Dim wanted = vector_tasks(count_of(step.node().output()) * w.taps() / 2,
                                  rows * ceil_div(w.channels, kernels::kCacheLine));
  return select(is_less(rows, wanted), wanted / rows * rows, wanted);
}

void add_resize(Lowering& to, const Step& step, const CppName& name,
                kernels::IntResizeParams known) {
  const Dims& from = step.inputs[0].shape;
  const Dims& into = step.outputs[0].shape;
  WindowDims w{from[0], from[1], {}, {from.back(), into.back()}};
  if (from.size() == 4) w.y = {from[2], into[2]};
  known.settings = image_resize_settings(step.node());
  Sized<kernels::IntResizeParams> p{known};
  p.set(p->pixels, pixel_window(step, w));
  const int taps = known.settings.mode == kernels::ResizeMode::kNearest ? 1 : 4;
  to.add(step, to.kernel("resize.h", name, p,
                         vector_tasks(product_of(into) * taps / 2, w.batch * w.y.output)));
}

int input_zero_point(const Node& node) {
  return stored_zero_point(node.input(0)->dtype(),
                           node.attributes.get<int64_t>("input_zero_point"));
}

}  // namespace

void lower_max_pool(Lowering& to, const Step& step) {
  const WindowDims w = pool_window(step.node());
  to.add(step, to.kernel("pool.h", {"int_max_pool", to.isa, stored_type(step.node().output())},
                         pixel_window(step, w), pool_tasks(step, w)));
}

void lower_average_pool(Lowering& to, const Step& step) {
  const Node& node = step.node();
  const WindowDims w = pool_window(node);
  const auto params = Sized<kernels::AveragePoolParams>::of(
      pixel_window(step, w), node.attributes.flag("count_include_pad") ? 1 : 0,
      input_zero_point(node), node.attributes.get<float>("input_scale"),
      node.attributes.get<float>("output_scale"), output_params(node));
  to.add(step,
         to.kernel("pool.h", {"int_average_pool", to.output_type(node), stored_type(node.input(0))},
                   params, pool_tasks(step, w)));
}

void lower_nearest(Lowering& to, const Step& step) {
  add_resize(to, step, {"resize_nearest", to.isa, stored_type(step.node().output())}, {});
}

void lower_interpolation(Lowering& to, const Step& step) {
  const Node& node = step.node();
  add_resize(to, step, {"int_resize", to.output_type(node), stored_type(node.input(0))},
             {{},
              input_zero_point(node),
              node.attributes.get<float>("multiplier"),
              output_params(node),
              {}});
}

}  // namespace quantc::codegen
