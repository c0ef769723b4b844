#pragma once

#include "kernels/cuda/launch.h"

namespace QUANTC_KERNELS::cuda {

template <class Params>
struct Tasks {
  Params params;
  int count;
  size_t scratch_bytes;  ///< Of each.
};

template <auto Portable>
struct PerThread : Kernel<> {
  template <class Params>
  static QUANTC_GPU void run(const Tasks<Params>& tasks, const Buffers& buffers, int index) {
    Portable(tasks.params, {index, tasks.count, -1, buffers.scratch + index * tasks.scratch_bytes,
                            buffers.inputs, buffers.outputs, buffers.stray_index});
  }
};

template <class Params>
Params params_type(void (*kernel)(const Params&, const Task&));

/// Runs a portable kernel as it is, with a thread for each of very many tasks.
template <auto Portable, class Params = decltype(params_type(Portable))>
void per_thread(const Params& params, const Launch& launch) {
  const Plan::Fitted& step = launch.step;
  start<PerThread<Portable>>(Tasks<Params>{params, step.tasks, step.scratch_bytes}, step.tasks,
                             launch);
}

}  // namespace QUANTC_KERNELS::cuda
