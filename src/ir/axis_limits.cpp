#include "ir/axis_limits.h"

#include <set>

#include "support/error.h"
#include "support/text.h"

namespace quantc::inline ir {

ShapeCheck::ShapeCheck(const OpenAxes& open) : open_(open), formulas_(open.axes) {
  for (const Condition& condition : open.conditions.all())
    excesses_.push_back(formulas_.add(condition.excess()));
}

const Condition* ShapeCheck::failure(const AxisSizes& sizes) const {
  std::vector<int64_t> axes;
  axes.reserve(open_.axes.size());
  for (const OpenAxis& axis : open_.axes)
    axes.push_back(sizes.contains(axis.name) ? sizes.at(axis.name) : axis.usual);
  std::vector<int64_t> results(formulas_.all().size());
  kernels::evaluate(formulas_.all(), axes, results);
  for (size_t i = 0; i < excesses_.size(); ++i) {
    if (excesses_[i].among(results) != 0) return &open_.conditions.all()[i];
  }
  return nullptr;
}

AxisLimits limits_of(const OpenAxes& open, const OpenAxis& axis) {
  AxisLimits limits{axis.usual, axis.usual};
  const Conditions& conditions = open.conditions;
  for (const OpenAxis& other : open.axes) {
    if (other.name != axis.name &&
        conditions.canonical(Dim::axis(other.name)) == conditions.canonical(Dim::axis(axis.name)))
      limits.equals.push_back(other.name);
  }
  const ShapeCheck check(open);
  std::set<int64_t> refused;
  const auto takes = [&](int64_t size) {
    AxisSizes sizes{{axis.name, size}};
    for (const std::string& name : limits.equals) sizes[name] = size;
    if (const Condition* failure = check.failure(sizes)) {
      if (limits.cause.empty()) limits.cause = failure->cause;
      refused.insert(size);
      return false;
    }
    limits.least = std::min(limits.least, size);
    limits.most = std::max(limits.most, size);
    return true;
  };
  // Every small size is tried, and past those the end of a run is found by halving.
  constexpr int64_t kTriedUpTo = 1024;
  for (int64_t size = 1; size <= kTriedUpTo; ++size) takes(size);
  for (int64_t step = int64_t{1} << 30; step > 0; step /= 2) {
    takes(limits.most + step);
    if (limits.least > kTriedUpTo && limits.least > step) takes(limits.least - step);
  }
  const auto has_gap = [&] {
    return std::any_of(refused.lower_bound(limits.least), refused.lower_bound(limits.most),
                       [&](int64_t size) { return size % limits.multiple == 0; });
  };
  while (limits.multiple < kTriedUpTo && has_gap()) limits.multiple *= 2;
  if (has_gap() || limits.multiple > limits.most) limits.multiple = 0;
  return limits;
}

std::string AxisLimits::text(const std::string& axis) const {
  std::string text = fmt::format(
      "the open axis {} cannot have that size; it takes {} to {} while the others have their usual "
      "sizes",
      quote(axis), least, most);
  if (multiple == 0) text += ", but not every size between";
  if (multiple > 1) text += fmt::format(", and between those any multiple of {}", multiple);
  return text + (equals.empty() ? ", and is the same in every input that has it"
                                : ", and equals " + quote_all(equals));
}

}  // namespace quantc::inline ir
