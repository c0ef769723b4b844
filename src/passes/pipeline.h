#pragma once

#include <span>
#include <string_view>

#include "ir/graph.h"

namespace quantc::passes {

struct Pass {
  std::string_view name;  ///< As `inspect --after` takes it.
  void (*run)(Graph&);
};

/// The passes that every model goes through after import, in order.
std::span<const Pass> float_passes();

void run_and_verify(const Pass& pass, Graph& graph);

}  // namespace quantc::passes
