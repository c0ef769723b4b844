#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/blob.h"
#include "kernels/runtime/program.h"
#include "ops/kernel_call.h"
#include "support/arena_plan.h"

namespace quantc {

/// A library's program in the making: its steps, its stored data and its memory.
class Plan {
 public:
  /// In the arena, `index` numbers the buffer until place_buffers(); elsewhere it is an offset.
  struct Buffer {
    kernels::Space space = kernels::Space::kAbsent;
    size_t index = 0;
    int64_t offset = 0;  ///< In bytes, to a part of the buffer.

    Buffer advanced(int64_t elements, DType dtype) const {
      return {space, index, offset + elements * static_cast<int64_t>(info(dtype).size)};
    }
    bool operator==(const Buffer&) const = default;
  };
  using Buffers = std::vector<Buffer>;

  /// What the profile and the tuner learn of a step.
  struct Work {
    int64_t macs = 0;
    std::string shape = {};   ///< Layers of one shape have the same methods to choose from.
    std::string method = {};  ///< The one chosen.
    std::vector<std::string> all_methods = {};
  };

  struct Step {
    std::string label;  ///< The node's name.
    KernelCall call;
    size_t params_offset;
    Buffers inputs;
    Buffers outputs;
    Work work = {};
  };

  struct Transfer {
    Buffer buffer;
    size_t bytes;
  };

  explicit Plan(std::shared_ptr<Blob> blob) : blob_(std::move(blob)) {}

  Buffer add_constant(std::string_view bytes) { return {kernels::Space::kBlob, blob_->add(bytes)}; }
  template <class T>
  Buffer add_constant(const std::vector<T>& values) {
    return add_constant({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  /// Laid out in the order of these calls, which is the order in which a run reads them.
  Buffer add_prepared(size_t bytes);
  /// Lives from the next step to the last one that names it.
  Buffer add_activation(size_t bytes);

  /// A step that writes prepared memory runs once, at set-up.
  void add_step(std::string label, KernelCall call, Buffers inputs, Buffers outputs);
  void describe_last_step(Work work) { steps_.back().work = std::move(work); }
  /// Says that the last step reads each byte of that input only before it writes the same byte of
  /// its output. Sharing their memory then saves fetching the output's cache lines.
  void let_last_step_overwrite(size_t input);
  /// `in_place` leaves it in the caller's buffer, for kernels that can read it there.
  Buffer add_input(size_t bytes, bool in_place);
  void add_output(Buffer buffer, size_t bytes);

  /// After the last step is added.
  void place_buffers() { arena_ = plan_arena(lifetimes_); }
  kernels::Place place(Buffer buffer) const;

  const std::vector<Step>& setup() const { return setup_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Transfer>& inputs() const { return inputs_; }
  const std::vector<Transfer>& outputs() const { return outputs_; }
  size_t blob_bytes() const { return blob_->bytes().size(); }
  size_t prepared_bytes() const { return prepared_bytes_; }
  size_t arena_bytes() const { return arena_.bytes; }
  size_t scratch_bytes() const { return scratch_bytes_; }

 private:
  void extend_life(Buffer buffer, size_t step);

  std::shared_ptr<Blob> blob_;
  std::vector<Step> setup_;
  std::vector<Step> steps_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Lifetime> lifetimes_;
  ArenaPlan arena_;
  size_t prepared_bytes_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace quantc
