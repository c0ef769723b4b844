#include "passes/found_sizes.h"

namespace quantc::passes {
namespace {

using enum kernels::Operation;

[[noreturn]] void refuse_arithmetic() {
  fail_input("it computes a size from the data in a way that has no bound");
}

/// One that does not depend on the data.
Dim fixed_size(const Dim::Atom& atom) {
  if (!atom.has_formula) refuse_arithmetic();
  return atom.operation == kAxis ? Dim::axis(atom.axis) : Dim::of(atom.operation, atom.a, atom.b);
}

}  // namespace

void FoundSizes::define(const Dim& symbol, Value* count, Dim bound) {
  symbols_[symbol.atom()->hash] = {count, std::move(bound)};
}

Dims FoundSizes::bounds(const Dims& dims) const {
  Dims all(dims.size());
  std::ranges::transform(dims, all.begin(), [&](const Dim& size) { return bound(size); });
  return all;
}

// NOLINTBEGIN(misc-no-recursion): a Dim's depth is bounded

FoundSizes::Interval FoundSizes::interval(const Dim& size) const {
  if (!size.depends_on_data()) return {size, size};
  Interval sum;
  for (const auto& [monomial, factor] : size.terms()) {
    Interval product{1, 1};
    for (const auto& atom : monomial) {
      const Interval own = interval(*atom);
      if (monomial.size() > 1 && !own.low.is_size()) refuse_arithmetic();
      product = {product.low * own.low, product.high * own.high};
    }
    if (factor < 0) std::swap(product.low, product.high);
    sum = {sum.low + product.low * factor, sum.high + product.high * factor};
  }
  if (size.is_size() && !sum.low.is_size()) sum.low = 0;
  return sum;
}

FoundSizes::Interval FoundSizes::interval(const Dim::Atom& atom) const {
  if (!atom.depends_on_data) return {fixed_size(atom), fixed_size(atom)};
  if (atom.operation == kNumber) return {0, symbols_.at(atom.hash).bound};
  if (atom.operation == kLess) return {0, 1};
  const Interval a = interval(atom.a);
  const Interval b = interval(atom.b);
  if (atom.operation == kMinimum) return {min(a.low, b.low), min(a.high, b.high)};
  if (atom.operation == kBroadcast) return {min(a.low, b.low), max(a.high, b.high)};
  if (atom.operation == kFloorDivide && atom.b.extent() > 0) return {a.low / b.low, a.high / b.low};
  if (atom.operation != kFloorDivide || !a.low.is_size() || !b.low.is_size()) refuse_arithmetic();
  return {0, a.high};
}

Value* FoundSizes::count(Builder& build, const Dim& size) {
  if (!size.depends_on_data()) return build.sizes({size}, {});
  if (counts_.contains(size.hash())) return counts_[size.hash()];
  const auto combine = [&](const char* op, Value* a, Value* b) {
    return a != nullptr ? build.add(op, {a, b}) : b;
  };
  Value* sum = nullptr;
  for (const auto& [monomial, factor] : size.terms()) {
    Value* product = factor != 1 || monomial.empty() ? count(build, Dim(factor)) : nullptr;
    for (const auto& atom : monomial) product = combine("Mul", product, count(build, *atom));
    sum = combine("Add", sum, product);
  }
  return counts_[size.hash()] = sum;
}

Value* FoundSizes::count(Builder& build, const Dim::Atom& atom) {
  if (!atom.depends_on_data) return count(build, fixed_size(atom));
  if (atom.operation == kNumber) return symbols_.at(atom.hash).count;
  Value* a = count(build, atom.a);
  Value* b = count(build, atom.b);
  if (atom.operation == kMinimum) return build.add("Min", {a, b});
  if (atom.operation == kLess) return build.cast(build.add("Less", {a, b}), DType::kS64);
  if (atom.operation == kBroadcast)
    return build.add("Where", {build.add("Equal", {a, count(build, Dim(1))}), b, a});
  if (atom.operation != kFloorDivide) refuse_arithmetic();
  return build.add("Div", {build.add("Sub", {a, build.add("Mod", {a, b})}), b});
}

// NOLINTEND(misc-no-recursion)

Value* FoundSizes::counts(Builder& build, const Dims& dims) {
  if (!depend_on_data(dims)) return build.sizes(dims);
  Values parts;
  for (const Dim& size : dims) parts.push_back(build.reshape(count(build, size), {1}));
  return build.join(parts);
}

}  // namespace quantc::passes
