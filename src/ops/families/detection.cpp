#include "kernels/generic/detection.h"

#include "ops/bounded.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Dims suppression_dims(const Node& node) {
  const Shape& boxes = node.input(0)->shape();
  const Shape& scores = node.input(1)->shape();
  if (scores.size() != 3 || !may_equal(boxes, {scores[0], scores[2], 4}))
    fail_input("boxes of shape {} do not suit scores of {}", to_string(boxes), to_string(scores));
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    expect_dtype(node.input(i), {i == 2 ? DType::kS64 : DType::kF32});
    if (i >= 2) expect_single(node.input(i));
  }
  if (node.op != kBoundedSuppression) return {found_size(node.output(), 0), 3};
  const Dims dims = dims_of(node.input(1));
  const Tensor* most = node.input(2) != nullptr ? known_tensor(node.input(2)) : nullptr;
  const int64_t each = most != nullptr ? most->values<int64_t>()[0] : kMaxElements;
  return {dims[0] * dims[1] *
              (each < kMaxElements ? min(dims[2], std::max<int64_t>(each, 1)) : dims[2]),
          3};
}

Types infer_suppression(const Node& node) {
  Types types{{DType::kS64, shape_of(suppression_dims(node))}};
  if (node.op == kBoundedSuppression) types.push_back({DType::kS64, {}});
  return types;
}

void suppression_conditions(const Node& node, Conditions& conditions) {
  const Dims boxes = dims_of(node.input(0));
  const Dims scores = dims_of(node.input(1));
  conditions.equal(boxes[0], scores[0]);
  conditions.equal(boxes[1], scores[2]);
  conditions.equal(boxes[2], 4);
}

KernelCall suppression_kernel(const Node& node) {
  const Dims scores = dims_of(node.input(1));
  const auto params = Sized<kernels::SuppressionParams>::of(
      scores[0], scores[1], scores[2], dims_of(node.output())[0],
      node.attributes.flag("center_point_box") ? 1 : 0);
  return portable_kernel<kernels::suppress_boxes>("detection.h", "suppress_boxes", params, 1,
                                                  kernels::kSuppressionScratch * scores[2]);
}

Operator suppression_operator(std::string_view name, KernelCall (*kernel)(const Node&)) {
  return {.name = name,
          .min_inputs = 2,
          .max_inputs = 5,
          .attributes = {"center_point_box"},
          .infer = infer_suppression,
          .kernel = kernel,
          .dims = suppression_dims,
          .conditions = suppression_conditions};
}

int roi_setting(const Node& node, const char* name, int least) {
  constexpr int64_t kMost = 1 << 10;
  const int64_t value = node.attributes.integer(name, least);
  if (value < least || value > kMost) fail_input("'{}' is outside {} to {}", name, least, kMost);
  return static_cast<int>(value);
}

Sized<kernels::RoiAlignParams> roi_align_params(const Node& node) {
  const Dims x = dims_of(node.input(0));
  Sized<kernels::RoiAlignParams> p;
  p.set(p->batch, x[0]);
  p.set(p->channels, x[1]);
  p.set(p->size[0], x[2]);
  p.set(p->size[1], x[3]);
  p.set(p->regions, dims_of(node.input(1))[0]);
  p->bins[0] = roi_setting(node, "output_height", 1);
  p->bins[1] = roi_setting(node, "output_width", 1);
  p->samples = roi_setting(node, "sampling_ratio", 0);
  p->scale = node.attributes.real("spatial_scale", 1);
  p->is_half_pixel =
      1 - choice_of(node, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"});
  p->takes_largest = choice_of(node, "mode", {"avg", "max"});
  return p;
}

Dims roi_align_dims(const Node& node) {
  const Shape& x = node.input(0)->shape();
  const Shape& images = node.input(2)->shape();
  expect_dtype(node.input(0), {DType::kF32});
  expect_dtype(node.input(1), {DType::kF32});
  expect_dtype(node.input(2), {DType::kS64});
  if (x.size() != 4 || element_count(x) == 0 || images.size() != 1 ||
      !may_equal(node.input(1)->shape(), {images[0], 4}))
    fail_input("regions of shape {} and indices of {} do not suit an input of {}",
               to_string(node.input(1)->shape()), to_string(images), to_string(x));
  const kernels::RoiAlignParams p = roi_align_params(node).known;
  return {dims_of(node.input(1))[0], dims_of(node.input(0))[1], p.bins[0], p.bins[1]};
}

void roi_align_conditions(const Node& node, Conditions& conditions) {
  conditions.equal(dims_of(node.input(1))[0], dims_of(node.input(2))[0]);
  conditions.equal(dims_of(node.input(1))[1], 4);
}

KernelCall roi_align_kernel(const Node& node) {
  constexpr int64_t kTaps = 16;
  return portable_kernel<kernels::roi_align>(
      "detection.h", "roi_align", roi_align_params(node),
      task_count(count_of(node.output()) * kTaps, dims_of(node.output())[0]));
}

/// Opset 16 added the shift by half a pixel, and made it the default. Some exporters write -1 for
/// the sampling ratio that adapts.
void upgrade_roi_align(Graph& /*graph*/, Node& node, int opset) {
  if (opset < 16) node.attributes.set("coordinate_transformation_mode", "output_half_pixel");
  if (node.attributes.integer("sampling_ratio", 0) < 0) node.attributes.erase("sampling_ratio");
}

}  // namespace

Operators detection_operators() {
  return {
      suppression_operator("NonMaxSuppression", nullptr),
      suppression_operator(kBoundedSuppression, suppression_kernel),
      {.name = "RoiAlign",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"coordinate_transformation_mode", "mode", "output_height", "output_width",
                      "sampling_ratio", "spatial_scale"},
       .infer = infer_from_dims<roi_align_dims>,
       .kernel = roi_align_kernel,
       .upgrade = upgrade_roi_align,
       .dims = roi_align_dims,
       .conditions = roi_align_conditions},
  };
}

}  // namespace quantc::inline ops
