#pragma once

#include "kernels/cuda/instructions.h"
#include "kernels/cuda/program.h"

namespace QUANTC_KERNELS::cuda {

/// A kernel derives from this, and has `static void run(const Params&, const Buffers&, int item)`.
/// `Threads` take an item together: one, a warp or a block.
template <int Threads = 1, int SharedBytes = 0>
struct Kernel {
  static_assert(SharedBytes <= 48 << 10, "more would need the device's consent");
  static constexpr int kItemThreads = Threads;
  static constexpr int kSharedBytes = SharedBytes;
};

/// Two blocks fit a multiprocessor, so that one multiplies while the other stores.
template <class Body, class Params>
void QUANTC_ENTRY(kBlockThreads, 2)
    entry(const QUANTC_IN_PLACE Params params, const QUANTC_IN_PLACE Buffers buffers, int items) {
  constexpr int kBlockItems = kBlockThreads / Body::kItemThreads;
  if constexpr (kBlockItems == 1) {  // what follows from the item then needs no thread's registers
    Body::run(params, buffers, block_index());
  } else {
    const int item = block_index() * kBlockItems + thread_index() / Body::kItemThreads;
    if (item < items) Body::run(params, buffers, item);
  }
}

template <class Body, class Params>
void start(const Params& params, int items, const Launch& launch) {
  if (items == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim.x = (items - 1) / (kBlockThreads / Body::kItemThreads) + 1;
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.blockDim.x = kBlockThreads;
  config.dynamicSmemBytes = Body::kSharedBytes;
  config.stream = launch.stream;
  check(cudaLaunchKernelEx(&config, entry<Body, Params>, params, launch.buffers, items));
}

/// By value, as device code cannot refer to the host's constants.
constexpr int lesser(int a, int b) { return a < b ? a : b; }

}  // namespace QUANTC_KERNELS::cuda
