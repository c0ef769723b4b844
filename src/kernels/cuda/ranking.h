#pragma once

#include "kernels/cuda/order.h"
#include "kernels/cuda/team.h"
#include "kernels/generic/lines.h"

// ArgMax, ArgMin and TopK.

namespace QUANTC_KERNELS::cuda {

template <class T, bool Largest, bool LastWinsTies>
struct FindExtremes {
  template <int Threads>
  struct By : Team<Threads> {
    static QUANTC_GPU void run(const Lines& p, const Buffers& buffers, int line) {
      const T* input = buffers.input<T>(0) + p.origin(line);
      uint64_t best = 0;
      int merit = -1;  // of its position
      for (int i = Team<Threads>::member(); i < p.extent; i += Threads) {
        const uint64_t order = order_of(input[i * p.inner], Largest);
        if (order < best || (order == best && merit >= 0 && !LastWinsTies)) continue;
        best = order;
        merit = LastWinsTies ? i : p.extent - 1 - i;
      }
      const bool wins = Team<Threads>::largest(best) == best;
      merit = Team<Threads>::largest(wins ? merit : -1);
      if (Team<Threads>::member() == 0)
        buffers.output<int64_t>()[line] = LastWinsTies ? merit : p.extent - 1 - merit;
    }
  };
};

template <class T, bool Largest, bool LastWinsTies>
void find_extremes(const Lines& p, const Launch& launch) {
  start_in_teams<FindExtremes<T, Largest, LastWinsTies>::template By>(p, p.count(), p.extent,
                                                                      launch);
}

/// TopK takes two launches. Between them, scratch holds each line's best positions, in any order.
struct Ranking : RankingParams {};

inline void fit(Ranking& p, Fitting& fitting) {
  fitting.scratch_bytes = sizeof(int) * p.lines.count() * p.kept;
}

/// A block takes a line.
template <class T>
struct SelectBest : Kernel<kBlockThreads, kBlockThreads * sizeof(int)> {
  static QUANTC_GPU int* counts() { return reinterpret_cast<int*>(shared_memory()); }

  static QUANTC_GPU void clear_counts() {
    synchronize_block();
    counts()[thread_index()] = 0;
    synchronize_block();
  }

  /// The `wanted`-th largest of the keys, found a byte at a time. Leaves how many of those that
  /// equal it are wanted.
  template <class Key>
  static QUANTC_GPU uint64_t threshold(int count, int bytes, int& wanted, Key key) {
    uint64_t found = 0;
    for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8) {
      clear_counts();
      for (int i = thread_index(); i < count; i += kBlockThreads) {
        const uint64_t upper = key(i) >> shift;
        if (upper >> 8 == found) add_atomically(counts() + upper % 256, 1);
      }
      synchronize_block();
      int byte = UINT8_MAX;
      for (; counts()[byte] < wanted; --byte) wanted -= counts()[byte];
      found = found << 8 | byte;
    }
    return found;
  }

  static QUANTC_GPU void run(const Ranking& p, const Buffers& buffers, int line) {
    const int count = p.lines.extent;
    const T* input = buffers.input<T>(0) + p.lines.origin(line);
    const auto order = [&](int i) {
      return order_of(input[i * p.lines.inner], p.largest_first != 0);
    };
    int wanted = p.kept;
    const uint64_t least = threshold(count, sizeof(T), wanted, order);
    const auto earliness = [&](int i) -> uint64_t { return order(i) == least ? count - i : 0; };
    const uint64_t latest = threshold(count, sizeof(int), wanted, earliness);
    clear_counts();
    int* best = reinterpret_cast<int*>(buffers.scratch) + line * p.kept;
    for (int i = thread_index(); i < count; i += kBlockThreads) {
      if (order(i) > least || earliness(i) >= latest) best[add_atomically(counts(), 1)] = i;
    }
  }
};

template <class T>
void select_best(const Ranking& p, const Launch& launch) {
  start<SelectBest<T>>(p, p.kept > 0 ? p.lines.count() : 0, launch);
}

/// A warp counts those that go ahead of one.
template <class T>
struct OrderBest : Warp {
  static QUANTC_GPU void run(const Ranking& p, const Buffers& buffers, int item) {
    const int line = item / p.kept;
    const int stride = p.lines.inner;
    const T* input = buffers.input<T>(0) + p.lines.origin(line);
    const int* best = reinterpret_cast<const int*>(buffers.scratch) + line * p.kept;
    const int own = best[item % p.kept];
    const auto order = [&](int i) { return order_of(input[i * stride], p.largest_first != 0); };
    int ahead = 0;
    for (int i = member(); i < p.kept; i += kWarpThreads) {
      const int other = best[i];
      ahead += order(other) > order(own) || (order(other) == order(own) && other < own) ? 1 : 0;
    }
    const int at = p.lines.origin(line, p.kept) + sum(ahead) * stride;
    if (member() != 0) return;
    buffers.output<T>()[at] = input[own * stride];
    if (p.gives_indices != 0) buffers.output<int64_t>(1)[at] = own;
  }
};

template <class T>
void order_best(const Ranking& p, const Launch& launch) {
  start<OrderBest<T>>(p, p.lines.count() * p.kept, launch);
}

}  // namespace QUANTC_KERNELS::cuda
