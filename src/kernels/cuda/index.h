#pragma once

#include "kernels/cuda/runs.h"
#include "kernels/generic/index.h"

// Gathers and scatters. A thread has a run of one slice.

namespace QUANTC_KERNELS::cuda {

/// Of the slices that lie one after another in a dense tensor.
struct SliceRun {
  int slice;
  int first;  ///< Within it.
  int valid;

  static QUANTC_GPU SliceRun of(int length, int item) {
    const int first = item % runs_in(length) * kRun;
    return {item / runs_in(length), first, length - first};
  }

  template <class T>
  QUANTC_GPU void copy(T* to, const T* from) const {
    store_run(to + first, load_run(from + first, valid), valid);
  }
};

template <class T>
struct Gather : Kernel<> {
  static QUANTC_GPU void run(const GatherParams& p, const Buffers& buffers, int item) {
    const int length = p.data.inner;
    const SliceRun run = SliceRun::of(length, item);
    run.copy(buffers.output<T>() + run.slice * length,
             buffers.input<T>(0) + p.source(buffers.as_task(), run.slice) * length);
  }
};

template <class T>
void gather(const GatherParams& p, const Launch& launch) {
  start<Gather<T>>(p, p.data.outer * p.index_count * runs_in(p.data.inner), launch);
}

template <class T>
struct GatherSlices : Kernel<> {
  static QUANTC_GPU void run(const IndexedSlices& p, const Buffers& buffers, int item) {
    const SliceRun run = SliceRun::of(p.length, item);
    run.copy(buffers.output<T>() + run.slice * p.length,
             buffers.input<T>(0) + p.offset(buffers.as_task(), run.slice));
  }
};

template <class T>
void gather_slices(const IndexedSlices& p, const Launch& launch) {
  start<GatherSlices<T>>(p, p.entries.count() * runs_in(p.length), launch);
}

/// A scatter takes three launches, so that updates which meet keep their order. Scratch holds the
/// claims to each slice of the data, and then each entry's slice.
struct Scatter : ScatterParams {
  /// Each is raised by every entry that points at the slice.
  struct Claims {
    int last;
    int first_from_end;
  };

  constexpr int data_slices() const { return slices.length == 0 ? 0 : data_count / slices.length; }
  constexpr int entries() const { return data_slices() == 0 ? 0 : slices.entries.count(); }
  static QUANTC_GPU Claims* claims(const Buffers& buffers) {
    return reinterpret_cast<Claims*>(buffers.scratch);
  }
  QUANTC_GPU int* targets(const Buffers& buffers) const {
    return reinterpret_cast<int*>(claims(buffers) + data_slices());
  }
};

inline void fit(Scatter& p, Fitting& fitting) {
  fitting.scratch_bytes = sizeof(Scatter::Claims) * p.data_slices() + sizeof(int) * p.entries();
}

template <class T>
struct CopyUnclaimed : Kernel<> {
  static QUANTC_GPU void run(const Scatter& p, const Buffers& buffers, int item) {
    const SliceRun run = SliceRun::of(p.slices.length, item);
    const int origin = run.slice * p.slices.length;
    run.copy(buffers.output<T>() + origin, buffers.input<T>(0) + origin);
    if (run.first == 0) Scatter::claims(buffers)[run.slice] = {};
  }
};

template <class T>
void copy_unclaimed(const Scatter& p, const Launch& launch) {
  start<CopyUnclaimed<T>>(p, p.data_slices() * runs_in(p.slices.length), launch);
}

struct ClaimSlices : Kernel<> {
  static QUANTC_GPU void run(const Scatter& p, const Buffers& buffers, int entry) {
    const int target = p.slices.offset(buffers.as_task(), entry) / p.slices.length;
    p.targets(buffers)[entry] = target;
    Scatter::Claims& claims = Scatter::claims(buffers)[target];
    raise_atomically(&claims.last, entry);
    raise_atomically(&claims.first_from_end, p.entries() - entry);
  }
};

template <class T>
void claim_slices(const Scatter& p, const Launch& launch) {
  start<ClaimSlices>(p, p.entries(), launch);
}

/// The last entry that points at a slice applies the updates of them all.
template <class T>
struct UpdateSlices : Kernel<> {
  static QUANTC_GPU void run(const Scatter& p, const Buffers& buffers, int item) {
    const int length = p.slices.length;
    const SliceRun run = SliceRun::of(length, item);
    const int* targets = p.targets(buffers);
    const int target = targets[run.slice];
    const Scatter::Claims claims = Scatter::claims(buffers)[target];
    if (claims.last != run.slice) return;
    T* output = buffers.output<T>() + target * length + run.first;
    Run<T> results = load_run(output, run.valid);
    const bool replaces = p.reduction == ScatterReduction::kNone;
    for (int entry = replaces ? claims.last : p.entries() - claims.first_from_end;
         entry <= claims.last; ++entry) {
      if (targets[entry] != target) continue;
      const Run<T> updates = load_run(buffers.input<T>(2) + entry * length + run.first, run.valid);
      QUANTC_UNROLL for (int i = 0; i < kRun; ++i) results.at[i] =
          p.updated(results.at[i], updates.at[i]);
    }
    store_run(output, results, run.valid);
  }
};

template <class T>
void update_slices(const Scatter& p, const Launch& launch) {
  start<UpdateSlices<T>>(p, p.entries() * runs_in(p.slices.length), launch);
}

}  // namespace QUANTC_KERNELS::cuda
