#pragma once

#include <functional>

#include "codegen/placement.h"
#include "codegen/view.h"

namespace quantc {

/// A tensor as a matrix. With rows along axis 1, they are channels-last pixels.
struct Rows {
  Plan::Buffer buffer;
  int step = 0;
};

/// Knows where each value lies, and adds a step that copies it when a kernel needs it otherwise.
/// Codes are given and taken unsigned, except by plain(), define_plain() and stored().
class Layouts {
 public:
  Layouts(const Graph& graph, Plan& plan) : placement_(graph), plan_(plan) {}

  /// Dense and in ONNX's order, as the portable kernels and the caller see it. An absent value
  /// gives an absent buffer, here and from rows().
  Plan::Buffer plain(const Value* value) {
    return value != nullptr ? dense(value, false).buffer : Plan::Buffer();
  }
  View dense(const Value* value, bool shifted);
  Rows rows(const Value* value, size_t axis);
  /// Any view whose elements adjoin along `axis`, or any at all.
  View along(const Value* value, std::optional<size_t> axis);
  /// Every view that there is so far.
  std::vector<View> stored(const Value* value) { return views_of(value); }
  /// The axis along which the value's elements adjoin; otherwise its last of more than one.
  size_t run_axis(const Value* value);

  // These give the place for the next step to fill.
  Plan::Buffer define_plain(const Value* value);
  View define(const Value* value, size_t axis);
  /// In a buffer of its own, densely with these steps.
  View define_apart(const Value* value, Ints steps);
  Rows define_rows(const Value* value, size_t axis);

  void define_as(const Value* value, View view) { held_[value].push_back(std::move(view)); }
  /// Copies those parts of a Concat that were not computed in place.
  void join(const Node& concat);

  const Placement& placement() const { return placement_; }

 private:
  std::vector<View>& views_of(const Value* value);
  View find_or_copy(const Value* value, bool shifted, size_t axis,
                    const std::function<bool(const Ints&)>& suits);
  void copy(const Value* value, const View& to);
  View allocate(const Value* value, size_t axis, bool shifted);
  View view_of(const Placement::Home& home);

  Placement placement_;
  Plan& plan_;
  std::unordered_map<const Value*, std::vector<View>> held_;
  std::unordered_map<const Value*, Plan::Buffer> joined_;  ///< By the owner of a home.
};

void add_copy(Plan& plan, const std::string& label, const TensorType& type, const View& from,
              const View& to);

inline size_t last_axis(const Value* value) {
  return std::max<size_t>(value->shape().size(), 1) - 1;
}

/// A call of a kernel below src/kernels/integer/.
template <class Params>
KernelCall integer_kernel(const std::string& header, std::string name, const Params& params,
                          int tasks, size_t scratch_bytes = 0) {
  return {"integer/" + header,
          std::move(name),
          nullptr,
          params_as_bytes(params),
          tasks,
          scratch_bytes,
          {}};
}

}  // namespace quantc
