#include "passes/bounded_node.h"

#include <cmath>

#include "ops/bounded.h"
#include "ops/reduce.h"
#include "ops/shape_rules.h"
#include "ops/slice.h"

namespace quantc::passes {
namespace {

[[noreturn]] void refuse_axis() {
  fail_input("it works along an axis whose size depends on the data, which is not supported");
}

Values same_node(const BoundedNode& at, const Values& inputs) {
  return at.build.add_with_results(at.node.outputs().size(), at.node.op, inputs,
                                   at.node.attributes);
}

size_t axis_attribute(const BoundedNode& at, int64_t usual) {
  return normalize_axis(at.node.attributes.integer("axis", usual), at.node.input(0)->rank());
}

/// A value that no real one loses to.
Value* loser(const BoundedNode& at, bool to_the_largest) {
  return with_numeric_type(at.node.input(0)->dtype(), [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
      return at.build.scalar(to_the_largest ? -INFINITY : INFINITY);
    return at.build.constant(Tensor::scalar<T>(to_the_largest ? Limits::lowest() : Limits::max()));
  });
}

/// The first input, with `filler` in the padding of one axis.
Value* masked_along(const BoundedNode& at, Value* x, size_t axis, Value* filler) {
  Dims real(at.inputs[0].dims.size());
  real[axis] = at.inputs[0].dims[axis];
  return at.masked(x, real, filler);
}

Values bound_pointwise(const BoundedNode& at) {
  Values inputs = at.node.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->rank() <= std::ssize(at.result))
      inputs[i] = at.aligned(inputs[i], at.inputs[i].dims, at.result);
  }
  return same_node(at, inputs);
}

/// For an operator that keeps the rows of its first input apart, ahead of `first_mixed`.
Values bound_rows(const BoundedNode& at, size_t first_mixed) {
  const Dims& dims = at.inputs[0].dims;
  if (depend_on_data({dims.begin() + static_cast<ptrdiff_t>(first_mixed), dims.end()}))
    refuse_axis();
  for (const RealValue& other : std::span(at.inputs).subspan(1)) {
    if (depend_on_data(other.dims) || depend_on_data(other.elements.value_or(Dims())))
      refuse_axis();
  }
  return same_node(at, at.node.inputs());
}

Values bound_product(const BoundedNode& at) {
  const size_t rank = at.inputs[0].dims.size();
  if (at.node.attributes.flag("transA") ||
      (at.inputs[1].dims.size() > 2 && rank > 2 && at.inputs[0].dims[rank - 3].depends_on_data()))
    refuse_axis();
  return bound_rows(at, rank - 1);
}

Values bound_shape(const BoundedNode& at) {
  const Trace& trace = at.node.output()->trace;
  return {at.state.sizes.counts(at.build, trace.elements)};
}

Values bound_reduction(const BoundedNode& at) {
  const std::string& op = at.node.op;
  const std::vector<bool> reduced = reduced_axes(at.node);
  Dims real = at.inputs[0].dims;
  for (size_t axis = 0; axis < real.size(); ++axis) real[axis] = reduced[axis] ? real[axis] : 1;
  Values inputs = at.node.inputs();
  const DType dtype = inputs[0]->dtype();
  const bool is_arithmetic = op == "ReduceSum" || op == "ReduceMean" || op == "ReduceProd";
  inputs[0] = at.masked(inputs[0], real,
                        is_arithmetic ? at.build.number(op == "ReduceProd" ? 1 : 0, dtype)
                                      : loser(at, op != "ReduceMin"));
  if (op != "ReduceMean" || !depend_on_data(real)) return same_node(at, inputs);
  Ints axes;
  for (size_t axis = 0; axis < real.size(); ++axis) {
    if (reduced[axis]) axes.push_back(static_cast<int64_t>(axis));
  }
  Value* sum = at.build.add("ReduceSum", {inputs[0], at.build.ints(axes)},
                            {{"keepdims", at.node.attributes.integer("keepdims", 1)}});
  return {at.build.add("Div", {sum, at.build.cast(at.count(product_of(real)), dtype)})};
}

