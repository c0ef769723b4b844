#pragma once

#include "kernels/runtime/job_list.h"

namespace QUANTC_KERNELS {

/// Threads that help the caller with one list of jobs at a time, and otherwise sleep.
class ThreadPool {
 public:
  /// It has fewer if the system refuses one.
  explicit ThreadPool(int threads) : workers_(heap_.reserve<Worker>(threads - 1)) {
    for (int number = 1; number < threads && is_whole(); ++number) {
      Worker& worker = *(workers_.data() + number - 1) = {this, number, {}};
      if (!worker.thread.start(worker)) return;
      workers_ = {workers_.data(), workers_.size() + 1};
    }
  }
  ~ThreadPool() {
    {
      const Lock lock(monitor_);
      stopping_ = true;
    }
    monitor_.wake_all();
    for (const Worker& worker : workers_) worker.thread.join();
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  bool is_whole() const { return !heap_.is_exhausted(); }
  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// The list must be made for threads(). It returns when all is done.
  void run(const Shared<JobList>& jobs, int64_t* job_times = nullptr) {
    jobs->begin_run();
    {
      const Lock lock(monitor_);
      if (jobs_.get() != jobs.get()) latest_.store((jobs_ = jobs).get(), std::memory_order_relaxed);
      runs_.fetch_add(1, std::memory_order_release);
    }
    monitor_.wake_all();
    jobs->work(0, job_times);
  }

 private:
  struct Worker {
    ThreadPool* pool;
    int number;
    Thread thread;

    void run() const { pool->serve(number); }
  };

  /// Between runs. Waking a thread takes about as long.
  static constexpr int64_t kIdleNanoseconds = 100'000;

  /// A worker may be late, so it keeps its list alive. It finds no task left in a run that is over.
  void serve(int worker) {
    Shared<JobList> jobs;
    for (uint64_t served = 0;;) {
      const auto has_news = [&] { return runs_.load(std::memory_order_acquire) != served; };
      for (const auto until = steady_nanoseconds() + kIdleNanoseconds;
           !has_news() && steady_nanoseconds() < until;)
        relax();
      if (!has_news()) {
        const Lock lock(monitor_);
        while (!stopping_ && !has_news()) monitor_.wait();
        if (stopping_) return;
      }
      served = runs_.load(std::memory_order_acquire);
      if (latest_.load(std::memory_order_relaxed) != jobs.get()) {
        const Lock lock(monitor_);
        jobs = jobs_;
      }
      jobs->work(worker);
    }
  }

  alignas(kCacheLine) std::atomic<uint64_t> runs_{0};
  std::atomic<const JobList*> latest_{nullptr};  ///< Tells of a new list without the lock.
  Shared<JobList> jobs_;
  Monitor monitor_;
  bool stopping_ = false;
  Heap heap_;
  std::span<Worker> workers_;
};

}  // namespace QUANTC_KERNELS
