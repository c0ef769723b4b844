#pragma once

#include <functional>

#include "codegen/plan/placement.h"
#include "codegen/plan/schedule.h"
#include "codegen/plan/view.h"

namespace quantc::codegen {

/// Knows where each value lies, and adds a step that copies it when a kernel needs it otherwise.
/// Quantized values are given and taken unsigned, except by plain(), define_plain() and stored().
class Layouts {
 public:
  /// A pixel of an image is padded to `least_pixel_bytes`.
  Layouts(const Graph& graph, int least_pixel_bytes, Schedule& schedule)
      : placement_(graph), least_pixel_bytes_(least_pixel_bytes), schedule_(schedule) {}

  /// Dense and in ONNX's order, as the portable kernels and the caller see it. An absent value
  /// gives an absent operand, here and from rows().
  Operand plain(const Value* value) { return value != nullptr ? dense(value, false) : Operand(); }
  Operand dense(const Value* value, bool shifted);
  /// As a matrix. With rows along axis 1, they are channels-last pixels.
  Operand rows(const Value* value, size_t axis);
  /// Any view whose elements adjoin along `axis`, or any at all.
  Operand along(const Value* value, std::optional<size_t> axis);
  /// Every view that there is so far.
  std::vector<View> stored(const Value* value) { return views_of(value); }
  /// A place that only split axes describe. Reshapes and transposes go on from it for nothing, and
  /// the first kernel to read the result has it copied, once, as it needs it.
  struct Scattered {
    View view;  ///< Its strides mean nothing.
    SplitAxes axes;
  };
  /// The value's first view, or what it has instead.
  Scattered scattered(const Value* value);
  bool is_scattered(const Value* value) {
    return scattered_.contains(value) && held_[value].empty();
  }
  void define_scattered(const Value* value, Scattered place);
  /// The axis along which the value's elements adjoin; otherwise its last of more than one.
  size_t run_axis(const Value* value);

  // These give the place for the next step to fill.
  Operand define_plain(const Value* value) {
    return define_as(value, allocate(value, dims(value), last_axis(value), false));
  }
  /// As rows along `axis`.
  Operand define(const Value* value, size_t axis);
  /// With elements that adjoin along `axis`.
  Operand define_along(const Value* value, size_t axis);
  Operand define_pixels(const Value* value, size_t axis);
  /// In a buffer of its own, densely with these strides.
  Operand define_apart(const Value* value, Dims strides);
  Operand define_as(const Value* value, View view);
  /// Channels-last, for a part of the value that is then copied to its place.
  Operand temporary(const Value* value, const Dims& shape);

  /// Copies those parts of a Concat that were not computed in place.
  void join(const Node& concat);
  void copy(Operand from, Operand to);

  Dims dims(const Value* value) const { return dims_in(schedule_.open, value); }
  const Placement& placement() const { return placement_; }

 private:
  std::vector<View>& views_of(const Value* value);
  /// The same, for a value that is not scattered.
  std::vector<View>& held_views(const Value* value);
  Operand find_or_copy(const Value* value, bool shifted, size_t axis,
                       const std::function<bool(const Dims&)>& suits);
  Operand copy_to(const Value* value, View view);
  View allocate(const Value* value, const Dims& shape, size_t axis, bool shifted);
  View view_of(const Placement::Home& home);

  Placement placement_;
  int least_pixel_bytes_;
  Schedule& schedule_;
  std::unordered_map<const Value*, std::vector<View>> held_;
  std::unordered_map<const Value*, Scattered> scattered_;
  std::unordered_map<const Value*, size_t> joined_;  ///< The buffer of each home's owner.
};

}  // namespace quantc::codegen
