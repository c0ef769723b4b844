#pragma once

#include "codegen/layers/layer.h"

namespace quantc {

/// The outputs of a transposed convolution that lie a stride apart all meet the same taps, so they
/// are an ordinary convolution's. This is the one whose first output is at (y, x).
Convolution phase_of(const Convolution& transposed, int y, int x);

}  // namespace quantc
