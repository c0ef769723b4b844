#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace quantc::inline ir {

struct NamedType {
  std::string name;
  TensorType type;
};

/// A model's inputs or outputs, in order.
using Signature = std::vector<NamedType>;

inline std::vector<std::string> names_of(const Signature& signature) {
  std::vector<std::string> names;
  for (const NamedType& port : signature) names.push_back(port.name);
  return names;
}

inline Signature signature_of(const std::vector<Port>& ports) {
  Signature signature;
  for (const Port& port : ports) signature.push_back({port.name, port.value->type});
  return signature;
}

}  // namespace quantc::inline ir
