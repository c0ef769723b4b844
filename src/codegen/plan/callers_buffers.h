#pragma once

#include "codegen/plan/schedule.h"

namespace quantc::codegen {

/// Marks the inputs and outputs that a GPU's steps use where the caller has them. Such steps stay
/// out of the captured graph, so only the first and the last few may be among them.
void use_callers_buffers(Schedule& schedule);

}  // namespace quantc::codegen
