#pragma once

#include "codegen/backend.h"
#include "target/cost.h"

namespace quantc::codegen {

LayerCall lower_direct(Lowering& to, const LayerJob& job);
LayerCall lower_depthwise(Lowering& to, const LayerJob& job);
LayerCall lower_winograd(Lowering& to, const LayerJob& job);

void lower_banded_product(Lowering& to, const Step& step);
void lower_attention(Lowering& to, const Step& step);

std::string emit_cpu_layers(const Program& program, const target::Target& target,
                            const std::string& prefix);

/// The kernels' Epilogue for the layer.
CppName epilogue_type(const Lowering& to, const Node& node);

/// Into how many tasks to cut each band's `blocks`, so that many cores have work.
int tasks_per_band(int64_t macs, int bands, int blocks);

/// How many times lower the bands may be cut for yet more cores, if `possible` allows so many.
int most_split(int64_t macs, int tasks, int possible);

}  // namespace quantc::codegen
