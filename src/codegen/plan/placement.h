#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/graph.h"

namespace quantc::codegen {

/// What is decided about layouts ahead of any step, by looking at each tensor's readers.
class Placement {
 public:
  /// A tensor's place within the buffer of a Concat's result, so that joining copies nothing.
  struct Home {
    const Value* owner;
    Dim origin;  ///< In elements.
    Dims strides;

    bool operator==(const Home&) const = default;
  };

  explicit Placement(const Graph& graph);

  /// Whether a kernel that takes channels-last pixels reads the value, or what is made of it.
  bool wants_pixels(const Value* value) const { return wanted_as_pixels_.contains(value); }
  /// Every Concat's result has one, and each part has that of the last Concat to read it.
  const Home* home_of(const Value* value) const;
  /// Where each part of a Concat belongs, given the `whole`.
  std::vector<Home> slots(const Node& concat, const Home& whole) const;

 private:
  void place_concat(const Node& concat);
  void place_sliced(const Node& concat, const std::vector<Home>& homes);

  const OpenAxes& open_;
  std::unordered_set<const Value*> wanted_as_pixels_;
  std::unordered_map<const Value*, Home> homes_;
};

}  // namespace quantc::codegen
