#pragma once

#include <unistd.h>

#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "kernels/cuda/bound_steps.h"
#include "kernels/runtime/profile_json.h"

namespace QUANTC_KERNELS::cuda {

/// The device memory and the captured graphs for running a program, one call at a time. Its device
/// must be current during every call.
class Context {
 public:
  Context(const Program& program, int device)
      : program_(program),
        number_(device),
        stream_(new_stream()),
        arena_released_(new_event(cudaEventDisableTiming)),
        weights_(shared_weights()),
        stray_index_(pinned_memory(sizeof(int))),
        found_shapes_(pinned_memory(sizeof(int64_t) * kMaxRank * program.outputs.size())),
        device_{DeviceTraits(device), weights_->get(), reinterpret_cast<int*>(stray_index_.get())} {
    *device_.stray_index = 0;
    shapes_.push_front(bind(Sizes(program)));
    has_stray_index_ = !start(steps());
  }

  void reshape(const int64_t* const* shapes) {
    Sizes wanted(program_);
    if (const int status = wanted.read(shapes); status != kOk) throw Failure(status);
    if (wanted != sizes()) take_shape(std::move(wanted));
    has_run_ = false;
  }

  void run(const void* const* inputs, void* const* outputs) {
    check(cudaStreamWaitEvent(stream(), arena_released_.get(), 0));
    Staging staging(steps().workspace()->staging.get(), stream());
    for (size_t i = 0; i < program_.inputs.size(); ++i)
      staging.upload(steps().use_own(program_.inputs[i].place), inputs[i],
                     sizes().bytes(program_.inputs[i]));
    for (const Transfer& output : program_.outputs) steps().use_own(output.place);
    steps().launch(stream());
    for (const Transfer& output : program_.outputs)
      staging.download(*outputs++, steps().address(output.place), sizes().bytes(output));
    fetch_found_shapes(stream());
    staging.finish();
    if (take_stray_index() || has_stray_index_) throw Failure(kStrayIndex);
  }

