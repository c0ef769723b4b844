#pragma once

#include "quantc/profile.h"

namespace quantc::driver {

/// Fills in each layer's `limit_ms`, and for that times this machine's memory. A device's memory is
/// not timed, so its limits are those of the arithmetic.
void add_limits(Profile& profile);

}  // namespace quantc::driver