/// The operators that go along one axis.
Values bound_line(const BoundedNode& at) {
  const Node& node = at.node;
  Values inputs = node.inputs();
  if (node.op == "CumSum") {
    inputs[0] = at.masked(inputs[0], at.inputs[0].dims, at.build.number(0, inputs[0]->dtype()));
    return same_node(at, inputs);
  }
  const size_t axis = axis_attribute(at, node.op.starts_with("Arg") ? 0 : -1);
  Value* filler = loser(at, node.op != "ArgMin" && node.attributes.integer("largest", 1) != 0);
  if (node.op == "TopK") {
    const Dim kept = at.bound(at.result[axis]);
    inputs[0] = at.take(inputs[0], axis, 0, at.inputs[0].dims[axis],
                        max(kept, dims_of(inputs[0])[axis]), filler);
    inputs[1] = at.build.sizes({kept});
  } else {
    inputs[0] = masked_along(at, inputs[0], axis, filler);
  }
  return same_node(at, inputs);
}

Values with_count(const BoundedNode& at, const char* op, const Values& inputs, size_t axis) {
  Values results = at.build.add_with_results(2, op, inputs, at.node.attributes);
  at.state.sizes.define(at.result[axis], results[1], dims_of(results[0])[axis]);
  at.state.plain_indices.insert(results[0]);
  return results;
}

Values bound_non_zero(const BoundedNode& at) {
  Value* x = at.node.input(0);
  return with_count(at, kBoundedNonZero,
                    {at.masked(x, at.inputs[0].dims, at.build.number(0, x->dtype()))}, 1);
}

Values bound_suppression(const BoundedNode& at) {
  Values inputs = at.node.inputs();
  inputs[1] = at.masked(inputs[1], at.inputs[1].dims, at.build.scalar(-INFINITY));
  const Dims scores = dims_of(inputs[1]);
  inputs[0] = at.padded_to(inputs[0], {scores[0], scores[2], 4});
  return with_count(at, kBoundedSuppression, inputs, 0);
}

Values bound_roi_align(const BoundedNode& at) {
  if (depend_on_data(at.inputs[0].dims)) refuse_axis();
  const Dim& regions = at.result[0];
  const auto fitted = [&](size_t input, Value* filler) {
    return at.take(at.node.input(input), 0, 0, regions, at.bound(regions), filler);
  };
  return same_node(at, {at.node.input(0), fitted(1, at.build.scalar(NAN)),
                        fitted(2, at.build.number(0, DType::kS64))});
}

/// The real extents of the axes that a gather's or scatter's indices refer to.
Dims indexed_extents(const BoundedNode& at) {
  const Dims& data = at.inputs[0].dims;
  if (!at.node.op.ends_with("ND")) return {data[axis_attribute(at, 0)]};
  const auto first = data.begin() + at.node.attributes.integer("batch_dims", 0);
  if (depend_on_data({data.begin(), first})) refuse_axis();
  return {first, first + at.inputs[1].dims.back().number()};
}

/// Counted from the front, and with zeros for padding.
Value* safe_indices(const BoundedNode& at) {
  Value* indices = at.node.input(1);
  const Dims extents = indexed_extents(at);
  if (at.state.plain_indices.contains(indices)) return indices;
  Builder& build = at.build;
  Value* zero = build.number(0, indices->dtype());
  indices = at.masked(indices, at.inputs[1].dims, zero);
  if (!depend_on_data(extents)) return indices;
  Value* ends = extents.size() == 1 ? at.count(extents[0]) : at.state.sizes.counts(build, extents);
  return build.add("Where",
                   {build.add("Less", {indices, zero}),
                    build.add("Add", {indices, build.cast(ends, indices->dtype())}), indices});
}

/// The indices of an ...Elements operator may be no larger than its data, but along its axis.
Value* within_data(const BoundedNode& at, Value* indices) {
  if (!at.node.op.ends_with("Elements")) return indices;
  Dims bounds = dims_of(indices);
  for (size_t axis = 0; axis < bounds.size(); ++axis) {
    if (axis != axis_attribute(at, 0))
      bounds[axis] = min(bounds[axis], dims_of(at.node.input(0))[axis]);
  }
  return at.padded_to(indices, bounds);
}

Values bound_gather(const BoundedNode& at) {
  return same_node(at, {at.node.input(0), within_data(at, safe_indices(at))});
}

