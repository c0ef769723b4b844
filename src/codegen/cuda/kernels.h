#pragma once

#include "codegen/backend.h"

namespace quantc::codegen {

/// `cores` are the multiprocessors.
target::Candidates gpu_candidates(const Convolution& conv, int cores);
LayerCall lower_gpu_layer(Lowering& to, const LayerJob& job);

/// An operator that has no GPU kernel is refused.
void lower_gpu_portable(Lowering& to, const Step& step);

}  // namespace quantc::codegen
