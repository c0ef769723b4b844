#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace quantc::inline ir {

struct NamedType {
  std::string name;
  TensorType type;
  /// Where they are given: each open axis's name, and empty for the others.
  std::vector<std::string> dims = {};
  /// The axes whose sizes depend on the data. A library's `type` has their bounds.
  std::vector<size_t> bounded = {};
  bool is_ranked = false;  ///< It follows a TopK or a NonMaxSuppression.
};

/// A model's inputs or outputs, in order.
using Signature = std::vector<NamedType>;

inline std::vector<std::string> names_of(const Signature& signature) {
  std::vector<std::string> names;
  for (const NamedType& port : signature) names.push_back(port.name);
  return names;
}

/// The names of those that its shapes leave open, each once.
inline std::vector<std::string> open_axes_of(const Signature& signature) {
  std::vector<std::string> names;
  for (const auto& [port, type, dims, bounded, is_ranked] : signature) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (type.shape[axis] == kUnknown && std::ranges::count(names, dims[axis]) == 0)
        names.push_back(dims[axis]);
    }
  }
  return names;
}

inline Signature signature_of(const std::vector<Port>& ports) {
  Signature signature;
  for (const Port& port : ports) signature.push_back({port.name, port.value->type});
  return signature;
}

}  // namespace quantc::inline ir