/// The padding repeats the last update, or else adds 0 or multiplies by 1.
Values bound_scatter(const BoundedNode& at) {
  Value* data = at.node.input(0);
  Value* indices = within_data(at, safe_indices(at));
  Dims entries = at.inputs[1].dims;
  Dims bounds = dims_of(indices);
  if (at.node.op == "ScatterND") {
    const Dims whole = dims_of(data);
    const int64_t depth = entries.back().number();
    entries.pop_back();
    bounds.pop_back();
    bounds.insert(bounds.end(), whole.begin() + depth, whole.end());
  }
  Value* updates = at.padded_to(at.node.input(2), bounds);
  if (!depend_on_data(entries)) return same_node(at, {data, indices, updates});
  if (const int reduction = choice_of(at.node, "reduction", {"none", "add", "mul"}); reduction > 0)
    return same_node(at,
                     {data, indices,
                      at.masked(updates, entries, at.build.number(reduction - 1, data->dtype()))});
  Value* scattered = same_node(
      at, {data, at.masked(indices, entries, nullptr), at.masked(updates, entries, nullptr)})[0];
  Value* has_entries = at.build.add("Less", {at.count(0), at.count(product_of(entries))});
  return {at.build.add("Where", {has_entries, scattered, data})};
}

/// Each number of a list that comes from the data, as the difference of two sizes.
Dims found_numbers(const BoundedNode& at, Value* list) {
  Builder& build = at.build;
  Dims numbers;
  for (int64_t i = 0; i < list->type.count(); ++i) {
    Value* number =
        build.add("Gather", {build.reshape(build.cast(list, DType::kS64), {-1}), at.count(i)});
    const auto part = [&](int sign) {
      Value* clipped = build.add("Clip", {number, at.count(-kMaxElements), at.count(kMaxElements)});
      Value* size = build.add("Max", {build.add("Mul", {clipped, at.count(sign)}), at.count(0)});
      at.state.sizes.define(found_size(size, 0), size, kMaxElements);
      return found_size(size, 0);
    };
    const Dim positive = part(1);
    numbers.push_back(positive - part(-1));
  }
  return numbers;
}

Values bound_slice(const BoundedNode& at) {
  const Values& inputs = at.node.inputs();
  const Dims& dims = at.inputs[0].dims;
  bool reads_data = false;
  const std::vector<SliceAxis> axes = slice_axes(at.node, dims, [&](const Value* list) {
    const auto position = std::find(inputs.begin() + 1, inputs.end(), list);
    const std::optional<Dims>& elements = at.inputs[position - inputs.begin()].elements;
    reads_data = reads_data || !elements;
    return elements ? *elements : found_numbers(at, *position);
  });
  Value* x = inputs[0];
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const auto& [first, step, length] = axes[axis];
    if (reads_data && at.result[axis] == found_size(at.node.output(), axis))
      at.state.sizes.define(at.result[axis], at.count(length), at.bound(dims[axis]));
    if (!first.is(0) || !step.is(1))
      x = at.take(x, axis, first, dims[axis], at.bound(at.result[axis]), nullptr, step.number());
  }
  return {x};
}

Values bound_pad(const BoundedNode& at) {
  const int mode = choice_of(at.node, "mode", {"constant", "edge", "reflect"});
  if (mode == 2) return bound_rows(at, 1);
  Value* x = at.node.input(0);
  Value* filler = at.node.input(2) != nullptr ? at.node.input(2) : at.build.number(0, x->dtype());
  for (size_t axis = 0; axis < at.result.size(); ++axis) {
    const Dim& real = at.inputs[0].dims[axis];
    const Dim before = at.inputs[1].elements.value_or(Dims()).at(axis);
    if (!before.is(0) || real != at.result[axis])
      x = at.take(x, axis, 0 - before, real, at.bound(at.result[axis]),
                  mode == 0 ? filler : nullptr);
  }
  return {x};
}

/// Expand and Tile.
Values bound_repetition(const BoundedNode& at) {
  Dims from = at.inputs[0].dims;
  from.insert(from.begin(), at.result.size() - from.size(), 1);
  Dims setting(from.size(), 1);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const Dim& wanted = at.result[axis];
    if (!depend_on_data({from[axis], wanted})) {
      setting[axis] = at.node.op == "Tile" ? wanted / from[axis] : wanted;
    } else if (at.node.op == "Tile" && !from[axis].is(1) && from[axis] != wanted) {
      refuse_axis();
    }
  }
  Value* x = same_node(at, {at.node.input(0), at.build.sizes(setting)})[0];
  for (size_t axis = 0; axis < from.size(); ++axis) {
    // A count that only a run knows also keeps a large constant out of the library.
    if (from[axis] != at.result[axis] && depend_on_data({from[axis], at.result[axis]}))
      x = at.take(x, axis, 0, min(from[axis], at.result[axis]), at.bound(at.result[axis]));
  }
  return {x};
}

