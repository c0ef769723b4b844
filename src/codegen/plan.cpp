#include "codegen/plan.h"

#include <algorithm>

namespace quantc {

using kernels::Space;

Plan::Buffer Plan::add_prepared(size_t bytes) {
  const size_t offset = prepared_bytes_;
  prepared_bytes_ += kernels::round_up(bytes, kernels::kCacheLine);
  return {Space::kPrepared, offset};
}

Plan::Buffer Plan::add_activation(size_t bytes) {
  lifetimes_.push_back({bytes + kernels::kReadSlack, steps_.size(), steps_.size()});
  return {Space::kArena, lifetimes_.size() - 1};
}

void Plan::extend_life(Buffer buffer, size_t step) {
  if (buffer.space == Space::kArena)
    lifetimes_[buffer.index].last = std::max(lifetimes_[buffer.index].last, step);
}

void Plan::add_step(std::string label, KernelCall call, Buffers inputs, Buffers outputs) {
  for (const Tensor& table : call.tables) inputs.push_back(add_constant(table.bytes()));
  for (const Buffer input : inputs) extend_life(input, steps_.size());
  for (const Buffer output : outputs) extend_life(output, steps_.size());
  scratch_bytes_ = std::max(scratch_bytes_, call.scratch_bytes);
  const size_t params_offset = add_constant(call.params).index;
  std::vector<Step>& list = outputs.at(0).space == Space::kPrepared ? setup_ : steps_;
  list.push_back(
      {std::move(label), std::move(call), params_offset, std::move(inputs), std::move(outputs)});
}

void Plan::let_last_step_overwrite(size_t input) {
  const Step& step = steps_.back();
  const Buffer read = step.inputs.at(input);
  const Buffer written = step.outputs.at(0);
  const auto is_in_read = [&](Buffer other) {
    return other.space == Space::kArena && other.index == read.index;
  };
  if (read.space != Space::kArena || written.space != Space::kArena ||
      read.offset != written.offset || std::ranges::count_if(step.inputs, is_in_read) != 1)
    return;
  Lifetime& life = lifetimes_[written.index];
  if (life.first == steps_.size() - 1 && lifetimes_[read.index].first < life.first)
    life.may_overwrite = read.index;
}

Plan::Buffer Plan::add_input(size_t bytes, bool in_place) {
  const Buffer buffer = in_place ? Buffer{Space::kCaller, inputs_.size()} : add_activation(bytes);
  return inputs_.emplace_back(Transfer{buffer, bytes}).buffer;
}

void Plan::add_output(Buffer buffer, size_t bytes) {
  extend_life(buffer, SIZE_MAX);
  outputs_.push_back({buffer, bytes});
}

kernels::Place Plan::place(Buffer buffer) const {
  const size_t start =
      buffer.space == Space::kArena ? arena_.offsets.at(buffer.index) : buffer.index;
  return {buffer.space, start + buffer.offset};
}

}  // namespace quantc
