#include "ops/resize.h"

#include <cmath>

#include "kernels/generic/resample.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/fold.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

constexpr const char* kCoordinatesKey = "coordinate_transformation_mode";

void expect_resize_floats(const Value* value, std::string_view role, int64_t count) {
  if (value == nullptr) fail_input("it needs its {}", role);
  expect_dtype(value, {DType::kF32});
  expect_independent_of_data(value, role);
  if (value->shape() != Shape{count}) fail_input("its {} must hold {} numbers", role, count);
}

Dim scaled_dim(const Dim& dim, float scale) {
  constexpr auto kMost = static_cast<float>(kMaxElements);
  if (!(scale > 0 && scale < kMost)) fail_input("it has a scale of {}", scale);
  if (scale == std::floor(scale)) return dim * static_cast<int64_t>(scale);
  return Dim::of(Operation::kFromFloat,
                 Dim::of(Operation::kFloatMultiply, Dim::of(Operation::kToFloat, dim),
                         std::bit_cast<int32_t>(scale)));
}

bool aligns_corners(const Node& node) {
  return node.attributes.get_or<std::string>(kCoordinatesKey, "") == "align_corners";
}

/// With a size that is rounded down, older ONNX releases align the far corner to the size before
/// rounding, and runtimes to the size after.
void refuse_ambiguous_corners(const Node& node, const Dim& extent, float scale) {
  const float size = static_cast<float>(extent.number()) * scale;
  if (!aligns_corners(node) || !extent.is_known() || size == std::floor(size)) return;
  fail_input(
      "before opset 18, align_corners is ambiguous where a scale gives a size of {}; give sizes "
      "instead of scales",
      size);
}

KernelCall resize_kernel(const Node& node) {
  const kernels::ResizeSettings settings = resize_settings(node);
  const Dims from = dims_of(node.input(0));
  const Dims to = dims_of(node.output());
  const SizedStrides input = make_strides(from, dense_strides(from));
  const SizedStrides output = make_strides(to, Dims(to.size()));
  const float filler = node.attributes.real("extrapolation_value", 0);
  const auto first_table = static_cast<int>(kernel_input_count(node));
  const DType dtype = node.output()->dtype();
  const Dim count = product_of(to);
  const auto call_for = [&]<class T>(T) {
    if (settings.mode == kernels::ResizeMode::kNearest) {
      const auto remap =
          Sized<kernels::RemapParams>::of(output, first_table + 1, first_table, kernels::Range{});
      KernelCall call = portable_kernel<kernels::pick_nearest<T>>(
          "resample.h", CppName("pick_nearest", cpp_name<T>()),
          Sized<kernels::NearestParams>::of(remap, input, settings), task_count(count, count));
      call.tables = {
          evaluate_once("Cast", {Tensor::scalar(filler)}, {{"to", info(dtype).onnx_code}})};
      return call;
    }
    Sized<kernels::InterpolateParams> p{{{}, {}, filler, first_table, {}, settings}};
    p.set(p->output, output);
    p.set(p->input, input);
    return portable_kernel<kernels::interpolate<T>>(
        "resample.h", CppName("interpolate", cpp_name<T>()), p,
        task_count(4 * count, extent_of(to, 0, to.size() - 1)),
        sizeof(float) * (1 + kernels::kKeptRows) * to.back());
  };
  return with_float_or_codes(dtype, call_for);
}

Attributes asymmetric_resize(const Node& node, const char* rounding) {
  Attributes attributes = node.attributes;
  if (attributes.get_or<std::string>("mode", "") == "bilinear") attributes.set("mode", "linear");
  attributes.set(kCoordinatesKey, "asymmetric");
  attributes.set("nearest_mode", rounding);
  return attributes;
}

Values rewrite_upsample(Builder& build, const Node& node) {
  Attributes attributes = asymmetric_resize(node, "floor");
  attributes.erase("scales");
  Value* scales =
      node.input(1) != nullptr
          ? node.input(1)
          : build.constant(Tensor::list(node.attributes.get<std::vector<float>>("scales")));
  return {build.add("Resize", {node.input(0), nullptr, scales}, attributes)};
}

/// Opset 10's nearest rounds down where it enlarges and up where it shrinks.
void upgrade_first_resize(Builder& build, Node& node) {
  Value* x = node.input(0);
  Value* scales = node.input(1);
  if (scales == nullptr) fail_input("it needs its scales");
  const bool enlarges =
      scales->constant() != nullptr && std::ranges::all_of(scales->constant()->as_vector<float>(),
                                                           [](float scale) { return scale >= 1; });
  if (!enlarges && node.attributes.get_or<std::string>("mode", "nearest") == "nearest") {
    Value* shrinking = build.add("Min", {scales, build.scalar(1)});
    x = build.add("Resize", {x, nullptr, shrinking}, asymmetric_resize(node, "ceil"));
    scales = build.add("Max", {scales, build.scalar(1)});
  }
  turn_into(node, "Resize", {x, nullptr, scales}, asymmetric_resize(node, "floor"));
}

