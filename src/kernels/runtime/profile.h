#pragma once

#include <algorithm>
#include <string>

#include "kernels/runtime/context.h"
#include "kernels/runtime/profile_json.h"

namespace QUANTC_KERNELS {

using Duration = ThreadPool::Clock::duration;

inline int64_t nanoseconds(Duration time) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
}

/// The most multiply-adds in a microsecond that `threads` threads were seen to do.
inline int64_t measure_peak(const Program& program, int threads) {
  constexpr int kTasksPerThread = 32;
  constexpr int kTries = 20;
  const KernelFunction multiply = [](const void* params, const Task& /*task*/) {
    static_cast<const Program*>(params)->multiply_for_peak();
  };
  const int tasks = kTasksPerThread * threads;
  const auto jobs = std::make_shared<JobList>(
      std::vector<Job>{{multiply, &program, tasks, nullptr, nullptr}}, threads, 0);
  ThreadPool pool(threads);
  Duration times[kTries];
  for (Duration& time : times) pool.run(jobs, &time);
  return 1000 * program.multiply_for_peak() * tasks /
         std::max<int64_t>(1, nanoseconds(std::ranges::min(times)));
}

/// Each step's median time.
inline std::string profile_json(Context& context, const void* const* inputs, void* const* outputs,
                                int runs) {
  const Program& program = context.program();
  const size_t steps = program.steps.size() - program.shape_steps;
  std::vector<Duration> times(steps * runs);
  for (int run = 0; run < runs; ++run) context.run(inputs, outputs, times.data() + run * steps);
  ProfileJson json(program.target, context.threads(), measure_peak(program, context.threads()));
  std::vector<Duration> own(runs);
  for (size_t step = 0; step < steps; ++step) {
    for (int run = 0; run < runs; ++run) own[run] = times[run * steps + step];
    std::nth_element(own.begin(), own.begin() + runs / 2, own.end());
    const size_t index = program.shape_steps + step;
    json.add(program.steps[index].call, context.plan(), index, nanoseconds(own[runs / 2]));
  }
  return json.text();
}

}  // namespace QUANTC_KERNELS
