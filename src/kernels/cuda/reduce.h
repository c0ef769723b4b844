#pragma once

#include "kernels/cuda/team.h"
#include "kernels/generic/reduce.h"

namespace QUANTC_KERNELS::cuda {

template <class Function, class T>
struct Reduce {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const ReduceParams& p, const Buffers& buffers, int item) {
      using Held = Total<Function, T>;
      const auto combine = [](Held a, Held b) { return Function::apply(a, b); };
      const T* origin = buffers.input<T>(0) + p.kept.offset(item);
      const int count = p.reduced.count();
      Held total{neutral_element<Function, T>()};
      for (int i = Team<Threads>::member(); i < count; i += Threads)
        total = combine(total, Held{origin[offset_in(p.reduced, i)]});
      total = Team<Threads>::combined(total, combine);
      if (Team<Threads>::member() == 0)
        buffers.output<T>()[item] = static_cast<T>(Div::apply(total, static_cast<Held>(p.divisor)));
    }
  };
};

template <class Function, class T>
void reduce(const ReduceParams& p, const Launch& launch) {
  start_in_teams<Reduce<Function, T>::template By>(p, p.kept.count(), p.reduced.count(), launch);
}

}  // namespace QUANTC_KERNELS::cuda
