#include "tasks/unordered.h"

#include <cmath>

#include "ops/strides.h"

namespace quantc::tasks {
namespace {

/// Past this many steps, the search for nearest rows looks only around the same place.
constexpr size_t kMostWork = size_t{1} << 26;

struct Rows {
  size_t count = 0;
  size_t columns = 0;
  std::vector<float> values = {};

  /// The positions along an axis whose size was found; otherwise those of the first two.
  static Rows of(const Tensor& tensor, const NamedType& port) {
    const Shape& shape = tensor.shape();
    const std::vector<float> values = tensor.as_vector<float>();
    if (port.bounded.empty())
      return {static_cast<size_t>(extent_of(shape, 0, 2)),
              static_cast<size_t>(extent_of(shape, 2, shape.size())), values};
    const size_t axis = port.bounded[0];
    const size_t inner = extent_of(shape, axis + 1, shape.size());
    Rows rows{static_cast<size_t>(shape[axis]), extent_of(shape, 0, axis) * inner, values};
    for (size_t i = 0; i < values.size(); ++i)
      rows.values[i / inner % rows.count * rows.columns + i / inner / rows.count * inner +
                  i % inner] = values[i];
    return rows;
  }

  /// Beyond its rows and columns there are zeros.
  float at(size_t row, size_t column) const {
    return row < count && column < columns ? values[row * columns + column] : 0;
  }
};

using Run = std::vector<Rows>;  ///< Of the outputs that go together.

/// Each output counts alike, whatever the size of its numbers.
std::vector<double> scales_of(const Run& run) {
  std::vector<double> scales;
  for (const Rows& rows : run) {
    double squares = 1e-12;
    for (const float value : rows.values)
      squares += std::isfinite(value) ? double{value} * value : 0;
    scales.push_back(static_cast<double>(rows.count + 1) / squares);
  }
  return scales;
}

std::vector<size_t> nearest_rows(const Run& from, const Run& among,
                                 const std::vector<double>& scales) {
  size_t work = from[0].count + 1;
  for (const Rows& rows : from) work += rows.values.size();
  const size_t reach = kMostWork / work;
  std::vector<size_t> nearest(from[0].count);
  for (size_t row = 0; row < nearest.size(); ++row) {
    const size_t same = nearest[row] = std::min(row, std::max<size_t>(among[0].count, 1) - 1);
    double least = INFINITY;
    for (size_t other = same - std::min(same, reach);
         other < std::min(among[0].count, same + reach + 1); ++other) {
      double distance = 0;
      for (size_t part = 0; part < from.size(); ++part) {
        for (size_t column = 0; column < from[part].columns; ++column)
          distance += scales[part] *
                      std::pow(from[part].at(row, column) - among[part].at(other, column), 2);
      }
      if (!(distance < least)) continue;
      least = distance;
      nearest[row] = other;
    }
  }
  return nearest;
}

/// A table of boxes, or a list that goes with one. A classifier's best few are neither.
bool has_rows(const NamedType& port, const Signature& all) {
  const auto is_its_table = [&](const NamedType& other) {
    return other.is_ranked && other.type.rank() >= 3 && other.type.shape[1] == port.type.shape[1];
  };
  return !port.bounded.empty() ||
         (port.is_ranked && port.type.rank() >= 2 && std::ranges::any_of(all, is_its_table));
}

}  // namespace

void pair_rows(const Signature& outputs, Tensors& expected, Tensors& actual) {
  struct Group {
    std::vector<size_t> positions;
    Run expected;
    Run actual;
  };
  std::map<std::pair<size_t, size_t>, Group> groups;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool is_comparable = outputs[i].bounded.empty()
                                   ? expected[i].shape() == actual[i].shape()
                                   : expected[i].shape().size() == actual[i].shape().size();
    if (!has_rows(outputs[i], outputs) || !is_comparable) continue;
    Rows wanted = Rows::of(expected[i], outputs[i]);
    Rows got = Rows::of(actual[i], outputs[i]);
    Group& group = groups[{wanted.count, got.count}];
    group.positions.push_back(i);
    group.expected.push_back(std::move(wanted));
    group.actual.push_back(std::move(got));
  }
  for (const auto& [counts, group] : groups) {
    const std::vector<double> scales = scales_of(counts.first > 0 ? group.expected : group.actual);
    const std::vector<size_t> forth = nearest_rows(group.expected, group.actual, scales);
    const std::vector<size_t> back = nearest_rows(group.actual, group.expected, scales);
    for (size_t part = 0; part < group.positions.size(); ++part) {
      const size_t columns = std::max(group.expected[part].columns, group.actual[part].columns);
      std::vector<float> wanted;
      std::vector<float> got;
      for (size_t pair = 0; pair < forth.size() + back.size(); ++pair) {
        const bool goes_forth = pair < forth.size();
        for (size_t column = 0; column < columns; ++column) {
          wanted.push_back(
              group.expected[part].at(goes_forth ? pair : back[pair - forth.size()], column));
          got.push_back(
              group.actual[part].at(goes_forth ? forth[pair] : pair - forth.size(), column));
        }
      }
      const Shape shape{std::ssize(forth) + std::ssize(back), static_cast<int64_t>(columns)};
      expected[group.positions[part]] = Tensor::of(shape, wanted);
      actual[group.positions[part]] = Tensor::of(shape, got);
    }
  }
}

}  // namespace quantc::tasks
