#pragma once

#include <functional>

#include "testing/sweep_net.h"

namespace quantc::testing {

/// What deployed models have between their layers. Each adds outputs to a net.
struct BetweenLayers {
  std::string name;
  std::function<void(SweepNet&)> add;
};

std::vector<BetweenLayers> cases_between_layers();

}  // namespace quantc::testing
