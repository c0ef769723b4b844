#include "ir/open_axes.h"

#include "support/error.h"

namespace quantc::inline ir {

void Conditions::add(const Condition& condition) {
  const Dim excess = condition.excess();
  if (excess.is(0) || !hashes_.insert(excess.hash()).second) return;
  all_.push_back(condition);
  if (condition.is_equality) learn(canonical(condition.left), canonical(condition.right));
}

/// Replaces an atom that stands alone in the difference, and is not part of the rest.
void Conditions::learn(const Dim& a, const Dim& b) {
  for (const auto& [one, other] : {std::pair{b, a}, {a, b}}) {
    for (const auto& [monomial, factor] : one.terms()) {
      if (monomial.size() != 1 || factor != 1) continue;
      const uint64_t hash = monomial[0]->hash;
      const auto with = [&](const Dim& dim, const Dim& value) {
        return dim.substituted([&](const Dim::Atom& atom) {
          return atom.hash == hash ? std::optional(value) : std::nullopt;
        });
      };
      const Dim value = other - with(one, 0);
      if (with(other, 0) != other || with(one, value) != other) continue;
      for (auto& entry : replacements_) entry.second = with(entry.second, value);
      replacements_[hash] = value;
      return;
    }
  }
}

Conditions Conditions::at(const AxisSizes& sizes) const {
  Conditions rest;
  for (const auto& [left, right, is_equality, node] : all_)
    rest.add({left.at(sizes), right.at(sizes), is_equality, node});
  return rest;
}

Dim Conditions::canonical(const Dim& dim) const {
  if (replacements_.empty()) return dim;
  return dim.substituted([&](const Dim::Atom& atom) {
    const auto found = replacements_.find(atom.hash);
    return found != replacements_.end() ? std::optional(found->second) : std::nullopt;
  });
}

AxisSizes OpenAxes::usual_sizes() const {
  AxisSizes sizes;
  for (const OpenAxis& axis : axes) sizes[axis.name] = axis.usual;
  return sizes;
}

Shape OpenAxes::usual(const Dims& dims) const {
  Shape shape(dims.size());
  std::ranges::transform(dims, shape.begin(), [&](const Dim& dim) { return usual(dim); });
  return shape;
}

Formulas::Formulas(const std::vector<OpenAxis>& axes) {
  for (const OpenAxis& axis : axes) axes_.emplace(axis.name, axes_.size());
}

kernels::Size Formulas::add(const Dim& dim) {
  return dim.is_known() ? kernels::Size{dim.number()} : kernels::Size{0, index_of(dim)};
}

// NOLINTNEXTLINE(misc-no-recursion): a Dim's depth is bounded
int Formulas::index_of(const Dim& dim) {
  using enum kernels::Operation;
  if (dim.is_known()) return index_of({kNumber, dim.number(), 0});
  if (!dim.has_formula()) fail_internal("the size {} has no formula", to_string(dim));
  int sum = -1;
  for (const auto& [monomial, factor] : dim.terms()) {
    int product = -1;
    for (const auto& atom : monomial) {
      if (!by_atom_.contains(atom->hash)) {
        const int index = atom->operation == kAxis
                              ? index_of({kAxis, axes_.at(atom->axis), 0})
                              : index_of({atom->operation, index_of(atom->a), index_of(atom->b)});
        by_atom_[atom->hash] = index;
      }
      const int own = by_atom_[atom->hash];
      product = product < 0 ? own : index_of({kMultiply, product, own});
    }
    if (product < 0 || factor != 1)
      product = product < 0 ? index_of(Dim(factor))
                            : index_of({kMultiply, product, index_of(Dim(factor))});
    sum = sum < 0 ? product : index_of({kAdd, sum, product});
  }
  return sum;
}

int Formulas::index_of(const kernels::Formula& formula) {
  const auto [found, is_new] =
      by_formula_.try_emplace({formula.operation, formula.a, formula.b}, all_.size());
  if (is_new) all_.push_back(formula);
  return found->second;
}

}  // namespace quantc::inline ir
