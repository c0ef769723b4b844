#pragma once

#include "kernels/runtime/arena.h"
#include "kernels/runtime/shapes.h"

namespace QUANTC_KERNELS {

/// Steps at one shape: their parameters, tables and tasks, and where their buffers lie.
class Plan {
 public:
  struct Fitted : Fitting {
    const void* params;
  };

  template <class Function>
  Plan(const ProgramOf<Function>& program, std::span<const StepOf<Function>> steps, Sizes given)
      : sizes_(std::move(given)),
        steps_(heap_.reserve<Fitted>(steps.size())),
        buffers_(heap_.reserve<Lifetime>(program.buffers.size())) {
    size_t params_bytes = 0;
    for (const auto& step : steps) params_bytes += step.call.params_bytes;
    std::byte* params = heap_.take<std::byte>(params_bytes).data();
    if (!is_whole()) return;
    for (const auto& [kernel, call] : steps) {
      std::memcpy(params, program.blob + call.params, call.params_bytes);
      add(call, std::exchange(params, params + call.params_bytes), program.fields, kernel.fit);
    }
    for (const auto& [bytes, first, last, may_overwrite] : program.buffers) {
      append(buffers_, {sizes_(bytes) + kReadSlack, static_cast<size_t>(first),
                        static_cast<size_t>(last), may_overwrite});
    }
    arena_bytes_ = plan_arena(buffers_);
  }

  bool is_whole() const { return sizes_.is_whole() && !heap_.is_exhausted(); }
  const Sizes& sizes() const { return sizes_; }
  std::span<const Fitted> steps() const { return steps_; }
  size_t arena_bytes() const { return arena_bytes_; }

  /// Within the place's own space.
  size_t offset(const Place& place) const {
    return (place.space == Space::kArena ? buffers_[place.index].offset : place.index) +
           sizes_(place.offset);
  }

 private:
  void add(const Call& call, std::byte* params, std::span<const Field> fields, FitFunction fit) {
    for (const auto& [offset, formula] : fields.subspan(call.fields.begin, call.fields.size())) {
      const auto size = static_cast<int32_t>(sizes_({0, formula}));
      std::memcpy(params + offset, &size, sizeof size);
    }
    Fitting fitting{static_cast<int>(sizes_(call.tasks)),
                    static_cast<size_t>(sizes_(call.scratch_bytes)), &heap_};
    if (fit != nullptr) fit(params, fitting);
    fitting.heap = nullptr;  // the plan may move
    append(steps_, {fitting, params});
  }

  Heap heap_;
  Sizes sizes_;
  std::span<Fitted> steps_;
  std::span<Lifetime> buffers_;
  size_t arena_bytes_ = 0;
};

}  // namespace QUANTC_KERNELS
