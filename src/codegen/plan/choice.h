#pragma once

#include <map>

#include "codegen/backend.h"

namespace quantc::codegen {

/// Which kernel each layer gets, where it is not the one that should be fastest.
struct Choices {
  /// A kernel's name by the layer's shape. One that does not suit the layer is passed over.
  std::map<std::string, std::string> winners = {};
  /// For tuning: every other layer takes this one of its candidates, if it has so many.
  size_t trial = 0;
};

KernelChoice choose_kernel(const Convolution& conv, const Backend& backend, const Choices& choices);

}  // namespace quantc::codegen