  void enqueue(const void* const* inputs, void* const* outputs, cudaStream_t stream) {
    if (take_stray_index() || has_stray_index_) throw Failure(kStrayIndex);
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &status));
    // A graph that the caller is capturing can hold neither our graph's launch nor our event.
    const bool is_captured = status != cudaStreamCaptureStatusNone;
    if (!is_captured) check(cudaStreamWaitEvent(stream, arena_released_.get(), 0));
    for (size_t i = 0; i < program_.inputs.size(); ++i) {
      const Transfer& input = program_.inputs[i];
      if (can_use_in_place(input, inputs[i])) {
        steps().use_callers(input.place, inputs[i]);
      } else {
        copy_on(stream, steps().use_own(input.place), inputs[i], sizes().bytes(input));
      }
    }
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const Transfer& output = program_.outputs[i];
      if (can_use_in_place(output, outputs[i]) && !meets_an_input(output, outputs[i], inputs)) {
        steps().use_callers(output.place, outputs[i]);
      } else {
        steps().use_own(output.place);
      }
    }
    is_captured ? steps().enqueue_plainly(stream) : steps().launch(stream);
    for (const Transfer& output : program_.outputs) {
      const std::byte* written = steps().address(output.place);
      if (written != *outputs) copy_on(stream, *outputs, written, sizes().bytes(output));
      ++outputs;
    }
    fetch_found_shapes(stream);
    if (!is_captured) check(cudaEventRecord(arena_released_.get(), stream));
  }

  /// Returns when the device has finished all that was enqueued.
  void wait() const {
    check(cudaEventSynchronize(arena_released_.get()));
    check(cudaStreamSynchronize(stream()));
  }

  /// Whether a kernel has met one since the last call.
  bool take_stray_index() const {
    return __atomic_exchange_n(device_.stray_index, 0, __ATOMIC_RELAXED) != 0;
  }

  /// CUDA does not work in a forked child.
  bool is_inherited() const { return getpid() != process_; }

  const Program& program() const { return program_; }
  BoundSteps& steps() const { return *shapes_.front(); }
  const Sizes& sizes() const { return steps().plan().sizes(); }
  /// Of an output with a bound, once the stream has done its work. Null before a run.
  const int64_t* found_shape(int output) const {
    return has_run_ ? reinterpret_cast<const int64_t*>(found_shapes_.get()) + kMaxRank * output
                    : nullptr;
  }
  int device() const { return number_; }
  int cores() const { return device_.traits.cores; }
  cudaStream_t stream() const { return stream_.get(); }
  ProfileJson& report() { return report_; }

 private:
  static constexpr size_t kKeptShapes = 8;

  void take_shape(Sizes wanted) {
    wait();
    const bool is_pending = take_stray_index();
    const auto kept = std::ranges::find_if(
        shapes_, [&](const auto& known) { return known->plan().sizes() == wanted; });
    const std::shared_ptr<BoundSteps> next =
        kept != shapes_.end() ? *kept : bind(std::move(wanted));
    try {
      if (!start(*next)) throw Failure(next->plan().sizes().blame_growth());
    } catch (...) {
      start(steps());  // its shape steps' results may have been overwritten
      *device_.stray_index = is_pending ? 1 : 0;
      throw;
    }
    *device_.stray_index = is_pending ? 1 : 0;
    has_stray_index_ = false;
    shapes_.remove_if(
        [&](const auto& old) { return old == next || old->workspace() != next->workspace(); });
    shapes_.push_front(next);
    if (shapes_.size() > kKeptShapes) shapes_.pop_back();
  }

  void fetch_found_shapes(cudaStream_t stream) {
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const Transfer& output = program_.outputs[i];
      if (output.is_bounded())
        copy_on(stream, found_shapes_.get() + sizeof(int64_t) * kMaxRank * i,
                steps().address(output.found_shape), sizeof(int64_t) * output.shape.size());
    }
    has_run_ = true;
  }

  /// In the present workspace, or else in a new one that is nowhere smaller.
  std::shared_ptr<BoundSteps> bind(Sizes sizes) const {
    Plan plan(program_, program_.steps, std::move(sizes));
    if (!plan.is_whole()) throw Failure(kOutOfMemory);
    Workspace::Bytes bytes = Workspace::needed_by(program_, plan);
    auto workspace = shapes_.empty() ? nullptr : steps().workspace();
    for (size_t i = 0; workspace && i < bytes.size(); ++i)
      bytes[i] = std::max(bytes[i], workspace->bytes[i]);
    if (!workspace || workspace->bytes != bytes)
      workspace = std::make_shared<const Workspace>(bytes, stream());
    return std::make_shared<BoundSteps>(program_, std::move(plan), workspace, device_, stream());
  }

  /// Runs the shape steps, and returns false if they meet an index out of range.
  bool start(BoundSteps& bound) const {
    bound.enqueue_shape_steps(stream());
    check(cudaStreamSynchronize(stream()));
    const bool is_sound = !take_stray_index();
    bound.capture_once(stream());
    take_stray_index();  // that ran on whatever the arena held
    return is_sound;
  }

  bool can_use_in_place(const Transfer& port, const void* buffer) const {
    if (port.place.space != Space::kCaller || sizes().bytes(port) == 0) return false;
    const cudaPointerAttributes memory = attributes_of(buffer);
    return memory.type == cudaMemoryTypeDevice && memory.device == number_ &&
           reinterpret_cast<uintptr_t>(buffer) % kCallersAlignment == 0;
  }

  bool meets_an_input(const Transfer& output, const void* buffer, const void* const* inputs) const {
    const auto first = reinterpret_cast<uintptr_t>(buffer);
    return std::ranges::any_of(program_.inputs, [&](const Transfer& input) {
      const auto other = reinterpret_cast<uintptr_t>(inputs[&input - program_.inputs.data()]);
      return first < other + sizes().bytes(input) && other < first + sizes().bytes(output);
    });
  }

  /// Uploaded by a device's first context, and freed with its last.
  std::shared_ptr<const DeviceMemory> shared_weights() const {
    static std::mutex mutex;
    static std::map<int, std::weak_ptr<const DeviceMemory>> by_device;
    const std::lock_guard lock(mutex);
    if (auto existing = by_device[number_].lock()) return existing;
    auto memory = std::make_shared<const DeviceMemory>(
        device_memory(program_.blob_bytes + kReadSlack, stream()));
    copy_on(stream(), memory->get(), program_.blob, program_.blob_bytes);
    check(cudaStreamSynchronize(stream()));
    by_device[number_] = memory;
    return memory;
  }

  const Program& program_;
  int number_;
  Stream stream_;
  Event arena_released_;  ///< By the last enqueue(), on whichever stream that had.
  std::shared_ptr<const DeviceMemory> weights_;
  PinnedMemory stray_index_;
  PinnedMemory found_shapes_;
  bool has_run_ = false;  ///< Since the last reshape.
  Device device_;
  std::list<std::shared_ptr<BoundSteps>> shapes_;  ///< The present one, and those before it.
  bool has_stray_index_ = false;                   ///< In the shape steps, at the usual shape.
  pid_t process_ = getpid();
  ProfileJson report_;
};

}  // namespace QUANTC_KERNELS::cuda
