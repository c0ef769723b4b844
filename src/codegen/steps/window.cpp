#include "ops/window.h"

#include "codegen/steps.h"
#include "kernels/integer/resize.h"
#include "ops/resize.h"

namespace quantc {
namespace {

/// A step from channels-last pixels to others. `make_params` completes the kernel's parameters.
template <class MakeParams>
void add_pixel_step(const Lowering& to, const Node& node, const kernels::Window& w,
                    const std::string& header, const std::string& name, MakeParams make_params,
                    Tensors tables = {}) {
  const Rows input = to.layouts.rows(node.input(0), 1);
  const Rows output = to.layouts.define_rows(node.output(), 1);
  const bool is_pool = tables.empty();  // those can share out a row's channels too
  const int rows = w.batch * w.y.output;
  const int blocks = is_pool ? kernels::ceil_div<int>(w.channels, kernels::kCacheLine) : 1;
  const int wanted =
      vector_tasks(node.output()->type.count() * w.taps() / 2, int64_t{rows} * blocks);
  const int tasks = wanted > rows ? wanted / rows * rows : wanted;
  KernelCall call = integer_kernel(
      header, name, make_params(kernels::PixelWindow{w, input.step, output.step}), tasks);
  call.tables = std::move(tables);
  to.plan.add_step(node.name, std::move(call), {input.buffer}, {output.buffer});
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

bool lower_on_pixels(const Lowering& to, const Node& node) {
  const Value* result = node.output();
  if (!is_8bit(result->dtype()) || result->type.count() == 0 || result->rank() > 4) return false;
  if (node.op == "MaxPool" || node.op == "GlobalMaxPool") {
    add_pixel_step(to, node, pool_window(node), "pool.h", "int_max_pool<Isa>", std::identity());
    return true;
  }
  const auto image = node.op == "Resize" ? resized_image_axes(node) : std::nullopt;
  if (!image || image->y.taps * image->x.taps != 1) return false;
  add_pixel_step(to, node, resize_window(node, 1, 1), "resize.h", "resize_nearest<Isa>",
                 std::identity(), {Tensor::list(image->y.sources), Tensor::list(image->x.sources)});
  return true;
}

void lower_average_pool(const Lowering& to, const Node& node) {
  const Attributes& attributes = node.attributes;
  add_pixel_step(to, node, pool_window(node), "pool.h",
                 fmt::format("int_average_pool<{}>", output_type(node)),
                 [&](const kernels::PixelWindow& pixels) {
                   return kernels::AveragePoolParams{pixels,
                                                     attributes.flag("count_include_pad") ? 1 : 0,
                                                     input_zero_point(node),
                                                     attributes.get<float>("input_scale"),
                                                     attributes.get<float>("output_scale"),
                                                     output_params(node)};
                 });
}

void lower_interpolation(const Lowering& to, const Node& node) {
  Tensors tables;
  for (const Value* table : std::span(node.inputs()).subspan(1))
    tables.push_back(*table->constant());
  const auto make_params = [&](const kernels::PixelWindow& pixels) {
    return kernels::IntResizeParams{pixels, input_zero_point(node),
                                    node.attributes.get<float>("multiplier"), output_params(node)};
  };
  add_pixel_step(to, node, resize_window(node, tables[0].shape()[1], tables[1].shape()[1]),
                 "resize.h", fmt::format("int_resize<{}>", output_type(node)), make_params, tables);
}

}  // namespace quantc
