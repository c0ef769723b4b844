#pragma once

#include "kernels/cuda/instructions.h"
#include "kernels/cuda/program.h"
#include "kernels/generic/strides.h"

namespace QUANTC_KERNELS::cuda {

/// A kernel derives from this, and has `static void run(const Params&, const Buffers&, int item)`.
/// `Threads` take an item together: one, a warp or a block.
template <int Threads = 1, int SharedBytes = 0>
struct Kernel {
  static constexpr int kItemThreads = Threads;
  static constexpr int kBlocksOnCore = 2;  ///< At least.
  /// Such a kernel calls await_earlier_kernel(), and follows Launch::backwards, on its own.
  static constexpr bool kOrdersItself = false;
  static constexpr int shared_bytes(int /*architecture*/) { return SharedBytes; }
};

struct Items {
  int count;
  int last_block;  ///< Negative unless the blocks go backwards.
};

template <class Body, class Params>
void QUANTC_ENTRY(kBlockThreads, Body::kBlocksOnCore)
    entry(const QUANTC_IN_PLACE Params params, const QUANTC_IN_PLACE Buffers buffers, Items items) {
  constexpr int kBlockItems = kBlockThreads / Body::kItemThreads;
  int block = block_index();
  if constexpr (!Body::kOrdersItself) {
    if (items.last_block >= 0) block = items.last_block - block;
    await_earlier_kernel();
  }
  if constexpr (kBlockItems == 1) {  // what follows from the item then needs no thread's registers
    Body::run(params, buffers, block);
  } else {
    const int item = block * kBlockItems + thread_index() / Body::kItemThreads;
    if (item < items.count) Body::run(params, buffers, item);
  }
}

/// A kernel as the current device runs it, which may be from code for an older one.
template <class Body, class Params>
class Loaded {
 public:
  explicit Loaded(const Launch& launch) : launch_(launch) {
    constexpr int kBytesWithoutAsking = 48 << 10;
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, entry<Body, Params>));
    architecture_ = code.ptxVersion;
    shared_bytes_ = Body::shared_bytes(architecture_);
    if (shared_bytes_ > kBytesWithoutAsking) {
      check(cudaFuncSetAttribute(entry<Body, Params>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 shared_bytes_));
    }
  }

  int blocks_at_once() const {
    int on_core = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&on_core, entry<Body, Params>,
                                                        kBlockThreads, shared_bytes_));
    return on_core * launch_.device.cores;
  }

  void start(const Params& params, int items) const {
    const int blocks = ceil_div(items, kBlockThreads / Body::kItemThreads);
    // Its blocks start while the kernel before it ends, and wait in await_earlier_kernel().
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim.x = blocks;
    config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
    config.blockDim.x = kBlockThreads;
    config.dynamicSmemBytes = shared_bytes_;
    config.stream = launch_.stream;
    config.attrs = &early;
    config.numAttrs = architecture_ >= 90 && launch_.device.graphs_overlap_kernels ? 1 : 0;
    check(cudaLaunchKernelEx(&config, entry<Body, Params>, params, launch_.buffers,
                             Items{items, launch_.backwards ? blocks - 1 : -1}));
  }

 private:
  const Launch& launch_;
  int architecture_;
  int shared_bytes_;
};

template <class Body, class Params>
void start(const Params& params, int items, const Launch& launch) {
  if (items > 0) Loaded<Body, Params>(launch).start(params, items);
}

/// By value, as device code cannot refer to the host's constants.
constexpr int lesser(int a, int b) { return a < b ? a : b; }

/// Strides::offset(), which spares the usual case its division.
constexpr int offset_in(const Strides& strides, int index) {
  return strides.rank == 1 ? index * strides.strides[0] : strides.offset(index);
}

}  // namespace QUANTC_KERNELS::cuda
