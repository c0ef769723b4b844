#pragma once

#include <cstddef>
#include <functional>

#include "quantc/threads.h"

namespace quantc::inline support {

/// What set_threads() asked for, as a number.
int thread_count();

/// Calls `body` for each of `count` jobs, on all threads. Rethrows an exception from any.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

}  // namespace quantc::inline support
