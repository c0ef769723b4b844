#pragma once

#include "quantc/threads.h"

namespace quantc {

/// What set_threads() asked for, as a number.
int thread_count();

}  // namespace quantc
