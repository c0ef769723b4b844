#pragma once

#include <array>
#include <optional>

#include "execute/metrics.h"

namespace quantc::execute {

/// The positions [begin, end) along an axis of an output.
struct Slice {
  size_t axis;
  size_t begin;
  size_t end;
};

/// Compares one output with its baseline over many runs, as a whole and in slices. Where positions
/// of unlike size lie side by side, as boxes and scores do, the large would hide the small's error.
class SlicedNoise {
 public:
  static constexpr int64_t kLongestAxis = 4096;  ///< That it slices.

  /// The tensors may be only the first rows of ones shaped `shape`.
  void add(const Shape& shape, std::span<const float> baseline, std::span<const float> result);

  const SignalToNoise& whole() const { return whole_; }
  /// Runs along axis 1 or the last, cut where the baseline's size changes fourfold or more. None if
  /// it never does, and for probabilities.
  std::vector<Slice> slices() const;
  /// Whether more runs would not let slices() look at any further axis.
  bool has_enough() const;
  /// Whether it has kept count along the slice's axis, and that ends with the slice.
  bool covers(const Slice& last) const {
    return std::ranges::any_of(profiles_, [&](const Profile& one) {
      return one.axis == last.axis && one.positions.size() == last.end;
    });
  }
  SignalToNoise of(const Slice& slice) const;

 private:
  struct Profile {
    size_t axis = 0;
    std::vector<SignalToNoise> positions;  ///< Empty if the axis is of no use.
  };

  SignalToNoise whole_;
  std::array<Profile, 2> profiles_;
  size_t values_ = 0;
  bool holds_probabilities_ = true;
};

}  // namespace quantc::execute
