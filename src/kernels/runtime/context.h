#pragma once

#include "kernels/runtime/prepared_weights.h"
#include "kernels/runtime/profile_json.h"

namespace QUANTC_KERNELS {

/// The memory and threads for running a program, one call at a time.
class Context {
 public:
  explicit Context(const Program& program)
      : program_(program), found_shapes_(heap_.take<int64_t>(kMaxRank * program.outputs.size())) {}

  ~Context() {
    if (process_number() != process_) pool_.abandon();  // see own_threads()
  }

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Once, ahead of all else. These return a status.
  int start(int threads) {
    if (const int status = start_pool(threads, pool_); status != kOk) return status;
    if (heap_.is_exhausted() || !prepared_.acquire(program_, pool())) return kOutOfMemory;
    return take_shape(Sizes(program_));
  }

  int reshape(const int64_t* const* shapes) {
    Sizes wanted(program_);
    int status = wanted.read(shapes);
    if (status == kOk && wanted != sizes()) {
      status = own_threads();
      if (status == kOk) status = take_shape(std::move(wanted));
    }
    has_run_ = has_run_ && status != kOk;
    return status;
  }

  int run(const void* const* inputs, void* const* outputs, int64_t* step_nanoseconds = nullptr) {
    if (const int status = own_threads(); status != kOk) return status;
    bound_->take_inputs(inputs);
    bound_->aim_outputs(outputs);
    pool_->run(jobs_, step_nanoseconds);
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
  ThreadPool& pool() { return *pool_; }
  ProfileJson& report() { return report_; }

 private:
  static int start_pool(int threads, Shared<ThreadPool>& pool) {
    pool = Shared<ThreadPool>::make(threads);
    return !pool ? kOutOfMemory : pool->threads() < threads ? kNoThreads : kOk;
  }

  /// Nothing changes until all that can fail is done.
  int take_shape(Sizes sizes) {
    auto bound = Shared<BoundSteps>::make(program_, program_.steps, std::move(sizes),
                                          prepared_.data(), bound_.get());
    if (!bound) return kOutOfMemory;
    auto jobs = bound->jobs(program_.shape_steps, program_.steps.size(), threads(), jobs_.get());
    auto shape_jobs = bound->jobs(0, program_.shape_steps, threads(), jobs.get());
    const auto needed =
        bound_ && !has_stray_index_ && bound->inherits_batch_steps(*bound_)
            ? bound->jobs(program_.batch_steps, program_.shape_steps, threads(), shape_jobs.get())
            : shape_jobs;
    if (!jobs || !shape_jobs || !needed) return kOutOfMemory;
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

  /// A forked child has none of the workers, and their lock may be held, so it cannot stop them.
  int own_threads() {
    const int process = process_number();
    if (process == process_) return kOk;
    Shared<ThreadPool> pool;
    if (const int status = start_pool(granted_threads(threads()), pool); status != kOk)
      return status;
    auto jobs =
        bound_->jobs(program_.shape_steps, program_.steps.size(), pool->threads(), jobs_.get());
    auto shape_jobs = bound_->jobs(0, program_.shape_steps, pool->threads(), jobs.get());
    if (!jobs || !shape_jobs) return kOutOfMemory;
    jobs_ = std::move(jobs);
    shape_jobs_ = std::move(shape_jobs);
    pool_.abandon();
    pool_ = std::move(pool);
    process_ = process;
    return kOk;
  }

  const Program& program_;
  Shared<ThreadPool> pool_;
  PreparedWeights prepared_;
  Heap heap_;
  std::span<int64_t> found_shapes_;
  bool has_run_ = false;  ///< Since the last reshape.
  Shared<BoundSteps> bound_;
  Shared<JobList> jobs_;
  Shared<JobList> shape_jobs_;
  bool has_stray_index_ = false;    ///< In the shape steps, at the usual shape.
  int process_ = process_number();  ///< Whose threads the pool has.
  ProfileJson report_;
};

}  // namespace QUANTC_KERNELS
