#pragma once

#include <atomic>
#include <utility>

#include "kernels/common/heap.h"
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
  /// The kernel also takes any multiple of `tasks` up to this. Smaller tasks are less efficient, so
  /// they are only for threads that would otherwise be idle.
  int most_split = 1;

  int tasks_for(int threads) const {
    constexpr double kCostOfSplit = 0.06;
    const auto time = [&](int split) {
      return ceil_div(tasks * split, threads) * (1 + kCostOfSplit * (split - 1)) / split;
    };
    int best = 1;
    for (int split = 2; split <= most_split; ++split)
      best = time(split) < time(best) ? split : best;
    return tasks * best;
  }
};

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // yield does nothing on most cores
#endif
}

/// Jobs that some threads run in order, again and again, each job's tasks in parallel.
///
/// Each thread owns the same share of every job, so it mostly reads what its own core wrote. When
/// that is done it helps with the others' shares. A task may start once every task of the jobs
/// before it is done. There is no barrier that all threads must reach, so a thread that is asleep
/// or has lost its core holds up nobody unless it is in a task.
class JobList {
 public:
  /// It may share scratch memory with a list that does not run at the same time.
  JobList(std::span<const Job> jobs, int threads, size_t scratch_bytes,
          const JobList* other = nullptr)
      : threads_(threads),
        jobs_(heap_.take<Job>(jobs.size())),
        share_starts_(heap_.take<uint64_t>((jobs.size() + 1) * threads)),
        claimed_(kCacheLine * threads),
        scratch_stride_(round_up(scratch_bytes, kCacheLine)),
        scratch_(Memory::holding(scratch_stride_ * threads,
                                 other != nullptr ? other->scratch_ : Shared<Memory>())) {
    if (!is_whole()) return;
    std::ranges::copy(jobs, jobs_.begin());
    for (Job& job : jobs_) job.tasks = job.tasks_for(threads);
    for (size_t i = 0; i < jobs_.size() * threads; ++i) {
      const Range own = share(jobs_[i / threads], static_cast<int>(i % threads));
      share_starts_[i + threads] = share_starts_[i] + own.size();
      tasks_per_run_ += own.size();
    }
  }

  bool is_whole() const { return !heap_.is_exhausted() && claimed_.is_whole() && scratch_; }
  int threads() const { return threads_; }

  /// The run before it must be over.
  void begin_run() {
    runs_.store(runs_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  /// Takes part in the latest run, until that is over. `job_times` may ask for each job's
  /// nanoseconds.
  void work(int worker, int64_t* job_times = nullptr) {
    const uint64_t run = runs_.load(std::memory_order_acquire) - 1;
    if (run == UINT64_MAX) return;
    std::byte* scratch = scratch_->data() + worker * scratch_stride_;
    uint64_t end = run * tasks_per_run_;
    int64_t began = job_times != nullptr ? steady_nanoseconds() : 0;
    for (size_t index = 0; index < jobs_.size(); ++index) {
      end += jobs_[index].tasks;
      int previous = work_on_share(index, worker, run, scratch, -1);
      for (int i = 1; i < threads() && done_.load(std::memory_order_relaxed) < end; ++i)
        previous = work_on_share(index, (worker + i) % threads(), run, scratch, previous);
      wait_for_done(end);
      if (job_times == nullptr) continue;
      const int64_t now = steady_nanoseconds();
      job_times[index] = now - std::exchange(began, now);
    }
  }

  /// Whether a kernel has met one since the last call.
  bool take_stray_index() { return std::exchange(stray_index_, 0) != 0; }

 private:
  static constexpr int kSpins = 2000;  // some tens of microseconds

  /// Rounded up, so that a lone task is the caller's.
  Range share(const Job& job, int owner) const {
    const auto start = [&](int64_t thread) {
      return static_cast<int>(ceil_div<int64_t>(job.tasks * thread, threads()));
    };
    return {start(owner), start(owner + 1)};
  }

  void wait_for_done(uint64_t count) const {
    for (int spins = 0; done_.load(std::memory_order_acquire) < count;) {
      if (spins < kSpins) {
        ++spins;
        relax();
      } else {
        yield_core();  // the thread that we wait for may need this core
      }
    }
  }

  /// Runs what is left of one thread's share of a job. Returns the last task that it ran, or else
  /// `previous`.
  int work_on_share(size_t job_index, int owner, uint64_t run, std::byte* scratch, int previous) {
    const Job& job = jobs_[job_index];
    const Range tasks = share(job, owner);
    const auto start = [&](size_t index) { return share_starts_[index * threads() + owner]; };
    const uint64_t first = run * start(jobs_.size()) + start(job_index);
    auto& claimed = *reinterpret_cast<std::atomic<uint64_t>*>(claimed_.data() + kCacheLine * owner);
    uint64_t finished = 0;
    for (uint64_t next = claimed.load(std::memory_order_relaxed); next < first + tasks.size();) {
      if (!claimed.compare_exchange_weak(next, next + 1, std::memory_order_relaxed)) continue;
      const int index = tasks.begin + static_cast<int>(next - first);
      job.kernel(job.params,
                 {index, job.tasks, previous, scratch, job.inputs, job.outputs, &stray_index_});
      previous = index;
      ++finished;
      next = claimed.load(std::memory_order_relaxed);
    }
    if (finished > 0) done_.fetch_add(finished, std::memory_order_release);
    return previous;
  }

  // These counts go on from run to run.
  alignas(kCacheLine) std::atomic<uint64_t> done_{0};
  alignas(kCacheLine) std::atomic<uint64_t> runs_{0};
  int threads_;
  Heap heap_;
  std::span<Job> jobs_;
  std::span<uint64_t> share_starts_;  ///< [job][thread]: its tasks in the jobs before.
  Memory claimed_;                    ///< A count of each thread's shares, in a line of its own.
  uint64_t tasks_per_run_ = 0;
  size_t scratch_stride_;
  Shared<Memory> scratch_;
  int stray_index_ = 0;
};

}  // namespace QUANTC_KERNELS
