#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/type.h"
#include "kernels/common/formula.h"

namespace quantc::inline ir {

using kernels::Operation;

/// A dimension, or a number computed from dimensions: a polynomial in the inputs' open axes and in
/// other operations on Dims. It is kept in a normal form, so a reshape of [batch, 197, 768] to
/// [batch, -1, 12, 64] is seen to have 197 in the place of the -1.
class Dim {
 public:
  struct Atom;
  using Monomial = std::vector<std::shared_ptr<const Atom>>;
  /// The highest degree comes first.
  struct Order {
    bool operator()(const Monomial& a, const Monomial& b) const;
  };
  using Terms = std::map<Monomial, int64_t, Order>;

  Dim(int64_t number = 0) : number_(number) {}
  /// It is at least 1.
  static Dim axis(const std::string& name);
  /// A number that has no formula. Those of one `id`, which is not 0, are equal.
  static Dim opaque(uint64_t id, bool is_size);
  /// A size that a run finds in the data, such as a count of boxes. It may be 0.
  static Dim found(uint64_t id);
  /// A number of which nothing is known, or only that it is not negative.
  static Dim any_number() { return opaque(0, false); }
  static Dim any_size() { return opaque(0, true); }
  static Dim of(Operation operation, const Dim& a, const Dim& b = 0);

  bool is_known() const { return terms_ == nullptr; }
  bool is(int64_t number) const { return is_known() && number_ == number; }
  /// Of a known Dim.
  int64_t number() const { return number_; }
  /// As a Shape holds it.
  int64_t extent() const { return is_known() ? number_ : kUnknown; }
  /// Whether it cannot be negative.
  bool is_size() const { return least() >= 0; }
  /// The same, known not to be negative.
  Dim as_size() const;
  /// Whether nothing can be shown to equal it.
  bool is_anonymous() const;
  /// Whether it follows from the open axes.
  bool has_formula() const;
  bool depends_on_data() const;
  /// Null unless it is one atom alone.
  const Atom* atom() const;
  Terms terms() const;
  uint64_t hash() const;
  /// Whether the two are sure to be equal.
  bool operator==(const Dim& other) const { return !is_anonymous() && hash() == other.hash(); }

  /// None unless `divisor` is a factor at every shape.
  std::optional<Dim> exact_quotient(const Dim& divisor) const;
  /// With each atom for which `replacement` has a Dim replaced, innermost first.
  Dim substituted(const std::function<std::optional<Dim>(const Atom&)>& replacement) const;
  /// Axes that `sizes` lacks stay open.
  Dim at(const std::map<std::string, int64_t>& sizes) const;
  /// With some middling size for all that is open, to compare amounts.
  int64_t nominal() const;

  // NOLINTBEGIN(misc-no-recursion): see dim.cpp
  friend Dim operator+(const Dim& a, const Dim& b) { return of(Operation::kAdd, a, b); }
  friend Dim operator*(const Dim& a, const Dim& b) { return of(Operation::kMultiply, a, b); }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
  /// Rounds down.
  friend Dim operator/(const Dim& a, const Dim& b) { return of(Operation::kFloorDivide, a, b); }
  // NOLINTEND(misc-no-recursion)

 private:
  explicit Dim(Terms terms);
  static Dim wrapped(Atom atom);
  static std::optional<Dim> simplified(Operation operation, const Dim& a, const Dim& b);
  static std::optional<Dim> divided(const Dim& a, int64_t divisor);
  int64_t least() const;

  int64_t number_ = 0;
  std::shared_ptr<const Terms> terms_;
  bool is_size_ = false;
};

/// An axis, an operation that a polynomial cannot express, or (as kNumber) an opaque number.
struct Dim::Atom {
  Operation operation;
  Dim a = {};
  Dim b = {};
  std::string axis = {};
  uint64_t hash = 0;
  int64_t least = INT64_MIN;
  int depth = 0;
  bool has_formula = true;
  bool depends_on_data = false;
};

using Dims = std::vector<Dim>;
/// Of open axes, by name.
using AxisSizes = std::map<std::string, int64_t>;

inline Dim min(const Dim& a, const Dim& b) { return Dim::of(Operation::kMinimum, a, b); }
inline Dim max(const Dim& a, const Dim& b) { return a + b - min(a, b); }
inline Dim ceil_div(const Dim& a, const Dim& b) { return (a + b - 1) / b; }
/// 1 or 0.
inline Dim is_less(const Dim& a, const Dim& b) { return Dim::of(Operation::kLess, a, b); }
inline Dim select(const Dim& condition, const Dim& if_one, const Dim& if_zero) {
  return condition * if_one + (1 - condition) * if_zero;
}

inline Dims as_dims(const Shape& shape) { return {shape.begin(), shape.end()}; }
inline bool depend_on_data(const Dims& dims) {
  return std::ranges::any_of(dims, &Dim::depends_on_data);
}
Dim product_of(std::span<const Dim> dims);
/// Refuses a negative dimension.
Shape shape_of(const Dims& dims);
/// As in "4*batch + (length + 1)/2".
std::string to_string(const Dim& dim);
std::string to_string(const Dims& dims, std::string_view separator);

}  // namespace quantc::inline ir
