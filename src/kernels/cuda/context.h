#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "kernels/cuda/program.h"

namespace QUANTC_KERNELS::cuda {

/// The device memory and the captured graph for running a program, one call at a time. Its device
/// must be current during every call.
class Context {
 public:
  Context(const Program& program, int device)
      : program_(program),
        device_(device),
        stream_(new_stream()),
        arena_released_(new_event(cudaEventDisableTiming)),
        weights_(shared_weights()),
        arena_(device_memory(program.arena_bytes, stream())),
        scratch_(device_memory(program.scratch_bytes + kReadSlack, stream())),
        counters_(device_memory(kMostSplitTiles * sizeof(unsigned), stream())),
        staging_(pinned_memory(bytes_of(program.inputs) + bytes_of(program.outputs))) {
    // A plain run loads the kernels and prepares cuDNN, which a capture may not do.
    enqueue_steps(stream());
    check(cudaStreamSynchronize(stream()));
    graph_ = capture(stream(), [&] { enqueue_steps(stream()); });
  }

  /// Host buffers go through pinned memory, which the device can reach on its own.
  void run(const void* const* inputs, void* const* outputs) {
    check(cudaStreamWaitEvent(stream(), arena_released_.get(), 0));
    std::byte* staged = staging_.get();
    for (const Transfer& input : program_.inputs) {
      std::memcpy(staged, *inputs++, input.bytes);
      copy(address(input.place), staged, input.bytes, stream());
      staged += input.bytes;
    }
    check(cudaGraphLaunch(graph_.get(), stream()));
    const std::byte* results = staged;
    for (const Transfer& output : program_.outputs) {
      copy(staged, address(output.place), output.bytes, stream());
      staged += output.bytes;
    }
    check(cudaStreamSynchronize(stream()));
    for (const Transfer& output : program_.outputs) {
      std::memcpy(*outputs++, results, output.bytes);
      results += output.bytes;
    }
  }

  /// The graph works on fixed addresses, so the caller's buffers are copied within the device.
  void enqueue(const void* const* inputs, void* const* outputs, cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &status));
    // A graph that the caller is capturing can hold neither our graph's launch nor our event.
    const bool is_captured = status != cudaStreamCaptureStatusNone;
    if (!is_captured) check(cudaStreamWaitEvent(stream, arena_released_.get(), 0));
    for (const Transfer& input : program_.inputs)
      copy(address(input.place), *inputs++, input.bytes, stream);
    is_captured ? enqueue_steps(stream) : check(cudaGraphLaunch(graph_.get(), stream));
    for (const Transfer& output : program_.outputs)
      copy(*outputs++, address(output.place), output.bytes, stream);
    if (!is_captured) check(cudaEventRecord(arena_released_.get(), stream));
  }

  /// Returns when the device has finished all that was enqueued.
  void wait() const {
    check(cudaEventSynchronize(arena_released_.get()));
    check(cudaStreamSynchronize(stream()));
  }

  Launch launch_of(const Step& step, cudaStream_t stream) {
    Buffers buffers{{}, {}, scratch_.get(), reinterpret_cast<unsigned*>(counters_.get())};
    for (int i = 0; i < step.inputs.size(); ++i)
      buffers.inputs[i] = address(program_.places[step.inputs.begin + i]);
    for (int i = 0; i < step.outputs.size(); ++i)
      buffers.outputs[i] = address(program_.places[step.outputs.begin + i]);
    return {step, buffers, stream, library_};
  }

  void enqueue_step(const Step& step, cudaStream_t stream) {
    step.enqueue(program_.blob + step.params, launch_of(step, stream));
  }

  const Program& program() const { return program_; }
  int device() const { return device_; }
  cudaStream_t stream() const { return stream_.get(); }
  /// Where the last profile's text lives.
  std::string& report() { return report_; }

 private:
  static size_t bytes_of(std::span<const Transfer> transfers) {
    size_t bytes = 0;
    for (const Transfer& transfer : transfers) bytes += transfer.bytes;
    return bytes;
  }

  static void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  }

  std::byte* address(Place place) const {
    if (place.space == Space::kAbsent) return nullptr;
    return (place.space == Space::kBlob ? weights_->get() : arena_.get()) + place.offset;
  }

  void enqueue_steps(cudaStream_t stream) {
    for (const Step& step : program_.steps) enqueue_step(step, stream);
  }

  /// Uploaded by a device's first context, and freed with its last.
  std::shared_ptr<const DeviceMemory> shared_weights() const {
    static std::mutex mutex;
    static std::map<int, std::weak_ptr<const DeviceMemory>> by_device;
    const std::lock_guard lock(mutex);
    if (auto existing = by_device[device_].lock()) return existing;
    auto memory = std::make_shared<const DeviceMemory>(
        device_memory(program_.blob_bytes + kReadSlack, stream()));
    copy(memory->get(), program_.blob, program_.blob_bytes, stream());
    check(cudaStreamSynchronize(stream()));
    by_device[device_] = memory;
    return memory;
  }

  const Program& program_;
  int device_;
  Stream stream_;
  Event arena_released_;  ///< By the last enqueue(), on whichever stream that had.
  std::shared_ptr<const DeviceMemory> weights_;
  DeviceMemory arena_;
  DeviceMemory scratch_;
  DeviceMemory counters_;
  PinnedMemory staging_;
  std::shared_ptr<void> library_;
  Graph graph_;
  std::string report_;
};

}  // namespace QUANTC_KERNELS::cuda
