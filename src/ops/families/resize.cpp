#include "ops/resize.h"

#include <cmath>

#include "kernels/generic/resample.h"
#include "ops/builder.h"
#include "ops/copy_kernels.h"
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
  if (!dim.is_known()) return Dim::any_size();
  return static_cast<int64_t>(static_cast<float>(dim.number()) * scale);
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

Dims resize_dims(const Node& node) {
  const Value* x = node.input(0);
  const Value* scales = node.input(2);
  expect_dtype(x, {DType::kF32, DType::kU8, DType::kS8});
  expect_rank_at_least(x, 1);
  check_resize_settings(node);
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

KernelCall nearest_resize_call(const Node& node, const std::vector<ResizeAxis>& axes,
                               float filler) {
  std::vector<Ints> sources;
  for (const ResizeAxis& axis : axes) {
    Ints& list = sources.emplace_back();
    for (size_t i = 0; i < axis.outside.size(); ++i)
      list.push_back(axis.outside[i] ? -1 : axis.sources[i]);
  }
  const Attributes to{{"to", info(node.output()->dtype()).onnx_code}};
  return remap_call(node, sources, evaluate_once("Cast", {Tensor::scalar(filler)}, to));
}

KernelCall resize_kernel(const Node& node) {
  const std::vector<ResizeAxis> axes = resize_axes(node);
  kernels::InterpolateParams params{{},
                                    {},
                                    node.attributes.real("extrapolation_value", 0),
                                    static_cast<int>(kernel_input_count(node))};
  if (std::ranges::count(axes, 1, &ResizeAxis::taps) == std::ssize(axes))
    return nearest_resize_call(node, axes, params.filler);
  const Ints strides = dense_strides(node.input(0)->shape());
  std::vector<int32_t> offsets;
  std::vector<float> weights;
  Ints starts;
  int64_t work = node.output()->type.count();
  for (size_t i = 0; i < axes.size(); ++i) {
    const ResizeAxis& axis = axes[i];
    starts.push_back(std::ssize(offsets));
    params.taps[i] = axis.taps;
    work *= axis.taps;
    for (size_t j = 0; j < axis.sources.size(); ++j) {
      const bool outside = axis.outside[j / static_cast<size_t>(axis.taps)];
      offsets.push_back(outside ? -1 : static_cast<int32_t>(axis.sources[j] * strides[i]));
    }
    weights.insert(weights.end(), axis.weights.begin(), axis.weights.end());
  }
  const Shape& shape = node.output()->shape();
  params.output = make_strides(shape, starts);
  const auto call_for = [&]<class T>(T) {
    return portable_kernel<kernels::interpolate<T>>(
        "resample.h", CppName("interpolate", cpp_name<T>()), params,
        task_count(work, extent_of(shape, 0, shape.size() - 1)));
  };
  const DType dtype = node.output()->dtype();
  KernelCall call = dtype == DType::kU8 ? call_for(uint8_t{}) : call_for(float{});
  if (dtype == DType::kS8) call = call_for(int8_t{});
  call.scratch_bytes = sizeof(float) * static_cast<size_t>(shape.back());
  call.tables = {Tensor::list(offsets), Tensor::list(weights)};
  return call;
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
       .limits = "No antialias, half_pixel_symmetric or keep_aspect_ratio_policy but stretch. "
                 "Before opset 18, scales with align_corners must give whole sizes"},
      {.name = "Upsample",
       .max_inputs = 2,
       .attributes = {"mode", "scales"},
       .rewrite = rewrite_upsample},
  };
}

}  // namespace quantc::inline ops
