#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include "kernels/cuda/layout.h"

// A GPU's threads on one of the CPU's. Each has a stack of its own, and runs until it must wait.

namespace QUANTC_KERNELS::cuda::emulator {

/// What a GPU would answer with a fault, or with wrong results.
inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the CUDA emulator stops: %s\n", rule);
  std::abort();
}

inline constexpr uint8_t kGarbage = 0xA5;

/// A stack, and the place to go on from. swapcontext() would spend its time in system calls.
struct Fiber {
  std::jmp_buf place;
  const void* stack = nullptr;
  size_t stack_bytes = 0;

  /// `start` is for a fiber that has not run yet.
  void switch_to(Fiber& other, const ucontext_t* start = nullptr) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&sanitizer_state_, other.stack, other.stack_bytes);
#endif
    if (_setjmp(place) != 0) return arrive_from(other);
    if (start != nullptr) setcontext(start);
    _longjmp(other.place, 1);
  }

  void arrive_from([[maybe_unused]] Fiber& other) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(sanitizer_state_, &other.stack, &other.stack_bytes);
#endif
  }

 private:
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
};

/// An instruction that a warp executes as one, on the operands of each lane.
using Collective = void (*)(void* const* operands);

struct Copy {
  uint8_t* to;
  const void* from;
  size_t bytes;
  int group;
};

struct Thread {
  enum class State { kReady, kInCollective, kAtBarrier, kDone };

  Fiber fiber;
  std::vector<std::byte> stack;
  State state = State::kDone;
  Collective collective = nullptr;
  void* operands = nullptr;
  std::vector<Copy> copies;  ///< Those that have not landed.
  int committed_groups = 0;
  bool has_awaited_kernel = false;
  bool has_fenced = false;
  bool is_published = false;  ///< It has passed a barrier since its fence.
};

/// Runs a grid. Blocks, warps and lanes go in a new random order each time, and a warp runs as far
/// as it can before the next one starts, so that a missing barrier gives wrong results.
class Grid {
 public:
  static Grid& instance() {
    static Grid grid;
    return grid;
  }

  void run(int blocks, size_t shared_bytes, const std::function<void()>& kernel) {
    kernel_ = &kernel;
    shared_ = std::vector<Words<4>>(ceil_div<size_t>(shared_bytes, 16));
    for (const int block : shuffled(std::vector<int>(blocks))) {
      block_ = block;
      std::fill_n(shared_memory(), shared_bytes, kGarbage);
      run_block();
    }
  }

  int block_index() const { return block_; }
  int thread_index() const { return current_; }
  Thread& thread() { return threads_[current_]; }
  uint8_t* shared_memory() { return reinterpret_cast<uint8_t*>(shared_.data()); }
  bool is_shared(const uint8_t* first, size_t bytes) {
    return first >= shared_memory() && first + bytes <= shared_memory() + 16 * shared_.size();
  }

  bool is_block_published() const { return std::ranges::all_of(threads_, &Thread::is_published); }

  /// For the running thread.
  void wait(Thread::State state) {
    thread().state = state;
    thread().fiber.switch_to(scheduler_);
  }

  void join(Collective collective, void* operands) {
    thread().collective = collective;
    thread().operands = operands;
    wait(Thread::State::kInCollective);
  }

 private:
  using State = Thread::State;
  static constexpr int kWarps = kBlockThreads / kWarpThreads;

  template <class Numbers>
  Numbers shuffled(Numbers numbers) {
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), random_);
    return numbers;
  }

  void run_block() {
    const auto lanes = shuffled(std::array<int, kWarpThreads>());
    for (Thread& one : threads_) {
      one.copies.clear();
      one.committed_groups = 0;
      one.has_fenced = one.has_awaited_kernel = false;
    }
    do {
      for (Thread& one : threads_) {
        one.state = State::kReady;
        one.is_published = one.has_fenced;
      }
      for (const int warp : shuffled(std::array<int, kWarps>()))
        run_warp(warp * kWarpThreads, lanes);
      for (const Thread& one : threads_)
        require(one.state == threads_[0].state, "only some of a block's threads reach a barrier");
    } while (threads_[0].state == State::kAtBarrier);
    for (const Thread& one : threads_)
      require(one.copies.empty(), "a thread ends before its copies have landed");
  }

  void run_warp(int first, const std::array<int, kWarpThreads>& lanes) {
    const auto warp = threads_.begin() + first;
    const auto is_joined = [](const Thread& one) { return one.state == State::kInCollective; };
    for (;;) {
      for (const int lane : lanes) resume(first + lane);
      if (std::none_of(warp, warp + kWarpThreads, is_joined)) return;
      void* operands[kWarpThreads];
      for (int lane = 0; lane < kWarpThreads; ++lane) {
        require(is_joined(warp[lane]) && warp[lane].collective == warp->collective,
                "only some of a warp's lanes reach an instruction that needs all");
        operands[lane] = warp[lane].operands;
      }
      warp->collective(operands);
    }
  }

  void resume(int index) {
    constexpr size_t kStackBytes = 128 << 10;
    current_ = index;
    Thread& own = thread();
    if (!own.stack.empty()) return scheduler_.switch_to(own.fiber);
    own.stack.resize(kStackBytes);
    own.fiber.stack = own.stack.data();
    own.fiber.stack_bytes = kStackBytes;
    getcontext(&start_);
    start_.uc_stack.ss_sp = own.stack.data();
    start_.uc_stack.ss_size = kStackBytes;
    makecontext(&start_, serve, 0);
    scheduler_.switch_to(own.fiber, &start_);
  }

  /// A fiber is the same thread of every block that will ever run.
  [[noreturn]] static void serve() {
    Grid& grid = instance();
    grid.thread().fiber.arrive_from(grid.scheduler_);
    for (;;) {
      (*grid.kernel_)();
      grid.wait(State::kDone);
    }
  }

  std::vector<Thread> threads_ = std::vector<Thread>(kBlockThreads);
  Fiber scheduler_{};
  ucontext_t start_{};
  std::vector<Words<4>> shared_;
  const std::function<void()>* kernel_ = nullptr;
  std::minstd_rand random_;
  int block_ = 0;
  int current_ = 0;
};

}  // namespace QUANTC_KERNELS::cuda::emulator
