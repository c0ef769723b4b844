#pragma once

#include <span>
#include <string_view>

#include "ir/graph.h"

namespace quantc {

struct Pass {
  std::string_view name;  ///< As `inspect --after` takes it.
  void (*run)(Graph&);
};

/// The passes that every model goes through after import, in order.
std::span<const Pass> float_passes();

/// Runs them up to and including `last`, or all of them, and verifies the graph after each.
void run_float_passes(Graph& graph, std::string_view last = {});

}  // namespace quantc
