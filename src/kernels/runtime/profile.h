#pragma once

#include <algorithm>

#include "kernels/runtime/context.h"

namespace QUANTC_KERNELS {

/// Each step's median time, and the most multiply-adds that the threads were seen to do. Null if
/// there is no memory.
inline const char* profile_json(Context& context, const void* const* inputs, void* const* outputs,
                                size_t runs) {
  constexpr int kTasksPerThread = 32;
  constexpr int kTries = 20;
  const Program& program = context.program();
  const size_t steps = program.steps.size() - program.shape_steps;
  const KernelFunction multiply = [](const void* params, const Task& /*task*/) {
    static_cast<const Program*>(params)->multiply_for_peak();
  };
  const Job peak{multiply, &program, kTasksPerThread * context.threads(), nullptr, nullptr};
  const auto jobs = Shared<JobList>::make(std::span(&peak, 1), context.threads(), 0);
  Heap heap;
  const std::span<int64_t> times = heap.take<int64_t>(steps * runs);
  const std::span<int64_t> own = heap.take<int64_t>(runs);
  if (!jobs || heap.is_exhausted()) return nullptr;
  for (size_t run = 0; run < runs; ++run) context.run(inputs, outputs, times.data() + run * steps);
  int64_t tries[kTries];
  for (int64_t& time : tries) context.pool().run(jobs, &time);
  const int64_t macs_per_us = 1000 * program.multiply_for_peak() * peak.tasks /
                              std::max<int64_t>(1, std::ranges::min(tries));
  return context.report().write(program, context.plan(), context.threads(), macs_per_us,
                                [&](size_t step) {
                                  for (size_t run = 0; run < runs; ++run)
                                    own[run] = times[run * steps + step - program.shape_steps];
                                  std::nth_element(own.data(), &own[runs / 2], own.data() + runs);
                                  return own[runs / 2];
                                });
}

}  // namespace QUANTC_KERNELS