/// Opset 13 dropped this transformation, which is half_pixel plus a half.
void replace_tf_half_pixel(Attributes& attributes) {
  if (attributes.get_or<std::string>(kCoordinatesKey, "") != "tf_half_pixel_for_nn" ||
      attributes.get_or<std::string>("mode", "nearest") != "nearest") {
    return;
  }
  const auto rounding = attributes.get_or<std::string>("nearest_mode", "round_prefer_floor");
  if (rounding != "floor" && rounding != "round_prefer_floor") return;
  attributes.set(kCoordinatesKey, "half_pixel");
  attributes.set("nearest_mode", rounding == "floor" ? "round_prefer_ceil" : "ceil");
}

void spread_resize_axes(Builder& build, Node& node) {
  const Ints axes = node.attributes.get<Ints>("axes");
  node.attributes.erase("axes");
  const size_t rank = node.input(0)->shape().size();
  const auto spread = [&](size_t position, Value* defaults, int halves) {
    if (Value* given = node.input(position))
      Graph::set_input(node, position, spread_over_axes(build, given, axes, defaults, halves));
  };
  std::vector<float> whole(rank, 0);
  whole.resize(2 * rank, 1);
  spread(1, build.constant(Tensor::list(whole)), 2);
  spread(2, build.constant(Tensor::list(std::vector<float>(rank, 1))), 1);
  spread(3, build.add("Shape", {node.input(0)}), 1);
}

/// Sizes say beyond doubt where the corners go; see refuse_ambiguous_corners().
void replace_scales_by_sizes(Builder& build, Node& node) {
  const Tensor* known = node.input(2)->constant();
  const auto is_whole = [](float scale) { return scale == std::floor(scale); };
  if (known != nullptr && std::ranges::all_of(known->as_vector<float>(), is_whole)) return;
  Value* shape = build.cast(build.add("Shape", {node.input(0)}), DType::kF32);
  Graph::set_input(node, 3, build.cast(build.add("Mul", {shape, node.input(2)}), DType::kS64));
  Graph::set_input(node, 2, nullptr);
}

void upgrade_resize(Graph& graph, Node& node, int opset) {
  if (node.input(0) == nullptr) return;
  Builder build(graph, node);
  if (opset <= 10) upgrade_first_resize(build, node);
  replace_tf_half_pixel(node.attributes);
  if (!resize_extrapolates(node)) Graph::set_input(node, 1, nullptr);
  for (const size_t position : {2, 3}) {
    if (node.input(position) != nullptr && node.input(position)->type.count() == 0)
      Graph::set_input(node, position, nullptr);
  }
  // Opset 17 cannot express these two, so they are refused unless they change nothing.
  if (!node.attributes.flag("antialias")) node.attributes.erase("antialias");
  if (node.input(3) != nullptr) choice_of(node, "keep_aspect_ratio_policy", {"stretch"});
  node.attributes.erase("keep_aspect_ratio_policy");
  if (node.attributes.has("axes")) spread_resize_axes(build, node);
  if (opset >= 18 && aligns_corners(node) && node.input(2) != nullptr)
    replace_scales_by_sizes(build, node);
}

}  // namespace

Dims resize_dims(const Node& node) {
  const Value* x = node.input(0);
  const Value* scales = node.input(2);
  expect_dtype(x, {DType::kF32, DType::kU8, DType::kS8, DType::kU16});
  expect_rank_at_least(x, 1);
  if (resize_extrapolates(node)) expect_resize_floats(node.input(1), "region", 2 * x->rank());
  if ((scales == nullptr) == (node.input(3) == nullptr))
    fail_input("it needs either scales or sizes");
  Dims dims = dims_of(x);
  if (scales == nullptr) {
    Dims sizes = shape_argument(node.input(3), "sizes");
    if (sizes.size() != dims.size()) fail_input("its sizes must hold {} numbers", dims.size());
    for (size_t i = 0; i < dims.size(); ++i) {
      if (dims[i].is(0) && !sizes[i].is(0)) fail_input("axis {} is empty and cannot grow", i);
    }
    return sizes;
  }
  expect_resize_floats(scales, "scales", x->rank());
  const Dims known = elements_of(scales);
  for (size_t i = 0; i < dims.size(); ++i) {
    const float scale = sample_of(scales).values<float>()[i];
    if (known[i].is_known()) refuse_ambiguous_corners(node, dims[i], scale);
    dims[i] = known[i].is_known() ? scaled_dim(dims[i], scale) : Dim::any_size();
  }
  return dims;
}

Operators resize_operators() {
  return {
      {.name = "Resize",
       .max_inputs = 4,
       .attributes = {kCoordinatesKey, "cubic_coeff_a", "exclude_outside", "extrapolation_value",
                      "mode", "nearest_mode"},
       .infer = infer_from_dims<resize_dims>,
       .kernel = resize_kernel,
       .upgrade = upgrade_resize,
       .dims = resize_dims,
       .conditions = resize_conditions,
       .settings = {1, 2, 3},
       .limits = "No antialias, half_pixel_symmetric or keep_aspect_ratio_policy but stretch. "
                 "Before opset 18, scales with align_corners must give whole sizes"},
      {.name = "Upsample",
       .max_inputs = 2,
       .attributes = {"mode", "scales"},
       .rewrite = rewrite_upsample},
  };
}

}  // namespace quantc::inline ops
