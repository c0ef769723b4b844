#include <cmath>

#include "kernels/generic/sequence.h"
#include "ops/builder.h"
#include "ops/families.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

Values rewrite_constant_of_shape(Builder& build, const Node& node) {
  const Tensor value = node.attributes.get_or("value", Tensor::scalar(0.0F));
  if (value.count() != 1) fail_input("its value must be a single number");
  return {build.add("Expand", {build.constant(value.reshaped({})), node.input(0)})};
}

template <class T>
int64_t range_length(const Node& node) {
  const auto argument = [&](size_t i) { return known_tensor(node.input(i))->as_vector<T>()[0]; };
  if (argument(2) == 0) fail_input("its step is 0");
  // The difference is taken in the arguments' own type, as the standard has it.
  const auto distance = static_cast<double>(kernels::Sub::apply(argument(1), argument(0)));
  const double length = std::ceil(distance / static_cast<double>(argument(2)));
  if (!(length <= kMaxElements)) fail_input("it would have {} elements", length);
  return static_cast<int64_t>(std::max(length, 0.0));
}

Dims range_dims(const Node& node) {
  const DType dtype = node.input(0)->dtype();
  expect_dtype(node.input(0), {DType::kF32, DType::kS32, DType::kS64});
  for (const Value* input : node.inputs()) {
    expect_dtype(input, {dtype});
    expect_independent_of_data(input, "bounds");
    if (input->type.count() != 1) fail_input("its bounds and step must be single numbers");
  }
  if (std::ranges::all_of(node.inputs(), known_tensor))
    return {dtype == DType::kF32 ? range_length<float>(node) : range_length<int64_t>(node)};
  const auto argument = [&](size_t i) {
    Dim element = elements_of(node.input(i))[0];
    if (dtype != DType::kF32) return element;
    const Dim whole = Dim::of(Operation::kFromFloat, element);
    return Dim::of(Operation::kToFloat, whole) == element ? whole : Dim::any_number();
  };
  if (argument(0).is(0) && argument(2).is(1)) return {max(argument(1), 0)};
  return {max((argument(0) - argument(1)) / argument(2) * -1, 0)};
}

KernelCall range_kernel(const Node& node) {
  const Dim count = count_of(node.output());
  return with_storage_type(node.output()->dtype(), [&]<class T>(T) {
    return portable_kernel<kernels::arithmetic_sequence<T>>(
        "sequence.h", CppName("arithmetic_sequence", cpp_name<T>()),
        Sized<kernels::MapParams>::of(count), task_count(count, count));
  });
}

/// Opset 27's stash_type is for float16, whose sequences we always make in float32.
void upgrade_range(Graph& /*graph*/, Node& node, int /*opset*/) {
  node.attributes.erase("stash_type");
}

Values rewrite_one_hot(Builder& build, const Node& node) {
  const int rank = node.input(0)->rank() + 1;
  const size_t axis = normalize_axis(node.attributes.integer("axis", -1), rank);
  if (node.input(2)->shape() != Shape{2}) fail_input("its values must be a list of two");
  Value* zero = build.number(0, DType::kS64);
  Value* one = build.number(1, DType::kS64);
  Value* depth = build.reshape(build.cast(node.input(1), DType::kS64), {});
  Value* indices =
      build.unsqueeze(build.cast(node.input(0), DType::kS64), {static_cast<int64_t>(axis)});
  indices = build.add(
      "Where", {build.add("Less", {indices, zero}), build.add("Add", {indices, depth}), indices});
  Ints along_axis(static_cast<size_t>(rank), 1);
  along_axis[axis] = -1;
  Value* classes = build.reshape(build.add("Range", {zero, depth, one}), along_axis);
  return {build.add(
      "Where", {build.add("Equal", {indices, classes}), build.add("Gather", {node.input(2), one}),
                build.add("Gather", {node.input(2), zero})})};
}

Values rewrite_trilu(Builder& build, const Node& node) {
  Value* x = node.input(0);
  expect_rank_at_least(x, 2);
  expect_single(node.input(1));
  const size_t rank = x->shape().size();
  Value* rows = build.unsqueeze(build.positions(x, rank - 2), {1});
  Value* diagonals = build.add("Sub", {build.positions(x, rank - 1), rows});
  Value* edge =
      node.input(1) != nullptr ? build.reshape(node.input(1), {}) : build.number(0, DType::kS64);
  const bool upper = node.attributes.integer("upper", 1) != 0;
  Value* kept = build.add(upper ? "GreaterOrEqual" : "LessOrEqual", {diagonals, edge});
  // ONNX Runtime has no Where that chooses between bools.
  if (x->dtype() == DType::kBool) return {build.add("And", {kept, x})};
  return {build.add("Where", {kept, x, build.number(0, x->dtype())})};
}

Values rewrite_size(Builder& build, const Node& node) {
  return {build.add("ReduceProd", {build.add("Shape", {node.input(0)})}, {{"keepdims", 0}})};
}

}  // namespace

Operators generator_operators() {
  return {
      {.name = "ConstantOfShape", .attributes = {"value"}, .rewrite = rewrite_constant_of_shape},
      {.name = "OneHot",
       .min_inputs = 3,
       .max_inputs = 3,
       .attributes = {"axis"},
       .rewrite = rewrite_one_hot},
      {.name = "Range",
       .min_inputs = 3,
       .max_inputs = 3,
       .infer = infer_from_dims<range_dims>,
       .kernel = range_kernel,
       .upgrade = upgrade_range,
       .dims = range_dims,
       .settings = {1}},
      {.name = "Size", .rewrite = rewrite_size},
      {.name = "Trilu", .max_inputs = 2, .attributes = {"upper"}, .rewrite = rewrite_trilu},
  };
}

}  // namespace quantc::inline ops
