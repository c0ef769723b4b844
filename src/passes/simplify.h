#pragma once

#include "ir/graph.h"

namespace quantc {

/// Leaves later passes fewer forms to know. Normalizations become plain arithmetic (BatchNorm is
/// x * k + b), Dropout and other identities go, chains of reshapes, transposes and constant
/// arithmetic merge, and a constant operand ends up on the right of an Add or a Mul.
void simplify(Graph& graph);

}  // namespace quantc
