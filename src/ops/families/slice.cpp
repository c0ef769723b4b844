#include "ops/slice.h"

#include "ops/builder.h"
#include "ops/copy_kernels.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

SliceAxis slice_axis(const Dim& extent, const Dim& start, const Dim& end, const Dim& given_step) {
  if (given_step.is(0)) fail_input("its step is 0");
  if (extent.is(0)) return {};
  if (!given_step.is_known()) return {.length = Dim::any_size()};
  const bool rises = given_step.number() > 0;
  const auto place = [&](const Dim& position, const Dim& low, const Dim& high) {
    if (position.is_known() &&
        (position.number() >= kMaxElements || position.number() < -kMaxElements))
      return position.number() > 0 ? high : low;
    return select(is_less(position, 0), max(position + extent, low), min(position, high));
  };
  const int64_t step = std::clamp(given_step.number(), -kMaxElements, kMaxElements);
  const Dim first = place(start, 0, rises ? extent : extent - 1);
  const Dim distance = rises ? place(end, 0, extent) - first : first - place(end, -1, extent - 1);
  const Dim length = ceil_div(start.is(0) && rises ? distance : max(distance, 0), std::abs(step));
  // The stride of a single element could overflow.
  return length.is(0) ? SliceAxis() : SliceAxis{first, length.is(1) ? 1 : step, length};
}

/// Starts and ends may come from the data.
std::vector<SliceAxis> own_axes(const Node& node) {
  if (node.input(4) != nullptr) expect_independent_of_data(node.input(4), "steps");
  return slice_axes(node, dims_of(node.input(0)), [](const Value* list) {
    if (follows_from_shapes(list)) return shape_argument(list, "starts, ends or steps");
    expect_dtype(list, {DType::kS64, DType::kS32});
    if (list->rank() > 1 || list->type.count() < 1 || list->type.count() > kernels::kMaxRank)
      fail_input("its starts and ends must be short lists of known length");
    return elements_of(list);
  });
}

Dims slice_dims(const Node& node) {
  Dims dims;
  const bool reads_data =
      !std::ranges::all_of(std::span(node.inputs()).subspan(1), follows_from_shapes);
  for (const SliceAxis& axis : own_axes(node)) {
    const bool is_found = reads_data && axis.length.is_anonymous();
    dims.push_back(is_found ? found_size(node.output(), dims.size()) : axis.length);
  }
  return dims;
}

std::optional<StridedRead> sliced_read(const Node& node, const Dims& strides) {
  const std::vector<SliceAxis> axes = own_axes(node);
  StridedRead read{strides};
  for (size_t i = 0; i < axes.size(); ++i) {
    read.origin = read.origin + axes[i].first * strides[i];
    read.strides[i] = strides[i] * axes[i].step;
  }
  return read;
}

KernelCall slice_kernel(const Node& node) {
  return strided_copy_call(node, sliced_read(node, dense_strides(dims_of(node.input(0)))).value());
}

void upgrade_slice(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "starts", 1);
  attribute_to_input(graph, node, "ends", 2);
  attribute_to_input(graph, node, "axes", 3);
}

/// The length of each part of a Split, as a list of one.
Values split_lengths(Builder& build, const Node& node, size_t axis) {
  const int64_t extent = node.input(0)->shape()[axis];
  const int64_t parts = std::ssize(node.outputs());
  if (node.input(1) == nullptr) {
    if (node.attributes.integer("num_outputs", parts) != parts)
      fail_input("num_outputs does not match its {} outputs", parts);
    if (extent != kUnknown && extent % parts != 0 && !node.attributes.has("num_outputs"))
      fail_input("an axis of {} does not make {} equal parts", extent, parts);
    Value* total = build.dimensions(node.input(0), axis, axis + 1);
    Value* rounded_up = build.add("Add", {total, build.ints({parts - 1})});
    Values equal(node.outputs().size(), build.add("Div", {rounded_up, build.ints({parts})}));
    return equal;
  }
  expect_dtype(node.input(1), {DType::kS64});
  expect_independent_of_data(node.input(1), "lengths");
  if (node.input(1)->shape() != Shape{parts})
    fail_input("it needs one length for each of its {} outputs", parts);
  Values lengths;
  Dim total = 0;
  for (const Dim& length : elements_of(node.input(1))) {
    if (length.is_known() && length.number() < 0)
      fail_input("a part has length {}", length.number());
    total = total + length;
    lengths.push_back(build.add("Gather", {node.input(1), build.ints({std::ssize(lengths)})}));
  }
  if (!may_equal(total.extent(), extent))
    fail_input("its parts add up to {}, but the axis has {}", total.extent(), extent);
  return lengths;
}

Values rewrite_split(Builder& build, const Node& node) {
  const size_t axis = normalize_axis(node.attributes.integer("axis", 0), node.input(0)->rank());
  Value* axes = build.ints({static_cast<int64_t>(axis)});
  Value* start = build.ints({0});
  Values parts;
  for (Value* length : split_lengths(build, node, axis)) {
    Value* end = build.add("Add", {start, length});
    // Fixed bounds are plain constants, for the passes that run ahead of folding.
    if (node.input(1) != nullptr && node.input(1)->constant() != nullptr)
      end = build.constant(*known_tensor(end));
    parts.push_back(build.add("Slice", {node.input(0), start, end, axes}));
    start = end;
  }
  return parts;
}

void upgrade_split(Graph& graph, Node& node, int /*opset*/) {
  attribute_to_input(graph, node, "split", 1);
}

}  // namespace

std::vector<SliceAxis> slice_axes(const Node& node, const Dims& dims,
                                  const std::function<Dims(const Value*)>& argument) {
  const Dims starts = argument(node.input(1));
  const Dims ends = argument(node.input(2));
  const Dims steps = node.input(4) != nullptr ? argument(node.input(4)) : Dims(starts.size(), 1);
  Ints axes = node.input(3) != nullptr ? constant_integers(node.input(3), "axes") : Ints{};
  while (node.input(3) == nullptr && axes.size() < starts.size()) axes.push_back(std::ssize(axes));
  if (ends.size() != starts.size() || steps.size() != starts.size() || axes.size() != starts.size())
    fail_input("its starts, ends, axes and steps differ in length");
  axis_mask(axes, node.input(0)->rank());  // refuses repeats
  std::vector<SliceAxis> all;
  for (const Dim& dim : dims) all.push_back({.length = dim});
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normalize_axis(axes[i], node.input(0)->rank());
    all[axis] = slice_axis(dims[axis], starts[i], ends[i], steps[i]);
  }
  return all;
}

Operators slice_operators() {
  return {
      {.name = "Slice",
       .min_inputs = 3,
       .max_inputs = 5,
       .infer = infer_from_dims<slice_dims>,
       .kernel = slice_kernel,
       .upgrade = upgrade_slice,
       .moves_elements = true,
       .strided = sliced_read,
       .dims = slice_dims,
       .settings = {1, 2, 3, 4}},
      {.name = "Split",
       .max_inputs = 2,
       .attributes = {"axis", "num_outputs"},
       .upgrade = upgrade_split,
       .rewrite = rewrite_split,
       .needs_all_outputs = true},
  };
}

}  // namespace quantc::inline ops
