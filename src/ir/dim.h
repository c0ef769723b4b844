#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/type.h"

namespace quantc::inline ir {

/// A dimension, or a number computed from dimensions, as far as it is known while some are open:
/// a factor times a product of symbols. That is enough to see that a reshape of [batch, 197, 768]
/// to [batch, -1, 12, 64] has 197 in the place of the -1.
class Dim {
 public:
  Dim(int64_t number = 0) : factor_(number) {}
  /// A number of which nothing is known, or only that it is not negative.
  static Dim any_number() { return symbol(0, false); }
  static Dim any_size() { return symbol(0, true); }
  /// Symbols with the same `id`, which is not 0, stand for the same number.
  static Dim symbol(uint64_t id, bool is_size);

  bool is_known() const { return symbols_.empty(); }
  bool is(int64_t number) const { return is_known() && factor_ == number; }
  /// Of a known Dim.
  int64_t number() const { return factor_; }
  /// As a Shape holds it.
  int64_t extent() const { return is_known() ? factor_ : kUnknown; }
  /// Whether it cannot be negative.
  bool is_size() const;
  /// Whether nothing can be shown to equal it.
  bool is_anonymous() const { return !is_known() && symbols_[0] <= 1; }
  /// Whether the two are sure to be equal.
  bool same_as(const Dim& other) const;

  /// The lesser of this size and some other, as a slice [0, size) is long.
  Dim capped() const;

  Dim operator*(const Dim& other) const;
  /// Anonymous unless the division is sure to be exact.
  Dim operator/(const Dim& divisor) const;
  Dim operator+(const Dim& other) const;
  /// What two dimensions that broadcast together give.
  Dim broadcast_with(const Dim& other) const;

 private:
  bool is_exact() const { return !is_anonymous() && !capped_; }
  Dim unknown_with(const Dim& other) const { return symbol(0, is_size() && other.is_size()); }

  int64_t factor_;
  std::vector<uint64_t> symbols_;  ///< Sorted. Twice the id, plus 1 for a size.
  bool capped_ = false;
};

using Dims = std::vector<Dim>;

Dim product_of(std::span<const Dim> dims);
/// Refuses a negative dimension.
Shape shape_of(const Dims& dims);

}  // namespace quantc::inline ir
