#pragma once

#include "ir/open_axes.h"

namespace quantc::inline ir {

/// Tests shapes against the conditions, as a library would.
class ShapeCheck {
 public:
  explicit ShapeCheck(const OpenAxes& open);
  /// The first that fails with the axes at these sizes, or else at their usual ones. Null if none.
  const Condition* failure(const AxisSizes& sizes) const;

 private:
  const OpenAxes& open_;
  Formulas formulas_;
  std::vector<kernels::Size> excesses_;
};

/// The sizes that an axis was seen to take, with the other axes at their usual ones.
struct AxisLimits {
  int64_t least;
  int64_t most;
  int64_t multiple =
      1;  ///< All multiples of it between those will do; 0 if there is no such number.
  std::vector<std::string> equals = {};  ///< Axes that must change with it.
  std::string cause = {};                ///< A node that refuses some size.

  std::string text(const std::string& axis) const;
};

AxisLimits limits_of(const OpenAxes& open, const OpenAxis& axis);

}  // namespace quantc::inline ir
