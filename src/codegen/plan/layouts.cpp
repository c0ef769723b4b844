#include "codegen/plan/layouts.h"

#include <algorithm>

#include "ops/shape_rules.h"

namespace quantc::codegen {
namespace {

bool is_signed(const Value* value) { return value->dtype() == DType::kS8; }

}  // namespace

Operand Layouts::dense(const Value* value, bool shifted) {
  const Shape& shape = value->shape();
  const size_t axis = last_axis(value);
  return find_or_copy(value, shifted, axis, [&](const Ints& strides) {
    return shape.empty() || stride_between_rows(shape, strides, axis) == shape[axis];
  });
}

Operand Layouts::rows(const Value* value, size_t axis) {
  if (value == nullptr) return {};
  return find_or_copy(value, is_signed(value), axis, [&](const Ints& strides) {
    return stride_between_rows(value->shape(), strides, axis).has_value();
  });
}

Operand Layouts::along(const Value* value, std::optional<size_t> axis) {
  return find_or_copy(
      value, is_signed(value), axis ? *axis : run_axis(value),
      [&](const Ints& strides) { return !axis || runs_along(value->shape(), strides, *axis); });
}

size_t Layouts::run_axis(const Value* value) {
  const Shape& shape = value->shape();
  const Ints& strides = views_of(value).front().strides;
  size_t axis = last_axis(value);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    if (strides[i] == 1) return i;
    axis = i;
  }
  return axis;
}

Operand Layouts::define(const Value* value, size_t axis) {
  const Placement::Home* home = placement_.home_of(value);
  const bool in_place = home != nullptr && stride_between_rows(value->shape(), home->strides, axis);
  return define_as(
      value, in_place ? view_of(*home) : allocate(value, value->shape(), axis, is_signed(value)));
}

Operand Layouts::define_pixels(const Value* value, size_t axis) {
  Shape padded = value->shape();
  if (is_8bit(value->dtype())) padded[axis] = std::max<int64_t>(padded[axis], least_pixel_bytes_);
  return define_as(value, allocate(value, padded, axis, is_signed(value)));
}

Operand Layouts::define_apart(const Value* value, Ints strides) {
  View view = allocate(value, value->shape(), 0, is_signed(value));
  view.strides = std::move(strides);
  return define_as(value, std::move(view));
}

Operand Layouts::define_as(const Value* value, View view) {
  return {value, value->shape(), held_[value].emplace_back(std::move(view))};
}

Operand Layouts::temporary(const Value* value, const Shape& shape) {
  return {value, shape, allocate(value, shape, 1, is_signed(value))};
}

void Layouts::join(const Node& concat) {
  const Placement::Home& whole = *placement_.home_of(concat.output());
  const std::vector<Placement::Home> slots = Placement::slots(concat, whole);
  for (size_t i = 0; i < slots.size(); ++i) {
    const View slot = view_of(slots[i]);
    if (std::ranges::count(views_of(concat.input(i)), slot) == 0) copy_to(concat.input(i), slot);
  }
  define_as(concat.output(), view_of(whole));
}

void Layouts::copy(Operand from, Operand to) {
  if (element_count(from.shape) > 0)
    schedule_.steps.push_back({StepKind::kCopy, {}, {std::move(from)}, {std::move(to)}});
}

std::vector<View>& Layouts::views_of(const Value* value) {
  std::vector<View>& views = held_[value];
  if (views.empty() && value->constant() != nullptr) {
    views.push_back(allocate(value, value->shape(), last_axis(value), false));
    schedule_.buffers.back().constant = value->constant();
  }
  if (views.empty()) fail_internal("{} is read before it is computed", value->name());
  return views;
}

Operand Layouts::find_or_copy(const Value* value, bool shifted, size_t axis,
                              const std::function<bool(const Ints&)>& suits) {
  for (const View& view : views_of(value)) {
    if (view.shifted == shifted && suits(view.strides)) return {value, value->shape(), view};
  }
  return copy_to(value, allocate(value, value->shape(), axis, shifted));
}

Operand Layouts::copy_to(const Value* value, View view) {
  copy({value, value->shape(), views_of(value).front()}, {value, value->shape(), view});
  return define_as(value, std::move(view));
}

View Layouts::allocate(const Value* value, const Shape& shape, size_t axis, bool shifted) {
  schedule_.buffers.push_back({TensorType{value->dtype(), shape}.bytes()});
  return {schedule_.buffers.size() - 1, 0, strides_along(shape, axis), shifted};
}

View Layouts::view_of(const Placement::Home& home) {
  const Value* owner = home.owner;
  if (!joined_.contains(owner)) joined_[owner] = allocate(owner, owner->shape(), 0, false).buffer;
  return {joined_[owner], home.origin, home.strides, is_signed(owner)};
}

}  // namespace quantc::codegen
