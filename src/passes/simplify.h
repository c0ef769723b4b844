#pragma once

#include "ir/graph.h"

namespace quantc::passes {

/// Leaves later passes fewer forms to know. BatchNorm becomes x * k + b, while a spelled-out
/// activation, Softmax or LayerNorm becomes one node. Identities go, layout transposes cancel, a
/// Pad joins the window that reads it, chains of reshapes and constant arithmetic merge, and a
/// constant operand ends up on the right of an Add or a Mul.
void simplify(Graph& graph);

}  // namespace quantc::passes
