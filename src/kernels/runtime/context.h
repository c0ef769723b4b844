#pragma once

#include <unistd.h>

#include <string>

#include "kernels/runtime/arguments.h"
#include "kernels/runtime/program.h"
#include "kernels/runtime/thread_pool.h"

namespace QUANTC_KERNELS {

/// The memory and threads for running a program, one call at a time.
class Context {
 public:
  Context(const Program& program, int threads)
      : program_(program),
        arena_(program.arena_bytes),
        prepared_(shared_weights(threads)),
        addresses_(resolve(prepared_->data())),
        pool_(new_pool(threads)) {
    for (size_t index = 0; index < program.places.size(); ++index) {
      if (program.places[index].space == Space::kCaller) in_place_.push_back(index);
    }
  }

  ~Context() {
    if (getpid() != process_) abandon_pool();
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Copying through the arena frees most kernels from the caller's alignment and buffer ends.
  Status run(const void* const* inputs, void* const* outputs,
             ThreadPool::Clock::duration* step_times = nullptr) {
    if (const pid_t process = getpid(); process != process_) {
      auto pool = new_pool(granted_threads(threads()));
      abandon_pool();
      pool_ = std::move(pool);
      process_ = process;
    }
    for (const size_t index : in_place_)
      addresses_[index] = const_cast<void*>(inputs[program_.places[index].offset]);  // only read
    for (const Transfer& input : program_.inputs) {
      if (void* copy = address(input.place, nullptr)) std::memcpy(copy, *inputs, input.bytes);
      ++inputs;
    }
    pool_->run(step_times);
    if (pool_->take_stray_index()) return kStrayIndex;
    for (const Transfer& output : program_.outputs)
      std::memcpy(*outputs++, address(output.place, nullptr), output.bytes);
    return kOk;
  }

  const Program& program() const { return program_; }
  int threads() const { return pool_->threads(); }
  /// Where the last profile's text lives.
  std::string& report() { return report_; }

 private:
  std::unique_ptr<ThreadPool> new_pool(int threads) const {
    return std::make_unique<ThreadPool>(jobs(program_.steps, addresses_), threads,
                                        program_.scratch_bytes);
  }

  /// A forked child has none of the workers, and their lock may be held, so it cannot stop them.
  void abandon_pool() { [[maybe_unused]] const ThreadPool* lost = pool_.release(); }

  void* address(Place place, std::byte* prepared) const {
    if (place.space == Space::kAbsent || place.space == Space::kCaller) return nullptr;
    if (place.space == Space::kBlob)
      return const_cast<std::byte*>(program_.blob) + place.offset;  // only ever an input
    return (place.space == Space::kPrepared ? prepared : arena_.data()) + place.offset;
  }

  std::vector<void*> resolve(std::byte* prepared) const {
    std::vector<void*> addresses;
    for (const Place& place : program_.places) addresses.push_back(address(place, prepared));
    return addresses;
  }

  std::vector<Job> jobs(std::span<const Step> steps, const std::vector<void*>& addresses) const {
    std::vector<Job> list;
    for (const Step& step : steps) {
      list.push_back({step.kernel, program_.blob + step.params, step.tasks,
                      &addresses[step.first_input], &addresses[step.first_output],
                      step.most_split});
    }
    return list;
  }

  /// Packed by the first context, and freed with the last. A process runs one of a library's
  /// programs.
  std::shared_ptr<const Memory> shared_weights(int threads) const {
    static std::mutex mutex;
    static std::weak_ptr<const Memory> shared;
    const std::lock_guard lock(mutex);
    if (auto existing = shared.lock()) return existing;
    auto memory = std::make_shared<const Memory>(program_.prepared_bytes);
    const std::vector<void*> addresses = resolve(memory->data());
    if (!program_.setup.empty())
      ThreadPool(jobs(program_.setup, addresses), threads, program_.scratch_bytes).run();
    shared = memory;
    return memory;
  }

  const Program& program_;
  Memory arena_;
  std::shared_ptr<const Memory> prepared_;
  std::vector<void*> addresses_;
  std::vector<size_t> in_place_;  ///< The addresses that are the caller's.
  std::unique_ptr<ThreadPool> pool_;
  pid_t process_ = getpid();  ///< Whose threads the pool has.
  std::string report_;
};

}  // namespace QUANTC_KERNELS
