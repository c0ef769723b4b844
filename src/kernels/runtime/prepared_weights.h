#pragma once

#include "kernels/runtime/bound_steps.h"
#include "kernels/runtime/thread_pool.h"

namespace QUANTC_KERNELS {

/// A context's share of the weights, which the first one packs and the last one frees. A process
/// runs one of a library's programs.
class PreparedWeights {
 public:
  PreparedWeights() = default;
  PreparedWeights(const PreparedWeights&) = delete;
  PreparedWeights& operator=(const PreparedWeights&) = delete;
  ~PreparedWeights() {
    const Lock lock(all().monitor);
    if (all().first == this) all().first = next_;
    for (PreparedWeights* other = all().first; other != nullptr; other = other->next_) {
      if (other->next_ == this) other->next_ = next_;
    }
  }

  /// Returns false if there is no memory.
  bool acquire(const Program& program, ThreadPool& pool) {
    const Lock lock(all().monitor);
    memory_ = all().first != nullptr ? all().first->memory_ : packed(program, pool);
    if (memory_) next_ = std::exchange(all().first, this);
    return static_cast<bool>(memory_);
  }

  std::byte* data() const { return memory_->data(); }

 private:
  /// Those that hold the weights.
  struct Owners {
    Monitor monitor;
    PreparedWeights* first = nullptr;
  };

  static Owners& all() {
    static constinit Owners owners;
    return owners;
  }

  static Shared<Memory> packed(const Program& program, ThreadPool& pool) {
    Shared<Memory> memory = Shared<Memory>::make(program.prepared_bytes);
    if (!memory) return {};
    const BoundSteps setup(program, program.setup, Sizes(program), memory->data(), nullptr);
    const Shared<JobList> jobs = setup.is_whole()
                                     ? setup.jobs(0, program.setup.size(), pool.threads(), nullptr)
                                     : Shared<JobList>();
    if (!jobs) return {};
    pool.run(jobs);
    return memory;
  }

  Shared<Memory> memory_;
  PreparedWeights* next_ = nullptr;
};

}  // namespace QUANTC_KERNELS
