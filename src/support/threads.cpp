#include "support/threads.h"

#include <omp.h>

#include "kernels/common/cores.h"
#include "support/error.h"

namespace quantc {
namespace {

thread_local int chosen_count = 0;

}  // namespace

void set_threads(int count) {
  if (count < 0 || count > kernels::kMostThreads)
    fail_usage("--threads must be from 0 to {}", kernels::kMostThreads);
  chosen_count = count > 0 ? count : kernels::usable_cores();
  omp_set_num_threads(chosen_count);
}

int thread_count() {
  if (chosen_count == 0) set_threads(0);
  return chosen_count;
}

}  // namespace quantc
