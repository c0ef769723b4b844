#include "codegen/layouts.h"

#include <algorithm>

#include "kernels/integer/convert.h"
#include "ops/shape_rules.h"

namespace quantc {
namespace {

bool is_signed(const Value* value) { return value->dtype() == DType::kS8; }

}  // namespace

void add_copy(Plan& plan, const std::string& label, const TensorType& type, const View& from,
              const View& to) {
  if (type.count() == 0) return;
  // Short runs, such as the three channels of an image, would spend their time on the loop.
  constexpr int kShortRun = 16;
  kernels::Walk walk = make_walk(type.shape, {to.steps, from.steps});
  const kernels::Walk by_source = make_walk(type.shape, {to.steps, from.steps}, 1);
  if (walk.columns < std::min(kShortRun, by_source.columns)) walk = by_source;
  const std::string name = fmt::format("convert<uint{}_t>", 8 * info(type.dtype).size);
  const kernels::ConvertParams params{walk, from.shifted != to.shifted ? 128 : 0};
  plan.add_step(label,
                integer_kernel("convert.h", name, params, task_count(type.count(), walk.blocks())),
                {from.buffer}, {to.buffer});
}

View Layouts::dense(const Value* value, bool shifted) {
  const Shape& shape = value->shape();
  const size_t axis = last_axis(value);
  const auto is_dense = [&](const Ints& steps) {
    return shape.empty() || row_step(shape, steps, axis) == shape[axis];
  };
  return find_or_copy(value, shifted, axis, is_dense);
}

Rows Layouts::rows(const Value* value, size_t axis) {
  if (value == nullptr) return {};
  const auto step = [&](const Ints& steps) { return row_step(value->shape(), steps, axis); };
  const View view = find_or_copy(value, is_signed(value), axis,
                                 [&](const Ints& steps) { return step(steps).has_value(); });
  return {view.buffer, step(view.steps).value()};
}

View Layouts::along(const Value* value, std::optional<size_t> axis) {
  return find_or_copy(
      value, is_signed(value), axis ? *axis : run_axis(value),
      [&](const Ints& steps) { return !axis || runs_along(value->shape(), steps, *axis); });
}

size_t Layouts::run_axis(const Value* value) {
  const Shape& shape = value->shape();
  const Ints& steps = views_of(value).front().steps;
  size_t axis = last_axis(value);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    if (steps[i] == 1) return i;
    axis = i;
  }
  return axis;
}

Plan::Buffer Layouts::define_plain(const Value* value) {
  return held_[value].emplace_back(allocate(value, last_axis(value), false)).buffer;
}

View Layouts::define(const Value* value, size_t axis) {
  const Placement::Home* home = placement_.home_of(value);
  const bool in_place = home != nullptr && row_step(value->shape(), home->steps, axis);
  return held_[value].emplace_back(in_place ? view_of(*home)
                                            : allocate(value, axis, is_signed(value)));
}

View Layouts::define_apart(const Value* value, Ints steps) {
  return held_[value].emplace_back(
      View{plan_.add_activation(value->type.bytes()), std::move(steps), is_signed(value)});
}

Rows Layouts::define_rows(const Value* value, size_t axis) {
  const View view = define(value, axis);
  return {view.buffer, row_step(value->shape(), view.steps, axis).value()};
}

void Layouts::join(const Node& concat) {
  const Placement::Home& whole = *placement_.home_of(concat.output());
  const std::vector<Placement::Home> slots = Placement::slots(concat, whole);
  for (size_t i = 0; i < slots.size(); ++i) {
    const View slot = view_of(slots[i]);
    if (std::ranges::count(views_of(concat.input(i)), slot) == 0) copy(concat.input(i), slot);
  }
  define_as(concat.output(), view_of(whole));
}

std::vector<View>& Layouts::views_of(const Value* value) {
  std::vector<View>& views = held_[value];
  if (views.empty() && value->constant() != nullptr)
    views.push_back({plan_.add_constant(value->constant()->bytes()), dense_steps(value->shape())});
  if (views.empty()) fail_internal("{} is read before it is computed", value->name());
  return views;
}

View Layouts::find_or_copy(const Value* value, bool shifted, size_t axis,
                           const std::function<bool(const Ints&)>& suits) {
  for (const View& view : views_of(value)) {
    if (view.shifted == shifted && suits(view.steps)) return view;
  }
  View view = allocate(value, axis, shifted);
  copy(value, view);
  return view;
}

void Layouts::copy(const Value* value, const View& to) {
  add_copy(plan_, value->name(), value->type, views_of(value).front(), to);
  define_as(value, to);
}

View Layouts::allocate(const Value* value, size_t axis, bool shifted) {
  return {plan_.add_activation(value->type.bytes()), steps_along(value->shape(), axis), shifted};
}

View Layouts::view_of(const Placement::Home& home) {
  const Value* owner = home.owner;
  if (!joined_.contains(owner)) joined_[owner] = plan_.add_activation(owner->type.bytes());
  return {joined_[owner].advanced(home.origin, owner->dtype()), home.steps, is_signed(owner)};
}

}  // namespace quantc
