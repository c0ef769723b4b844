#include "ir/dim.h"

#include <algorithm>
#include <iterator>

#include "support/error.h"

namespace quantc::inline ir {

Dim Dim::symbol(uint64_t id, bool is_size) {
  Dim dim(1);
  dim.symbols_.push_back(id * 2 + (is_size ? 1 : 0));
  return dim;
}

bool Dim::is_size() const {
  return factor_ >= 0 &&
         std::ranges::all_of(symbols_, [](uint64_t symbol) { return symbol % 2 == 1; });
}

bool Dim::same_as(const Dim& other) const {
  return is_exact() && other.is_exact() && factor_ == other.factor_ && symbols_ == other.symbols_;
}

Dim Dim::capped() const {
  if (is_known() || !is_size()) return any_size();
  Dim dim = *this;
  dim.capped_ = true;
  return dim;
}

Dim Dim::operator*(const Dim& other) const {
  constexpr size_t kMostSymbols = 16;  // repeated squaring would double them each time
  if (is(0) || other.is(0)) return 0;
  Dim product;
  if (!is_exact() || !other.is_exact() || symbols_.size() + other.symbols_.size() > kMostSymbols ||
      __builtin_mul_overflow(factor_, other.factor_, &product.factor_)) {
    return unknown_with(other);
  }
  std::ranges::merge(symbols_, other.symbols_, std::back_inserter(product.symbols_));
  return product;
}

Dim Dim::operator/(const Dim& divisor) const {
  if (!is_exact() || !divisor.is_exact() || divisor.factor_ <= 0 ||
      factor_ % divisor.factor_ != 0 || !std::ranges::includes(symbols_, divisor.symbols_)) {
    return unknown_with(divisor);
  }
  Dim quotient(factor_ / divisor.factor_);
  std::ranges::set_difference(symbols_, divisor.symbols_, std::back_inserter(quotient.symbols_));
  return quotient;
}

Dim Dim::operator+(const Dim& other) const {
  if (is(0) || other.is(0)) return is(0) ? other : *this;
  Dim sum = *this;
  if (!is_exact() || !other.is_exact() || symbols_ != other.symbols_ ||
      __builtin_add_overflow(factor_, other.factor_, &sum.factor_)) {
    return unknown_with(other);
  }
  return sum.factor_ == 0 ? Dim(0) : sum;
}

Dim Dim::broadcast_with(const Dim& other) const {
  if (is(1) || other.is(1)) return is(1) ? other : *this;
  if (is_known() || other.is_known()) return is_known() ? *this : other;
  if (factor_ != other.factor_ || symbols_ != other.symbols_) return any_size();
  return capped_ ? other : *this;
}

Dim product_of(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim& dim : dims) product = product * dim;
  return product;
}

Shape shape_of(const Dims& dims) {
  Shape shape;
  for (const Dim& dim : dims) {
    if (dim.is_known() && dim.number() < 0)
      fail_input("its result would have a dimension of {}", dim.number());
    shape.push_back(dim.extent());
  }
  return shape;
}

}  // namespace quantc::inline ir
