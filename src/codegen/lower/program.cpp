#include "codegen/lower/program.h"

#include <algorithm>

namespace quantc::codegen {

using kernels::Space;

constexpr int kStays = -1;

Address Program::add_prepared(size_t bytes) {
  const size_t offset = prepared_bytes_;
  prepared_bytes_ += kernels::round_up(bytes, kernels::kCacheLine);
  return {Space::kPrepared, offset};
}

Address Program::add_activation(const Dim& bytes) {
  activations_.push_back({bytes, next_call(), next_call()});
  return {Space::kArena, activations_.size() - 1};
}

void Program::extend_life(const Address& address, int call) {
  if (address.space == Space::kArena)
    activations_[address.index].last = address.index < shape_activations_ ? kStays : call;
}

void Program::end_shape_calls() {
  shape_calls_ = calls_.size();
  shape_activations_ = activations_.size();
}

void Program::end_batch_calls() {
  batch_calls_ = calls_.size();
  end_shape_calls();
}

void Program::add_call(Call call) {
  for (const Tensor& table : call.call.tables) call.inputs.push_back(add_constant(table.bytes()));
  for (const Address& input : call.inputs) extend_life(input, next_call());
  for (const Address& output : call.outputs) extend_life(output, next_call());
  call.params_offset = add_constant(call.call.params).index;
  (call.outputs.at(0).space == Space::kPrepared ? setup_ : calls_).push_back(std::move(call));
}

void Program::let_last_call_overwrite(size_t input) {
  const Call& call = calls_.back();
  const Address& read = call.inputs.at(input);
  const Address& written = call.outputs.at(0);
  const auto is_in_read = [&](const Address& other) {
    return other.space == Space::kArena && other.index == read.index;
  };
  if (read.space != Space::kArena || written.space != Space::kArena ||
      read.offset != written.offset || std::ranges::count_if(call.inputs, is_in_read) != 1)
    return;
  Activation& life = activations_[written.index];
  if (life.first == next_call() - 1 && activations_[read.index].first < life.first)
    life.may_overwrite = static_cast<int>(read.index);
}

void Program::add_output(const Transfer& output) {
  extend_life(output.address, kStays);
  extend_life(output.found_shape, kStays);
  outputs_.push_back(output);
}

}  // namespace quantc::codegen
