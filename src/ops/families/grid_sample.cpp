#include "kernels/generic/resample.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Sized<kernels::GridSampleParams> grid_sample_params(const Node& node) {
  const Dims x = dims_of(node.input(0));
  return Sized<kernels::GridSampleParams>::of(
      x[0], x[1], x[2], x[3], extent_of(dims_of(node.input(1)), 1, 3),
      static_cast<kernels::GridMode>(choice_of(node, "mode", {"bilinear", "nearest", "bicubic"})),
      static_cast<kernels::GridPadding>(
          choice_of(node, "padding_mode", {"zeros", "border", "reflection"})),
      node.attributes.flag("align_corners") ? 1 : 0);
}

Dims grid_sample_dims(const Node& node) {
  expect_float_inputs(node);
  const Shape& x = node.input(0)->shape();
  if (x.size() != 4 || x[2] == 0 || x[3] == 0)
    fail_input("its input is {}; only 2-D images are supported", to_string(x));
  if (!may_equal(node.input(1)->shape(), {x[0], kUnknown, kUnknown, 2}))
    fail_input("a grid of shape {} does not suit an input of {}", to_string(node.input(1)->shape()),
               to_string(x));
  grid_sample_params(node);  // refuses unknown modes
  const Dims image = dims_of(node.input(0));
  const Dims grid = dims_of(node.input(1));
  return {image[0], image[1], grid[1], grid[2]};
}

void grid_sample_conditions(const Node& node, Conditions& conditions) {
  const Dims grid = dims_of(node.input(1));
  conditions.equal(grid[0], dims_of(node.input(0))[0]);
  conditions.equal(grid[3], 2);
}

KernelCall grid_sample_kernel(const Node& node) {
  constexpr int64_t kTaps = 4;
  return portable_kernel<kernels::grid_sample>(
      "resample.h", "grid_sample", grid_sample_params(node),
      task_count(count_of(node.output()) * kTaps, extent_of(dims_of(node.input(1)), 0, 3)));
}

/// Opset 20 renamed two modes.
void upgrade_grid_sample(Graph& /*graph*/, Node& node, int /*opset*/) {
  const auto mode = node.attributes.get_or<std::string>("mode", "");
  if (mode == "linear" || mode == "cubic") node.attributes.set("mode", "bi" + mode);
}

}  // namespace

Operators grid_sample_operators() {
  return {
      {.name = "GridSample",
       .min_inputs = 2,
       .max_inputs = 2,
       .attributes = {"align_corners", "mode", "padding_mode"},
       .infer = infer_from_dims<grid_sample_dims>,
       .kernel = grid_sample_kernel,
       .upgrade = upgrade_grid_sample,
       .dims = grid_sample_dims,
       .conditions = grid_sample_conditions,
       .limits = "2-D images"},
  };
}

}  // namespace quantc::inline ops
