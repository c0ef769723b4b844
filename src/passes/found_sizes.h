#pragma once

#include <unordered_map>

#include "ops/builder.h"

namespace quantc::passes {

/// Sizes that depend on the data: the most that each can be, and the nodes that work it out.
class FoundSizes {
 public:
  /// `symbol` is a Dim::found(), and `count` an int64 scalar.
  void define(const Dim& symbol, Value* count, Dim bound);

  /// Any other size is its own.
  Dim bound(const Dim& size) const { return interval(size).high; }
  Dims bounds(const Dims& dims) const;

  /// As an int64 scalar. Ask in the graph's order, since nodes are shared.
  Value* count(Builder& build, const Dim& size);
  /// As an int64 list.
  Value* counts(Builder& build, const Dims& dims);

 private:
  struct Interval {
    Dim low;
    Dim high;
  };
  struct Symbol {
    Value* count;
    Dim bound;
  };

  Interval interval(const Dim& size) const;
  Interval interval(const Dim::Atom& atom) const;
  Value* count(Builder& build, const Dim::Atom& atom);

  std::unordered_map<uint64_t, Symbol> symbols_;  ///< By the atom's hash.
  std::unordered_map<uint64_t, Value*> counts_;   ///< By the Dim's.
};

}  // namespace quantc::passes
