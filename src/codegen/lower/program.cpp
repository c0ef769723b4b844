#include "codegen/lower/program.h"

#include <algorithm>

namespace quantc::codegen {

using kernels::Space;

Address Program::add_prepared(size_t bytes) {
  const size_t offset = prepared_bytes_;
  prepared_bytes_ += kernels::round_up(bytes, kernels::kCacheLine);
  return {Space::kPrepared, offset};
}

Address Program::add_activation(size_t bytes) {
  lifetimes_.push_back({bytes + kernels::kReadSlack, calls_.size(), calls_.size()});
  return {Space::kArena, lifetimes_.size() - 1};
}

void Program::extend_life(Address address, size_t call) {
  if (address.space == Space::kArena)
    lifetimes_[address.index].last = std::max(lifetimes_[address.index].last, call);
}

void Program::add_call(Call call) {
  for (const Tensor& table : call.call.tables) call.inputs.push_back(add_constant(table.bytes()));
  for (const Address input : call.inputs) extend_life(input, calls_.size());
  for (const Address output : call.outputs) extend_life(output, calls_.size());
  call.params_offset = add_constant(call.call.params).index;
  (call.outputs.at(0).space == Space::kPrepared ? setup_ : calls_).push_back(std::move(call));
}

void Program::let_last_call_overwrite(size_t input) {
  const Call& call = calls_.back();
  const Address read = call.inputs.at(input);
  const Address written = call.outputs.at(0);
  const auto is_in_read = [&](Address other) {
    return other.space == Space::kArena && other.index == read.index;
  };
  if (read.space != Space::kArena || written.space != Space::kArena ||
      read.offset != written.offset || std::ranges::count_if(call.inputs, is_in_read) != 1)
    return;
  Lifetime& life = lifetimes_[written.index];
  if (life.first == calls_.size() - 1 && lifetimes_[read.index].first < life.first)
    life.may_overwrite = read.index;
}

void Program::add_output(Transfer output) {
  extend_life(output.address, SIZE_MAX);
  outputs_.push_back(output);
}

kernels::Place Program::place(Address address) const {
  const size_t start =
      address.space == Space::kArena ? arena_.offsets.at(address.index) : address.index;
  return {address.space, start + address.offset};
}

}  // namespace quantc::codegen
