#include "support/threads.h"

#include <omp.h>

#include <exception>

#include "kernels/system/system.h"
#include "support/error.h"

namespace quantc::inline support {
namespace {

thread_local int chosen_count = 0;

}  // namespace

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (size_t job = 0; job < count; ++job) {
    try {
      body(job);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

int thread_count() {
  if (chosen_count == 0) set_threads(0);
  return chosen_count;
}

}  // namespace quantc::inline support

void quantc::set_threads(int count) {
  if (count < 0 || count > kernels::kMostThreads)
    fail_usage("--threads must be from 0 to {}", kernels::kMostThreads);
  chosen_count = count > 0 ? count : kernels::usable_cores();
  omp_set_num_threads(chosen_count);
}
