#pragma once

#include <condition_variable>
#include <mutex>

#include "kernels/runtime/job_list.h"

namespace QUANTC_KERNELS {

/// Threads that help the caller with one list of jobs at a time, and otherwise sleep.
class ThreadPool {
 public:
  using Clock = JobList::Clock;

  explicit ThreadPool(int threads) {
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

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// The list must be made for threads(). It returns when all is done.
  void run(const std::shared_ptr<JobList>& jobs, Clock::duration* job_times = nullptr) {
    jobs->begin_run();
    {
      const std::lock_guard lock(mutex_);
      if (jobs_ != jobs) latest_.store((jobs_ = jobs).get(), std::memory_order_relaxed);
      runs_.fetch_add(1, std::memory_order_release);
    }
    wake_.notify_all();
    jobs->work(0, job_times);
  }

 private:
  /// Between runs. Waking a thread takes about as long.
  static constexpr std::chrono::microseconds kIdleSpin{100};

  /// A worker may be late, so it keeps its list alive. It finds no task left in a run that is over.
  void serve(int worker) {
    std::shared_ptr<JobList> jobs;
    for (uint64_t served = 0;;) {
      const auto has_news = [&] { return runs_.load(std::memory_order_acquire) != served; };
      for (const auto until = Clock::now() + kIdleSpin; !has_news() && Clock::now() < until;)
        relax();
      if (!has_news()) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [&] { return stopping_ || has_news(); });
        if (stopping_) return;
      }
      served = runs_.load(std::memory_order_acquire);
      if (latest_.load(std::memory_order_relaxed) != jobs.get()) {
        const std::lock_guard lock(mutex_);
        jobs = jobs_;
      }
      jobs->work(worker);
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

  alignas(kCacheLine) std::atomic<uint64_t> runs_{0};
  std::atomic<const JobList*> latest_{nullptr};  ///< Tells of a new list without the lock.
  std::shared_ptr<JobList> jobs_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace QUANTC_KERNELS
