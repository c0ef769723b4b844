#pragma once

#include "codegen/layers/layer.h"

namespace quantc {

struct ChosenMethod {
  Method method;
  Plan::Work work;
};

/// The method that should be fastest, unless `choices` has another. It refers to `conv`.
ChosenMethod choose_method(const Convolution& conv, const Target& target, const Choices& choices);

}  // namespace quantc
