#pragma once

#include <optional>

#include "codegen/plan.h"
#include "ir/attributes.h"
#include "kernels/integer/walk.h"

namespace quantc {

/// Where a tensor's elements lie. Transposes, slices and most reshapes only change the view.
struct View {
  Plan::Buffer buffer;
  Ints steps;            ///< In elements, for each axis.
  bool shifted = false;  ///< Holds int8 codes plus 128, as the integer kernels do.

  bool operator==(const View&) const = default;
};

/// The steps of a dense tensor in which `axis` comes last: for axis 1, channels-last.
Ints steps_along(const Shape& shape, size_t axis);

/// Whether the elements adjoin along `axis`.
inline bool runs_along(const Shape& shape, const Ints& steps, size_t axis) {
  return shape.empty() || shape[axis] == 1 || steps[axis] == 1;
}

/// The step from row to row, if the tensor is a matrix whose rows run along `axis` and follow the
/// other axes in order.
std::optional<int> row_step(const Shape& shape, const Ints& steps, size_t axis);

/// The same elements under the shape `to`, if steps can express that.
std::optional<Ints> reshaped_steps(const Shape& from, const Ints& steps, const Shape& to);

/// Through an output and up to two inputs of one `shape`. The columns are the axis along which the
/// `leader`'s steps are least.
kernels::Walk make_walk(const Shape& shape, std::vector<Ints> steps, size_t leader = 0);

}  // namespace quantc