Values bound_range(const BoundedNode& at) {
  Builder& build = at.build;
  Value* positions =
      build.add("Range", {at.count(0), at.count(at.bound(at.result[0])), at.count(1)});
  Value* steps =
      build.add("Mul", {build.cast(positions, at.node.input(0)->dtype()), at.node.input(2)});
  return {build.add("Add", {steps, at.node.input(0)})};
}

Values bound_concat(const BoundedNode& at) {
  Builder& build = at.build;
  const size_t axis = axis_attribute(at, 0);
  Values parts;
  Dims lengths;
  for (size_t i = 0; i < at.inputs.size(); ++i) {
    if (at.inputs[i].dims[axis].is(0)) continue;
    Dims bounds = at.state.sizes.bounds(at.result);
    bounds[axis] = at.bound(lengths.emplace_back(at.inputs[i].dims[axis]));
    parts.push_back(at.padded_to(at.node.input(i), bounds));
  }
  if (parts.empty()) return {at.node.input(0)};
  Value* joined = same_node(at, parts)[0];
  if (!depend_on_data({lengths.begin(), lengths.end() - 1})) return {joined};
  Values are_real;
  for (const Dim& length : lengths) {
    Value* all =
        build.add("Expand", {build.number(1, DType::kBool), build.sizes({at.bound(length)})});
    are_real.push_back(at.masked(all, {length}, build.number(0, DType::kBool)));
  }
  Value* positions = build.add_with_results(2, kBoundedNonZero, {build.join(are_real)})[0];
  return {build.add("Gather", {joined, build.reshape(positions, {-1})},
                    {{"axis", static_cast<int64_t>(axis)}})};
}

/// Views and Transpose.
Values bound_rearrangement(const BoundedNode& at) {
  Value* x = at.node.input(0);
  Value* result = at.node.op == "Transpose" ? same_node(at, {x})[0]
                                            : at.reshaped(x, at.inputs[0].dims, at.result);
  if (at.state.plain_indices.contains(x) && result->producer()->op != kRepack)
    at.state.plain_indices.insert(result);
  return {result};
}

}  // namespace

Values bounded_results(const BoundedNode& at) {
  static const std::map<std::string_view, Values (*)(const BoundedNode&)> rules{
      {"ArgMax", bound_line},
      {"ArgMin", bound_line},
      {"Concat", bound_concat},
      {"CumSum", bound_line},
      {"Expand", bound_repetition},
      {"Gemm", bound_product},
      {"LogSoftmax", bound_line},
      {"MatMul", bound_product},
      {"MatMulInteger", bound_product},
      {"NonMaxSuppression", bound_suppression},
      {"NonZero", bound_non_zero},
      {"Pad", bound_pad},
      {"Range", bound_range},
      {"RoiAlign", bound_roi_align},
      {"Shape", bound_shape},
      {"Slice", bound_slice},
      {"Softmax", bound_line},
      {"Tile", bound_repetition},
      {"TopK", bound_line},
      {"Transpose", bound_rearrangement}};
  const std::string& op = at.node.op;
  if (rules.contains(op)) return rules.at(op)(at);
  if (operator_of(at.node).is_pointwise) return bound_pointwise(at);
  if (operator_of(at.node).is_view) return bound_rearrangement(at);
  if (op.starts_with("Reduce")) return bound_reduction(at);
  if (op.starts_with("Gather")) return bound_gather(at);
  if (op.starts_with("Scatter")) return bound_scatter(at);
  if (op == "QuantizeLinear" || op == "DequantizeLinear") return bound_rows(at, at.result.size());
  if (op == "LayerNormalization") return bound_rows(at, axis_attribute(at, -1));
  if (op.starts_with("Conv") || op.ends_with("Pool") || op == "InstanceNormalization")
    return bound_rows(at, 1);
  if (op == "DynamicQuantizeLinear") {
    Value* x = at.node.input(0);
    return same_node(at, {at.masked(x, at.inputs[0].dims, at.build.scalar(0))});
  }
  refuse_axis();
}

}  // namespace quantc::passes
