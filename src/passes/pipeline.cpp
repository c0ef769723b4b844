#include "passes/pipeline.h"

#include <array>

#include "ops/operator.h"
#include "passes/fold_constant.h"
#include "passes/fold_scale_axis.h"
#include "passes/simplify.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc::passes {
namespace {

/// Some of simplify's rules need constants and shapes that only folding makes plain.
void fold_and_tidy(Graph& graph) {
  fold_constant(graph);
  simplify(graph);
}

}  // namespace

std::span<const Pass> float_passes() {
  static constexpr std::array<Pass, 3> kPasses{{
      {"simplify", simplify},
      {"fold-constant", fold_and_tidy},
      {"fold-scale-axis", fold_scale_axis},
  }};
  return kPasses;
}

void run_and_verify(const Pass& pass, Graph& graph) {
  const Stopwatch clock;
  pass.run(graph);
  verify_types(graph);
  log_debug("{}: {} nodes, {:.2f} s", pass.name, graph.nodes().size(), clock.seconds());
}

}  // namespace quantc::passes
