#pragma once

#include <unistd.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "kernels/cuda/program.h"
#include "kernels/cuda/staging.h"

namespace QUANTC_KERNELS::cuda {

/// The device memory and the captured graph for running a program, one call at a time. Its device
/// must be current during every call.
class Context {
 public:
  Context(const Program& program, int device)
      : program_(program),
        device_(device),
        traits_(device),
        head_(head_of(program)),
        stream_(new_stream()),
        arena_released_(new_event(cudaEventDisableTiming)),
        weights_(shared_weights()),
        arena_(device_memory(program.arena_bytes, stream())),
        scratch_(device_memory(program.scratch_bytes + kReadSlack, stream())),
        counters_(device_memory(kMostSplitTiles * sizeof(unsigned), stream())),
        staging_(pinned_memory(bytes_of(program.inputs) + bytes_of(program.outputs))),
        stray_index_(pinned_memory(sizeof(int))) {
    for (const Transfer& input : program.inputs) {
      const bool is_apart = input.place.space == Space::kCaller;
      own_inputs_.push_back(is_apart ? device_memory(input.bytes, stream()) : nullptr);
      inputs_.push_back(own_inputs_.back().get());
    }
    // A plain run loads the kernels and prepares cuDNN, which a capture may not do.
    enqueue_steps(program.steps, stream());
    check(cudaStreamSynchronize(stream()));
    take_stray_index();
    graph_ = capture(stream(), [&] { enqueue_steps(program.steps.subspan(head_), stream()); });
  }

  void run(const void* const* inputs, void* const* outputs) {
    check(cudaStreamWaitEvent(stream(), arena_released_.get(), 0));
    Staging staging(staging_.get(), stream());
    for (size_t i = 0; i < inputs_.size(); ++i)
      staging.upload(own_input(i), inputs[i], program_.inputs[i].bytes);
    launch(stream());
    for (const Transfer& output : program_.outputs)
      staging.download(*outputs++, address(output.place), output.bytes);
    staging.finish();
    if (take_stray_index()) throw Failure(kStrayIndex);
  }

