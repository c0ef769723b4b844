#include "execute/joined_parts.h"

#include <set>

#include "ops/operator.h"
#include "ops/shape_rules.h"
#include "ops/transpose.h"

namespace quantc::execute {
namespace {

/// An axis of a tensor, which starts at `origin` in the output's.
struct Stretch {
  const Value* value;
  size_t axis;
  int64_t origin;
};

/// Where the node takes that axis from.
std::vector<Stretch> sources_of(const Node& node, const Stretch& own) {
  const Value* first = node.input(0);
  if (node.op == "Concat") {
    if (normalize_axis(node.attributes.get<int64_t>("axis"), first->rank()) != own.axis)
      return {{first, own.axis, own.origin}};
    std::vector<Stretch> parts;
    int64_t origin = own.origin;
    for (const Value* part : node.inputs())
      parts.push_back({part, own.axis, std::exchange(origin, origin + part->shape()[own.axis])});
    return parts;
  }
  if (node.op == "Transpose")
    return {{first, static_cast<size_t>(transpose_order(node)[own.axis]), own.origin}};
  const bool keeps_places = operator_of(node).is_pointwise || node.op.ends_with("uantizeLinear");
  if (keeps_places && first->shape() == own.value->shape()) return {{first, own.axis, own.origin}};
  if (!operator_of(node).is_view) return {};
  const Dims to = dims_of(own.value);
  const Dims from = dims_of(first);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == to[own.axis] && extent_of(from, 0, axis) == extent_of(to, 0, own.axis))
      return {{first, axis, own.origin}};
  }
  return {};
}

std::vector<Slice> parts_along(const Value* output, size_t axis) {
  constexpr size_t kMostParts = 6;
  const int64_t length = output->shape()[axis];
  std::set<int64_t> starts{length};
  for (std::vector<Stretch> pending{{output, axis, 0}};
       !pending.empty() && starts.size() <= kMostParts + 1;) {
    const Stretch next = pending.back();
    pending.pop_back();
    starts.insert(next.origin);
    if (next.value->producer() != nullptr && next.value->shape()[next.axis] > 1)
      std::ranges::copy(sources_of(*next.value->producer(), next), std::back_inserter(pending));
  }
  std::vector<Slice> parts;
  if (starts.size() < 3 || starts.size() > kMostParts + 1) return parts;
  for (auto start = starts.begin(); *start != length; ++start)
    parts.push_back({axis, static_cast<size_t>(*start), static_cast<size_t>(*std::next(start))});
  return parts;
}

}  // namespace

std::vector<Slice> joined_parts(const Value* output) {
  const Shape& shape = output->shape();
  if (shape.size() < 2) return {};
  std::array<size_t, 2> axes{shape.size() - 1, 1};
  // The longer one is more likely a list of cells, joined from several levels.
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return shape[axis]; });
  for (const size_t axis : axes) {
    if (shape[axis] < 2 || shape[axis] > SlicedNoise::kLongestAxis) continue;
    if (std::vector<Slice> parts = parts_along(output, axis); !parts.empty()) return parts;
  }
  return {};
}

}  // namespace quantc::execute
