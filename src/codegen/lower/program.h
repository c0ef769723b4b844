#pragma once

#include <memory>
#include <set>

#include "codegen/lower/blob.h"
#include "ir/graph.h"
#include "kernels/runtime/program.h"
#include "ops/kernel_call.h"

namespace quantc::codegen {

/// As kernels::Place.
struct Address {
  kernels::Space space = kernels::Space::kAbsent;
  size_t index = 0;
  Dim offset = 0;  ///< In bytes, to a part of it.
};

using Addresses = std::vector<Address>;

/// What a library runs: its kernel calls, its stored data and its memory.
class Program {
 public:
  struct Call {
    std::string label;  ///< The node's name.
    KernelCall call;
    Addresses inputs;
    Addresses outputs;
    // For the profile and the tuner.
    Dim macs = 0;
    std::string layer_shape = {};
    std::string layer_kernel = {};
    size_t params_offset = 0;
    Dim moved_bytes = 0;
    int64_t weight_bytes = 0;
  };

  struct Transfer {
    Address address;
    const Value* value;
    Address found_shape = {};
  };

  /// As kernels::ArenaBuffer.
  struct Activation {
    Dim bytes;
    int first;
    int last;
    int may_overwrite = -1;
  };

  Program(const OpenAxes& open, std::shared_ptr<Blob> blob) : open(open), blob_(std::move(blob)) {}

  Address add_constant(std::string_view bytes) {
    return {kernels::Space::kBlob, blob_->add(bytes)};
  }
  template <class T>
  Address add_constant(const std::vector<T>& values) {
    return add_constant({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  /// Laid out in the order of these calls, which is the order in which a run reads them.
  Address add_prepared(size_t bytes);
  /// Lives from the next call to the last one that names it.
  Address add_activation(const Dim& bytes);

  /// One that writes prepared memory runs once, at set-up.
  void add_call(Call call);
  /// Says that the last call reads each byte of that input only before it writes the same byte of
  /// its output. Sharing their memory then saves fetching the output's cache lines.
  void let_last_call_overwrite(size_t input);
  /// For the profile: what the last call's step must read and write, at the least.
  void count_traffic(const Dim& moved_bytes, int64_t weight_bytes) {
    calls_.back().moved_bytes = moved_bytes;
    calls_.back().weight_bytes = weight_bytes;
  }
  void add_input(const Transfer& input) { inputs_.push_back(input); }
  void add_output(const Transfer& output);

  /// The calls so far run only when the shape changes, so what later ones read of theirs stays.
  void end_shape_calls();
  /// Likewise, ahead of that, for those that run only when the first open axis changes.
  void end_batch_calls();

  const std::vector<Call>& setup() const { return setup_; }
  const std::vector<Call>& calls() const { return calls_; }
  const std::vector<Transfer>& inputs() const { return inputs_; }
  const std::vector<Transfer>& outputs() const { return outputs_; }
  size_t blob_bytes() const { return blob_->bytes().size(); }
  size_t prepared_bytes() const { return prepared_bytes_; }
  size_t batch_calls() const { return batch_calls_; }
  size_t shape_calls() const { return shape_calls_; }
  const std::vector<Activation>& activations() const { return activations_; }

  const OpenAxes& open;
  std::set<std::string> libraries;  ///< Of the system, that its kernels call.

 private:
  void extend_life(const Address& address, int call);
  int next_call() const { return static_cast<int>(calls_.size()); }

  std::shared_ptr<Blob> blob_;
  std::vector<Call> setup_;
  std::vector<Call> calls_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Activation> activations_;
  size_t batch_calls_ = 0;
  size_t shape_calls_ = 0;
  size_t shape_activations_ = 0;
  size_t prepared_bytes_ = 0;
};

}  // namespace quantc::codegen
