#pragma once

#include <vector>

#include "kernels/cuda/context.h"

namespace QUANTC_KERNELS::cuda {

/// The median time, in nanoseconds, of what `enqueue()` puts on `stream`. It is repeated within a
/// graph, since launching a small kernel from the host takes longer than running it.
template <class Enqueue>
int64_t median_time(cudaStream_t stream, int runs, Enqueue enqueue) {
  constexpr int kRepeats = 4;
  const Graph graph = capture(stream, [&] {
    for (int i = 0; i < kRepeats; ++i) enqueue();
  });
  std::vector<Event> marks;
  for (int i = 0; i <= runs; ++i) marks.push_back(new_event(cudaEventDefault));
  for (const Event& mark : marks) {
    check(cudaGraphLaunch(graph.get(), stream));
    check(cudaEventRecord(mark.get(), stream));
  }
  check(cudaStreamSynchronize(stream));
  std::vector<float> milliseconds(runs);
  for (int i = 0; i < runs; ++i)
    check(cudaEventElapsedTime(&milliseconds[i], marks[i].get(), marks[i + 1].get()));
  std::sort(milliseconds.begin(), milliseconds.end());
  return static_cast<int64_t>(1e6 * milliseconds[runs / 2] / kRepeats);
}

/// Times each step on its own, so with warm caches, on whatever the arena holds.
inline const char* profile_json(Context& context, int runs) {
  const Program& program = context.program();
  cudaStream_t stream = context.stream();
  BoundSteps& steps = context.steps();
  const Plan::Fitted nothing{};
  const auto multiply = [&] { return program.multiply_for_peak(steps.launch_of(nothing, stream)); };
  const int64_t macs = multiply();  // this loads the kernel too
  const int64_t peak = 1000 * macs / std::max<int64_t>(1, median_time(stream, runs, multiply));
  return context.report().write(program, steps.plan(), context.cores(), peak, [&](size_t i) {
    return median_time(stream, runs, [&] { steps.enqueue_steps(i, i + 1, stream); });
  });
}

}  // namespace QUANTC_KERNELS::cuda
