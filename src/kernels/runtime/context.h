#pragma once

#include <unistd.h>

#include <string>

#include "kernels/runtime/bound_steps.h"
#include "kernels/runtime/thread_pool.h"

namespace QUANTC_KERNELS {

/// The memory and threads for running a program, one call at a time.
class Context {
 public:
  Context(const Program& program, int threads)
      : program_(program),
        pool_(std::make_unique<ThreadPool>(threads)),
        prepared_(shared_weights()),
        found_shapes_(kMaxRank * program.outputs.size()) {
    take_shape(Sizes(program));
  }

  ~Context() {
    if (getpid() != process_) abandon_pool();
  }

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  int reshape(const int64_t* const* shapes) {
    Sizes wanted = sizes();
    int status = wanted.read(shapes);
    if (status == kOk && wanted != sizes()) {
      own_threads();
      status = take_shape(std::move(wanted));
    }
    has_run_ = has_run_ && status != kOk;
    return status;
  }

  int run(const void* const* inputs, void* const* outputs,
          ThreadPool::Clock::duration* step_times = nullptr) {
    own_threads();
    bound_->take_inputs(inputs);
    bound_->aim_outputs(outputs);
    pool_->run(jobs_, step_times);
    if (jobs_->take_stray_index() || has_stray_index_) return kStrayIndex;
    bound_->give_outputs(outputs, found_shapes_.data());
    has_run_ = true;
    return kOk;
  }

  const Program& program() const { return program_; }
  const Plan& plan() const { return bound_->plan(); }
  const Sizes& sizes() const { return plan().sizes(); }
  /// Of an output with a bound. Null before a run.
  const int64_t* found_shape(int output) const {
    return has_run_ ? &found_shapes_[kMaxRank * output] : nullptr;
  }
  int threads() const { return pool_->threads(); }
  /// Where the last profile's text lives.
  std::string& report() { return report_; }

 private:
  /// Nothing changes until all that can fail is done.
  int take_shape(Sizes sizes) {
    auto bound = std::make_unique<BoundSteps>(program_, program_.steps, std::move(sizes),
                                              prepared_->data(), bound_.get());
    auto jobs = bound->jobs(program_.shape_steps, program_.steps.size(), threads(), jobs_.get());
    auto shape_jobs = bound->jobs(0, program_.shape_steps, threads(), jobs.get());
    const auto needed =
        bound_ && !has_stray_index_ && bound->inherits_batch_steps(*bound_)
            ? bound->jobs(program_.batch_steps, program_.shape_steps, threads(), shape_jobs.get())
            : shape_jobs;
    if (program_.shape_steps > 0) pool_->run(needed);
    const bool has_stray_index = needed->take_stray_index();
    if (has_stray_index && bound_) {
      pool_->run(shape_jobs_);  // their results have been overwritten
      return bound->plan().sizes().blame_growth();
    }
    has_stray_index_ = has_stray_index;
    bound_ = std::move(bound);
    jobs_ = std::move(jobs);
    shape_jobs_ = std::move(shape_jobs);
    return kOk;
  }

  void own_threads() {
    const pid_t process = getpid();
    if (process == process_) return;
    auto pool = std::make_unique<ThreadPool>(granted_threads(threads()));
    auto jobs =
        bound_->jobs(program_.shape_steps, program_.steps.size(), pool->threads(), jobs_.get());
    shape_jobs_ = bound_->jobs(0, program_.shape_steps, pool->threads(), jobs.get());
    jobs_ = std::move(jobs);
    abandon_pool();
    pool_ = std::move(pool);
    process_ = process;
  }

  /// A forked child has none of the workers, and their lock may be held, so it cannot stop them.
  void abandon_pool() { [[maybe_unused]] const ThreadPool* lost = pool_.release(); }

  /// Packed by the first context, and freed with the last. A process runs one of a library's
  /// programs.
  std::shared_ptr<const Memory> shared_weights() const {
    static std::mutex mutex;
    static std::weak_ptr<const Memory> shared;
    const std::lock_guard lock(mutex);
    if (auto existing = shared.lock()) return existing;
    auto memory = std::make_shared<const Memory>(program_.prepared_bytes);
    const BoundSteps setup(program_, program_.setup, Sizes(program_), memory->data(), nullptr);
    pool_->run(setup.jobs(0, program_.setup.size(), threads(), nullptr));
    shared = memory;
    return memory;
  }

  const Program& program_;
  std::unique_ptr<ThreadPool> pool_;
  std::shared_ptr<const Memory> prepared_;
  std::vector<int64_t> found_shapes_;
  bool has_run_ = false;  ///< Since the last reshape.
  std::unique_ptr<BoundSteps> bound_;
  std::shared_ptr<JobList> jobs_;
  std::shared_ptr<JobList> shape_jobs_;
  bool has_stray_index_ = false;  ///< In the shape steps, at the usual shape.
  pid_t process_ = getpid();      ///< Whose threads the pool has.
  std::string report_;
};

}  // namespace QUANTC_KERNELS