  /// The graph works on fixed addresses, so most of the caller's buffers are copied.
  void enqueue(const void* const* inputs, void* const* outputs, cudaStream_t stream) {
    if (take_stray_index()) throw Failure(kStrayIndex);
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &status));
    // A graph that the caller is capturing can hold neither our graph's launch nor our event.
    const bool is_captured = status != cudaStreamCaptureStatusNone;
    if (!is_captured) check(cudaStreamWaitEvent(stream, arena_released_.get(), 0));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (own_inputs_[i] && can_read_in_place(inputs[i])) {
        inputs_[i] = inputs[i];
      } else {
        copy_on(stream, own_input(i), inputs[i], program_.inputs[i].bytes);
      }
    }
    is_captured ? enqueue_steps(program_.steps, stream) : launch(stream);
    for (const Transfer& output : program_.outputs)
      copy_on(stream, *outputs++, address(output.place), output.bytes);
    if (!is_captured) check(cudaEventRecord(arena_released_.get(), stream));
  }

  /// Returns when the device has finished all that was enqueued.
  void wait() const {
    check(cudaEventSynchronize(arena_released_.get()));
    check(cudaStreamSynchronize(stream()));
  }

  Launch launch_of(const Step& step, cudaStream_t stream, bool backwards = false) {
    Buffers buffers{
        {}, {}, scratch_.get(), reinterpret_cast<unsigned*>(counters_.get()), stray_index()};
    for (int i = 0; i < step.inputs.size(); ++i) {
      const Place place = program_.places[step.inputs.begin + i];
      buffers.inputs[i] = place.space == Space::kCaller ? inputs_[place.offset] : address(place);
    }
    for (int i = 0; i < step.outputs.size(); ++i)
      buffers.outputs[i] = address(program_.places[step.outputs.begin + i]);
    return {step, buffers, stream, traits_, backwards, library_};
  }

  void enqueue_step(const Step& step, cudaStream_t stream) {
    const bool backwards = (&step - program_.steps.data()) % 2 != 0;
    step.enqueue(program_.blob + step.params, launch_of(step, stream, backwards));
  }

  /// Whether a kernel has met one since the last call.
  bool take_stray_index() { return __atomic_exchange_n(stray_index(), 0, __ATOMIC_RELAXED) != 0; }

  /// CUDA does not work in a forked child.
  bool is_inherited() const { return getpid() != process_; }

  const Program& program() const { return program_; }
  int device() const { return device_; }
  int cores() const { return traits_.cores; }
  cudaStream_t stream() const { return stream_.get(); }
  /// Where the last profile's text lives.
  std::string& report() { return report_; }

 private:
  int* stray_index() const { return reinterpret_cast<int*>(stray_index_.get()); }

  static size_t bytes_of(std::span<const Transfer> transfers) {
    size_t bytes = 0;
    for (const Transfer& transfer : transfers) bytes += transfer.bytes;
    return bytes;
  }

  /// How many steps there are up to the last that reads a caller's buffer.
  static size_t head_of(const Program& program) {
    size_t head = 0;
    for (size_t i = 0; i < program.steps.size(); ++i) {
      const Range inputs = program.steps[i].inputs;
      for (const Place& place : program.places.subspan(inputs.begin, inputs.size())) {
        if (place.space == Space::kCaller) head = i + 1;
      }
    }
    return head;
  }

  bool can_read_in_place(const void* input) const {
    const cudaPointerAttributes memory = attributes_of(input);
    return memory.type == cudaMemoryTypeDevice && memory.device == device_ &&
           reinterpret_cast<uintptr_t>(input) % alignof(float) == 0;
  }

  /// Where the next steps find an input that is copied for them.
  std::byte* own_input(size_t index) {
    inputs_[index] = own_inputs_[index].get();
    return own_inputs_[index] ? own_inputs_[index].get() : address(program_.inputs[index].place);
  }

  std::byte* address(Place place) const {
    if (place.space == Space::kAbsent) return nullptr;
    return (place.space == Space::kBlob ? weights_->get() : arena_.get()) + place.offset;
  }

  void enqueue_steps(std::span<const Step> steps, cudaStream_t stream) {
    for (const Step& step : steps) enqueue_step(step, stream);
  }

  void launch(cudaStream_t stream) {
    enqueue_steps(program_.steps.first(head_), stream);
    check(cudaGraphLaunch(graph_.get(), stream));
  }

  /// Uploaded by a device's first context, and freed with its last.
  std::shared_ptr<const DeviceMemory> shared_weights() const {
    static std::mutex mutex;
    static std::map<int, std::weak_ptr<const DeviceMemory>> by_device;
    const std::lock_guard lock(mutex);
    if (auto existing = by_device[device_].lock()) return existing;
    auto memory = std::make_shared<const DeviceMemory>(
        device_memory(program_.blob_bytes + kReadSlack, stream()));
    copy_on(stream(), memory->get(), program_.blob, program_.blob_bytes);
    check(cudaStreamSynchronize(stream()));
    by_device[device_] = memory;
    return memory;
  }

  const Program& program_;
  int device_;
  DeviceTraits traits_;
  size_t head_;  ///< These steps stay out of the graph.
  Stream stream_;
  Event arena_released_;  ///< By the last enqueue(), on whichever stream that had.
  std::shared_ptr<const DeviceMemory> weights_;
  DeviceMemory arena_;
  DeviceMemory scratch_;
  DeviceMemory counters_;
  PinnedMemory staging_;
  PinnedMemory stray_index_;
  pid_t process_ = getpid();
  std::vector<DeviceMemory> own_inputs_;  ///< Null for those in the arena.
  std::vector<const void*> inputs_;       ///< Of Space::kCaller.
  std::shared_ptr<void> library_;
  Graph graph_;
  std::string report_;
};

}  // namespace QUANTC_KERNELS::cuda
