#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/dim.h"

namespace quantc::inline ir {

/// An axis of the inputs that stays open in a library.
struct OpenAxis {
  std::string name;
  int64_t usual = 1;
};

/// What must hold of a shape for the model to take it.
struct Condition {
  Dim left;
  Dim right;
  bool is_equality;        ///< Otherwise `left` is at least `right`.
  std::string cause = {};  ///< The node.

  /// 0 where it holds.
  Dim excess() const { return is_equality ? left - right : min(left - right, 0); }
};

/// Those that hold at every shape, or are there already, are left out.
class Conditions {
 public:
  void equal(const Dim& a, const Dim& b) { add({a, b, true, cause}); }
  void at_least(const Dim& a, const Dim& b) { add({a, b, false, cause}); }
  void add(const Condition& condition);
  const std::vector<Condition>& all() const { return all_; }
  /// What is left of them once these axes are fixed.
  Conditions at(const AxisSizes& sizes) const;

  /// One form for all Dims that the equalities make equal, as far as that is plain to see.
  Dim canonical(const Dim& dim) const;

  std::string cause;  ///< Of those that are added next.

 private:
  void learn(const Dim& a, const Dim& b);

  std::vector<Condition> all_;
  std::unordered_set<uint64_t> hashes_;
  std::unordered_map<uint64_t, Dim> replacements_;  ///< By the atom's hash.
};

struct OpenAxes {
  std::vector<OpenAxis> axes;
  Conditions conditions;

  AxisSizes usual_sizes() const;
  int64_t usual(const Dim& dim) const { return dim.at(usual_sizes()).extent(); }
  Shape usual(const Dims& dims) const;
};

/// Dims as a list of formulas that share their parts.
class Formulas {
 public:
  explicit Formulas(const std::vector<OpenAxis>& axes);
  kernels::Size add(const Dim& dim);
  const std::vector<kernels::Formula>& all() const { return all_; }

 private:
  int index_of(const Dim& dim);
  int index_of(const kernels::Formula& formula);

  std::map<std::string, int> axes_;
  std::vector<kernels::Formula> all_;
  std::map<std::tuple<Operation, int64_t, int>, int> by_formula_;
  std::unordered_map<uint64_t, int> by_atom_;
};

}  // namespace quantc::inline ir
