#pragma once

#include "kernels/runtime/arena.h"
#include "kernels/runtime/shapes.h"

namespace QUANTC_KERNELS {

/// Steps at one shape: their parameters, tables and tasks, and where their buffers lie.
class Plan {
 public:
  struct Fitted {
    size_t params;  ///< In the words.
    int tasks;
    int most_split;
    size_t scratch_bytes;
    Range tables;  ///< In table_starts().
  };

  template <class Function>
  Plan(const ProgramOf<Function>& program, std::span<const StepOf<Function>> steps, Sizes given)
      : sizes_(std::move(given)) {
    size_t words = 0;
    for (const auto& step : steps) words += step.call.params_bytes / sizeof(int32_t);
    words_.reserve(2 * words);
    steps_.reserve(steps.size());
    for (const auto& [kernel, call] : steps)
      add(call, program.blob + call.params, program.fields, kernel.fit);
    words_.resize(words_.size() + kReadSlack / sizeof(int32_t));

    std::vector<Lifetime> lifetimes;
    lifetimes.reserve(program.buffers.size());
    for (const auto& [bytes, first, last, may_overwrite] : program.buffers) {
      lifetimes.push_back({sizes_(bytes) + kReadSlack, static_cast<size_t>(first),
                           static_cast<size_t>(last), may_overwrite});
    }
    arena_ = plan_arena(lifetimes);
  }

  const Sizes& sizes() const { return sizes_; }
  const std::vector<Fitted>& steps() const { return steps_; }
  const std::vector<int32_t>& words() const { return words_; }
  const std::vector<size_t>& table_starts() const { return table_starts_; }
  size_t arena_bytes() const { return arena_.bytes; }

  /// Within the place's own space.
  size_t offset(const Place& place) const {
    return (place.space == Space::kArena ? arena_.offsets[place.index] : place.index) +
           sizes_(place.offset);
  }

 private:
  void add(const Call& call, const std::byte* stored, std::span<const Field> fields,
           FitFunction fit) {
    const size_t start = words_.size();
    words_.resize(start + call.params_bytes / sizeof(int32_t));
    std::memcpy(&words_[start], stored, call.params_bytes);
    for (const auto& [offset, formula] : fields.subspan(call.fields.begin, call.fields.size()))
      words_[start + offset / sizeof(int32_t)] = static_cast<int32_t>(sizes_({0, formula}));
    Fitting fitting{static_cast<int>(sizes_(call.tasks)),
                    static_cast<size_t>(sizes_(call.scratch_bytes))};
    if (fit != nullptr) fit(&words_[start], fitting);
    const auto first = static_cast<int>(table_starts_.size());
    for (const List<int32_t>& table : fitting.tables) {
      table_starts_.push_back(words_.size());
      words_.insert(words_.end(), table.begin(), table.end());
    }
    steps_.push_back({start,
                      fitting.tasks,
                      fitting.most_split,
                      fitting.scratch_bytes,
                      {first, static_cast<int>(table_starts_.size())}});
  }

  Sizes sizes_;
  std::vector<Fitted> steps_;
  std::vector<int32_t> words_;
  std::vector<size_t> table_starts_;
  ArenaPlan arena_;
};

}  // namespace QUANTC_KERNELS
