#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/program.h"
#include "kernels/cuda/staging.h"

namespace QUANTC_KERNELS::cuda {

/// The memory that a context's shapes share.
struct Workspace {
  /// Of each part: the arena, scratch, staging, and then each input and output that lies apart.
  using Bytes = std::vector<size_t>;

  static Bytes needed_by(const Program& program, const Plan& plan) {
    Bytes bytes{plan.arena_bytes(), 0, 0};
    for (const Plan::Fitted& step : plan.steps())
      bytes[1] = std::max(bytes[1], step.scratch_bytes * step.tasks);
    for (const auto ports : {program.inputs, program.outputs}) {
      for (const Transfer& port : ports) {
        bytes[2] += plan.sizes().bytes(port);
        bytes.push_back(port.place.space == Space::kCaller ? plan.sizes().bytes(port) + 1 : 0);
      }
    }
    return bytes;
  }

  Workspace(Bytes sizes, cudaStream_t stream)
      : bytes(std::move(sizes)),
        arena(device_memory(bytes[0], stream)),
        scratch(device_memory(bytes[1] + kReadSlack, stream)),
        counters(device_memory(kMostSplitTiles * sizeof(unsigned), stream)),
        staging(pinned_memory(bytes[2])) {
    for (const size_t own : std::span(bytes).subspan(3))
      own_ports.push_back(own > 0 ? device_memory(own, stream) : nullptr);
  }

  Bytes bytes;
  DeviceMemory arena;
  DeviceMemory scratch;
  DeviceMemory counters;
  PinnedMemory staging;
  std::vector<DeviceMemory> own_ports;  ///< Null for those in the arena.
};

/// What every launch of a context needs.
struct Device {
  DeviceTraits traits;
  std::byte* weights;
  int* stray_index;
};

/// A program's steps at one shape, bound to device memory and captured as a graph.
class BoundSteps {
 public:
  BoundSteps(const Program& program, Plan plan, std::shared_ptr<const Workspace> workspace,
             const Device& device, cudaStream_t stream)
      : program_(program),
        plan_(std::move(plan)),
        workspace_(std::move(workspace)),
        device_(device),
        captured_(captured_steps(program)) {
    for (const DeviceMemory& own : workspace_->own_ports) ports_.push_back(own.get());
    std::vector<std::byte> all;
    for (const Plan::Fitted& step : plan_.steps()) {
      table_starts_.push_back(all.size());
      for (const std::span<const std::byte> table : step.tables())
        all.insert(all.end(), table.begin(), table.end());
    }
    if (all.empty()) return;
    tables_ = device_memory(all.size() + kReadSlack, stream);
    copy_on(stream, tables_.get(), all.data(), all.size());
    check(cudaStreamSynchronize(stream));
  }

  /// After the shape steps. A plain run loads the kernels and prepares cuDNN, which a capture may
  /// not do.
  void capture_once(cudaStream_t stream) {
    if (graph_) return;
    enqueue_plainly(stream);
    check(cudaStreamSynchronize(stream));
    graph_ = capture(stream, [&] { enqueue_steps(captured_.begin, captured_.end, stream); });
  }

  void enqueue_shape_steps(cudaStream_t stream) { enqueue_steps(0, program_.shape_steps, stream); }
  void enqueue_plainly(cudaStream_t stream) {
    enqueue_steps(program_.shape_steps, program_.steps.size(), stream);
  }

  void launch(cudaStream_t stream) {
    enqueue_steps(program_.shape_steps, captured_.begin, stream);
    check(cudaGraphLaunch(graph_.get(), stream));
    enqueue_steps(captured_.end, program_.steps.size(), stream);
  }

  void enqueue_steps(size_t begin, size_t end, cudaStream_t stream) {
    for (size_t index = begin; index < end; ++index) {
      const auto& [kernel, call] = program_.steps[index];
      const Plan::Fitted& step = plan_.steps()[index];
      Launch launch = launch_of(step, stream, index % 2 != 0);
      const void** input = launch.buffers.inputs;
      for (const Place& place : program_.places.subspan(call.inputs.begin, call.inputs.size()))
        *input++ = address(place);
      size_t start = table_starts_[index];
      for (const std::span<const std::byte> table : step.tables())
        *input++ = tables_.get() + std::exchange(start, start + table.size());
      for (int i = 0; i < call.outputs.size(); ++i)
        launch.buffers.outputs[i] = address(program_.places[call.outputs.begin + i]);
      kernel.run(step.params, launch);
    }
  }

  /// With no inputs or outputs yet.
  Launch launch_of(const Plan::Fitted& step, cudaStream_t stream, bool backwards = false) {
    auto* counters = reinterpret_cast<unsigned*>(workspace_->counters.get());
    return {step,      {{}, {}, workspace_->scratch.get(), counters, device_.stray_index},
            stream,    device_.traits,
            backwards, library_};
  }

  /// Where the next steps have an input or output that is copied.
  std::byte* use_own(const Place& port) {
    if (port.space == Space::kCaller) ports_[port.index] = workspace_->own_ports[port.index].get();
    return address(port);
  }

  /// Only for one of Space::kCaller.
  void use_callers(const Place& port, const void* buffer) {
    ports_[port.index] = static_cast<std::byte*>(const_cast<void*>(buffer));
  }

  std::byte* address(const Place& place) const {
    if (place.space == Space::kAbsent) return nullptr;
    if (place.space == Space::kCaller) return ports_[place.index] + plan_.sizes()(place.offset);
    return (place.space == Space::kBlob ? device_.weights : workspace_->arena.get()) +
           plan_.offset(place);
  }

  const Plan& plan() const { return plan_; }
  const std::shared_ptr<const Workspace>& workspace() const { return workspace_; }

 private:
  /// Those after the last that has a caller's input, and before the first that has an output.
  static Range captured_steps(const Program& program) {
    Range steps{static_cast<int>(program.shape_steps), static_cast<int>(program.steps.size())};
    for (int i = 0; std::cmp_less(i, program.steps.size()); ++i) {
      const Call& call = program.steps[i].call;
      for (const Range places : {call.inputs, call.outputs}) {
        for (const Place& place : program.places.subspan(places.begin, places.size())) {
          if (place.space != Space::kCaller) continue;
          if (place.index < program.inputs.size())
            steps.begin = i + 1;
          else
            steps.end = std::min(steps.end, i);
        }
      }
    }
    return {steps.begin, std::max(steps.begin, steps.end)};
  }

  const Program& program_;
  Plan plan_;
  std::shared_ptr<const Workspace> workspace_;
  const Device& device_;
  Range captured_;  ///< The graph's steps, whose addresses are fixed.
  DeviceMemory tables_;
  std::vector<size_t> table_starts_;  ///< Of each step's first.
  std::vector<std::byte*> ports_;     ///< Of Space::kCaller.
  std::shared_ptr<void> library_;
  Graph graph_;
};

}  // namespace QUANTC_KERNELS::cuda
