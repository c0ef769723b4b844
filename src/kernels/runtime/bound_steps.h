#pragma once

#include <functional>
#include <numeric>

#include "kernels/runtime/job_list.h"
#include "kernels/runtime/plan.h"

namespace QUANTC_KERNELS {

/// Steps at one shape, bound to memory.
class BoundSteps {
 public:
  /// It takes over the memory of `before` where that is large enough.
  BoundSteps(const Program& program, std::span<const Step> steps, Sizes sizes, std::byte* prepared,
             const BoundSteps* before)
      : program_(program),
        plan_(program, steps, std::move(sizes)),
        prepared_(prepared),
        addresses_(
            heap_.reserve<void*>(program.places.size() + Fitting::kMostTables * steps.size())),
        aimed_(heap_.reserve<Aimed>(program.places.size())),
        direct_outputs_(heap_.take<int>(program.buffers.size())),
        jobs_(heap_.reserve<Job>(steps.size())) {
    const std::span<int> uses = heap_.take<int>(program.buffers.size());
    if (heap_.is_exhausted() || !plan_.is_whole()) return;
    arena_ = Memory::holding(is_setup(program, steps) ? 0 : plan_.arena_bytes(),
                             before != nullptr ? before->arena_ : Shared<Memory>());
    if (!arena_) return;
    std::ranges::fill(direct_outputs_, -1);
    if (!is_setup(program, steps)) find_direct_outputs(uses);
    for (size_t i = 0; i < steps.size(); ++i) {
      const Plan::Fitted& fitted = plan_.steps()[i];
      const auto* inputs = add_addresses(steps[i].call.inputs);
      for (const std::span<const std::byte> table : fitted.tables())
        append(addresses_, const_cast<std::byte*>(table.data()));
      append(jobs_, {steps[i].kernel.run, fitted.params, fitted.tasks, inputs,
                     add_addresses(steps[i].call.outputs), fitted.most_split});
      scratch_bytes_ = std::max(scratch_bytes_, fitted.scratch_bytes);
    }
  }

  bool is_whole() const { return static_cast<bool>(arena_); }
  const Plan& plan() const { return plan_; }

  bool inherits_batch_steps(const BoundSteps& before) const {
    return program_.batch_steps > 0 && arena_.get() == before.arena_.get() &&
           plan_.sizes().shares_first_axis(before.plan_.sizes());
  }

  Shared<JobList> jobs(size_t begin, size_t end, int threads, const JobList* other) const {
    return Shared<JobList>::make(jobs_.subspan(begin, end - begin), threads, scratch_bytes_, other);
  }

  /// Copying through the arena frees most kernels from the caller's alignment and buffer ends.
  void take_inputs(const void* const* inputs) {
    for (const Aimed& one : aimed_) {
      if (one.is_input) addresses_[one.at] = const_cast<void*>(inputs[one.port]);  // only read
    }
    for (const Transfer& input : program_.inputs) {
      if (void* copy = address(input.place)) std::memcpy(copy, *inputs, plan_.sizes().bytes(input));
      ++inputs;
    }
  }

  /// Has the steps write where the caller wants an output, if they can.
  void aim_outputs(void* const* outputs) {
    for (const auto& [at, offset, output, is_input] : aimed_) {
      if (is_input) continue;
      void* start = is_direct(output, outputs[output]) ? outputs[output]
                                                       : address(program_.outputs[output].place);
      addresses_[at] = static_cast<std::byte*>(start) + offset;
    }
  }

  /// `found` has room for each output's shape.
  void give_outputs(void* const* outputs, int64_t* found) const {
    for (size_t i = 0; i < program_.outputs.size(); ++i, found += kMaxRank) {
      const Transfer& output = program_.outputs[i];
      if (is_direct(i, outputs[i])) continue;
      size_t bytes = plan_.sizes().bytes(output);
      if (output.is_bounded()) {
        std::memcpy(found, address(output.found_shape), sizeof(int64_t) * output.shape.size());
        bytes = std::min(
            bytes, std::accumulate(found, found + output.shape.size(),
                                   static_cast<size_t>(output.element_bytes), std::multiplies()));
      }
      std::memcpy(outputs[i], address(output.place), bytes);
    }
  }

 private:
  static bool is_setup(const Program& program, std::span<const Step> steps) {
    return steps.data() != program.steps.data() || steps.size() != program.steps.size();
  }

  /// An output that is a whole buffer, which only a run's steps write and nothing reads.
  void find_direct_outputs(std::span<int> uses) {
    const auto use = [&](const Place& place) {
      if (place.space == Space::kArena) ++uses[place.index];
    };
    const auto use_all = [&](Range places) {
      for (const Place& place : program_.places.subspan(places.begin, places.size())) use(place);
    };
    for (size_t i = 0; i < program_.steps.size(); ++i) {
      use_all(program_.steps[i].call.inputs);
      if (i < program_.shape_steps) use_all(program_.steps[i].call.outputs);
    }
    for (const Transfer& input : program_.inputs) use(input.place);
    for (const Transfer& output : program_.outputs) {
      use(output.place);
      use(output.found_shape);
    }
    const Sizes& sizes = plan_.sizes();
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const Transfer& output = program_.outputs[i];
      const Place& place = output.place;
      if (place.space == Space::kArena && uses[place.index] == 1 && !output.is_bounded() &&
          std::cmp_equal(sizes(program_.buffers[place.index].bytes), sizes.bytes(output)))
        direct_outputs_[place.index] = static_cast<int>(i);
    }
  }

  bool is_direct(size_t index, const void* wanted) const {
    const Transfer& output = program_.outputs[index];
    return output.place.space == Space::kArena && direct_outputs_[output.place.index] >= 0 &&
           reinterpret_cast<uintptr_t>(wanted) % output.element_bytes == 0;
  }

  void* address(const Place& place) const {
    if (place.space == Space::kAbsent || place.space == Space::kCaller) return nullptr;
    if (place.space == Space::kBlob)
      return const_cast<std::byte*>(program_.blob) + plan_.offset(place);  // only ever an input
    return (place.space == Space::kPrepared ? prepared_ : arena_->data()) + plan_.offset(place);
  }

  void** add_addresses(Range places) {
    void** first = addresses_.data() + addresses_.size();
    for (const Place& place : program_.places.subspan(places.begin, places.size())) {
      if (place.space == Space::kCaller)
        append(aimed_, {addresses_.size(), 0, static_cast<int>(place.index), true});
      if (place.space == Space::kArena && direct_outputs_[place.index] >= 0)
        append(aimed_, {addresses_.size(), static_cast<size_t>(plan_.sizes()(place.offset)),
                        direct_outputs_[place.index], false});
      append(addresses_, address(place));
    }
    return first;
  }

  /// An address that lies within a caller's buffer.
  struct Aimed {
    size_t at;
    size_t offset;
    int port;
    bool is_input;
  };

  const Program& program_;
  Plan plan_;
  std::byte* prepared_;
  Shared<Memory> arena_;
  Heap heap_;
  std::span<void*> addresses_;  ///< The jobs point into it.
  std::span<Aimed> aimed_;
  std::span<int> direct_outputs_;  ///< For each buffer, or -1.
  std::span<Job> jobs_;
  size_t scratch_bytes_ = 0;
};

}  // namespace QUANTC_KERNELS
