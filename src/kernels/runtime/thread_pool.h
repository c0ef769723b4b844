#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/common/task.h"
#include "kernels/runtime/memory.h"

namespace QUANTC_KERNELS {

/// A kernel call with its addresses worked out.
struct Job {
  KernelFunction kernel;
  const void* params;
  int tasks;
  const void* const* inputs;
  void* const* outputs;
};

/// Runs a fixed list of jobs in order, again and again, each job's tasks in parallel.
///
/// All tasks of all runs are numbered in one sequence. A thread claims the next number, but only
/// once every task of the jobs before it is done. There is no barrier that all threads must reach,
/// so a thread that is asleep or has lost its core holds up nobody unless it is in a task.
class ThreadPool {
 public:
  ThreadPool(std::vector<Job> jobs, int threads, size_t scratch_bytes)
      : jobs_(std::move(jobs)),
        scratch_step_(round_up(scratch_bytes, kCacheLine)),
        scratch_(scratch_step_ * threads) {
    for (const Job& job : jobs_) tasks_per_run_ += job.tasks;
    try {
      for (int worker = 1; worker < threads; ++worker)
        workers_.emplace_back([this, worker] { serve(worker); });
    } catch (...) {
      stop();
      throw;
    }
  }
  ~ThreadPool() { stop(); }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// The caller works too, and returns when all is done.
  void run() {
    const uint64_t end = end_.load(std::memory_order_relaxed) + tasks_per_run_;
    {
      const std::lock_guard lock(mutex_);
      end_.store(end, std::memory_order_release);
    }
    wake_.notify_all();
    work(0, end);
    wait_for_done(end);
  }

 private:
  static constexpr int kSpins = 2000;  // some tens of microseconds

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  void wait_for_done(uint64_t count) const {
    for (int spins = 0; done_.load(std::memory_order_acquire) < count;) {
      if (spins < kSpins) {
        ++spins;
        relax();
      } else {
        std::this_thread::yield();  // the thread that we wait for may need this core
      }
    }
  }

  /// Takes tasks of the run that ends at `end` until none is left.
  void work(int worker, uint64_t end) {
    std::byte* scratch = scratch_.data() + worker * scratch_step_;
    uint64_t first = end - tasks_per_run_;
    for (const Job& job : jobs_) {
      wait_for_done(first);
      int previous = -1;
      for (uint64_t next = next_.load(std::memory_order_relaxed); next < first + job.tasks;) {
        if (!next_.compare_exchange_weak(next, next + 1, std::memory_order_relaxed)) continue;
        const auto index = static_cast<int>(next - first);
        job.kernel(job.params, {index, job.tasks, previous, scratch, job.inputs, job.outputs});
        previous = index;
        done_.fetch_add(1, std::memory_order_release);
        next = next_.load(std::memory_order_relaxed);
      }
      first += job.tasks;
    }
  }

  void serve(int worker) {
    for (uint64_t served = 0;;) {
      const auto has_news = [&] { return end_.load(std::memory_order_acquire) != served; };
      for (int spins = 0; spins < kSpins && !has_news(); ++spins) relax();
      if (!has_news()) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [&] { return stopping_ || has_news(); });
        if (stopping_) return;
      }
      served = end_.load(std::memory_order_acquire);
      work(worker, served);
    }
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  alignas(kCacheLine) std::atomic<uint64_t> next_{0};
  alignas(kCacheLine) std::atomic<uint64_t> done_{0};
  alignas(kCacheLine) std::atomic<uint64_t> end_{0};
  std::vector<Job> jobs_;
  uint64_t tasks_per_run_ = 0;
  size_t scratch_step_;
  Memory scratch_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace QUANTC_KERNELS
