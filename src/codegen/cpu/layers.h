#pragma once

#include "codegen/backend.h"
#include "target/cost.h"

namespace quantc::codegen {

LayerCall lower_direct(Lowering& to, const LayerJob& job);
LayerCall lower_depthwise(Lowering& to, const LayerJob& job);
LayerCall lower_sliding(Lowering& to, const LayerJob& job);
LayerCall lower_winograd(Lowering& to, const LayerJob& job);

void lower_banded_product(Lowering& to, const Step& step);
void lower_attention(Lowering& to, const Step& step);

std::string emit_cpu_layers(const Program& program, const target::Target& target,
                            const std::string& prefix);

/// The kernels' Epilogue for the layer.
CppName epilogue_type(const Lowering& to, const LayerJob& job);

}  // namespace quantc::codegen
