#include "codegen/plan/layouts.h"

#include <algorithm>

#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

bool is_signed(const Value* value) { return value->dtype() == DType::kS8; }

}  // namespace

Operand Layouts::dense(const Value* value, bool shifted) {
  const Dims shape = dims(value);
  const size_t axis = last_axis(value);
  return find_or_copy(value, shifted, axis, [&](const Dims& strides) {
    return shape.empty() || stride_between_rows(shape, strides, axis) == shape[axis];
  });
}

Operand Layouts::rows(const Value* value, size_t axis) {
  if (value == nullptr) return {};
  return find_or_copy(value, is_signed(value), axis, [&](const Dims& strides) {
    return stride_between_rows(dims(value), strides, axis).has_value();
  });
}

Operand Layouts::along(const Value* value, std::optional<size_t> axis) {
  return find_or_copy(
      value, is_signed(value), axis ? *axis : run_axis(value),
      [&](const Dims& strides) { return !axis || runs_along(dims(value), strides, *axis); });
}

Layouts::Scattered Layouts::scattered(const Value* value) {
  if (is_scattered(value)) return scattered_.at(value);
  const View& view = held_views(value).front();
  return {view, SplitAxes::of(dims(value), view.strides)};
}

void Layouts::define_scattered(const Value* value, Scattered place) {
  if (const auto strides = place.axes.whole_strides(dims(value))) {
    place.view.strides = *strides;
    define_as(value, place.view);
  } else {
    scattered_.emplace(value, std::move(place));
  }
}

size_t Layouts::run_axis(const Value* value) {
  if (is_scattered(value)) return placement_.wants_pixels(value) ? 1 : last_axis(value);
  const Dims shape = dims(value);
  const Dims& strides = held_views(value).front().strides;
  size_t axis = last_axis(value);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i].is(1)) continue;
    if (strides[i].is(1)) return i;
    axis = i;
  }
  return axis;
}

Operand Layouts::define(const Value* value, size_t axis) {
  const Placement::Home* home = placement_.home_of(value);
  const bool in_place = home != nullptr && stride_between_rows(dims(value), home->strides, axis);
  return define_as(
      value, in_place ? view_of(*home) : allocate(value, dims(value), axis, is_signed(value)));
}

Operand Layouts::define_along(const Value* value, size_t axis) {
  const Placement::Home* home = placement_.home_of(value);
  return home != nullptr && runs_along(dims(value), home->strides, axis)
             ? define_as(value, view_of(*home))
             : define(value, axis);
}

Operand Layouts::define_pixels(const Value* value, size_t axis) {
  Dims padded = dims(value);
  if (is_8bit(value->dtype())) padded[axis] = max(padded[axis], least_pixel_bytes_);
  return define_as(value, allocate(value, padded, axis, is_signed(value)));
}

Operand Layouts::define_apart(const Value* value, Dims strides) {
  View view = allocate(value, dims(value), 0, is_signed(value));
  view.strides = std::move(strides);
  return define_as(value, std::move(view));
}

Operand Layouts::define_as(const Value* value, View view) {
  return {value, dims(value), held_[value].emplace_back(std::move(view))};
}

Operand Layouts::temporary(const Value* value, const Dims& shape) {
  return {value, shape, allocate(value, shape, 1, is_signed(value))};
}

void Layouts::join(const Node& concat) {
  const Placement::Home& whole = *placement_.home_of(concat.output());
  const std::vector<Placement::Home> slots = placement_.slots(concat, whole);
  for (size_t i = 0; i < slots.size(); ++i) {
    const View slot = view_of(slots[i]);
    if (is_scattered(concat.input(i)) || std::ranges::count(views_of(concat.input(i)), slot) == 0)
      copy_to(concat.input(i), slot);
  }
  define_as(concat.output(), view_of(whole));
}

void Layouts::copy(Operand from, Operand to) {
  if (!product_of(from.shape).is(0))
    schedule_.steps.push_back({StepKind::kCopy, {}, {std::move(from)}, {std::move(to)}});
}

std::vector<View>& Layouts::views_of(const Value* value) {
  if (is_scattered(value))
    copy_to(value,
            allocate(value, dims(value), run_axis(value), scattered_.at(value).view.shifted));
  return held_views(value);
}

std::vector<View>& Layouts::held_views(const Value* value) {
  std::vector<View>& views = held_[value];
  if (views.empty() && value->constant() != nullptr) {
    views.push_back(allocate(value, dims(value), last_axis(value), false));
    schedule_.buffers.back().constant = value->constant();
  }
  if (views.empty()) fail_internal("{} is read before it is computed", value->name());
  return views;
}

Operand Layouts::find_or_copy(const Value* value, bool shifted, size_t axis,
                              const std::function<bool(const Dims&)>& suits) {
  for (const View& view : is_scattered(value) ? held_[value] : views_of(value)) {
    if (view.shifted == shifted && suits(view.strides)) return {value, dims(value), view};
  }
  return copy_to(value, allocate(value, dims(value), axis, shifted));
}

Operand Layouts::copy_to(const Value* value, View view) {
  auto [from, axes] = scattered(value);
  from.strides = axes.strides;
  copy({value, axes.extents, from},
       {value,
        axes.extents,
        {view.buffer, view.origin, axes.strides_within(view.strides), view.shifted}});
  return define_as(value, std::move(view));
}

View Layouts::allocate(const Value* value, const Dims& shape, size_t axis, bool shifted) {
  schedule_.buffers.push_back(
      {product_of(shape) * static_cast<int64_t>(info(value->dtype()).size)});
  return {schedule_.buffers.size() - 1, 0, strides_along(shape, axis), shifted};
}

View Layouts::view_of(const Placement::Home& home) {
  const Value* owner = home.owner;
  if (!joined_.contains(owner)) joined_[owner] = allocate(owner, dims(owner), 0, false).buffer;
  return {joined_[owner], home.origin, home.strides, is_signed(owner)};
}

}  // namespace quantc::codegen
