#pragma once

#include <cmath>

#include "kernels/cuda/emulator/threads.h"

// The instruction layer in plain C++, as the PTX manual defines each instruction. In a warp,
// lane 4g + t is thread t of group g.

#define QUANTC_GPU inline
#define QUANTC_ENTRY(threads, blocks)
#define QUANTC_IN_PLACE
#define QUANTC_ROLLED

namespace QUANTC_KERNELS::cuda {

inline constexpr int kArchitecture = QUANTC_CUDA_EMULATOR;
/// How long the peak is measured. On a GPU it must outlast a launch; here each round is slow.
inline constexpr int kPeakRounds = 1;

inline int thread_index() { return emulator::Grid::instance().thread_index(); }
inline int anew(int value) { return value; }
inline int block_index() { return emulator::Grid::instance().block_index(); }
inline uint8_t* shared_memory() { return emulator::Grid::instance().shared_memory(); }
inline void synchronize_block() {
  emulator::Grid::instance().wait(emulator::Thread::State::kAtBarrier);
}

/// Orders the thread's accesses as other blocks see them.
inline void publish_writes() { emulator::Grid::instance().thread().has_fenced = true; }

/// Until then the kernel before this one may still be running.
inline void await_earlier_kernel() {
  emulator::Grid::instance().thread().has_awaited_kernel = true;
}

inline void prefetch(const void* /*from*/) {}

inline void require_alignment(const void* pointer, size_t bytes) {
  emulator::require(reinterpret_cast<uintptr_t>(pointer) % bytes == 0, "an access is misaligned");
}

template <class T>
T load_aligned(const void* from) {
  require_alignment(from, alignof(T));
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_aligned(void* to, const T& value) {
  emulator::require(
      emulator::Grid::instance().thread().has_awaited_kernel ||
          emulator::Grid::instance().is_shared(static_cast<uint8_t*>(to), sizeof value),
      "a kernel writes before the one ahead of it has ended");
  require_alignment(to, alignof(T));
  std::memcpy(to, &value, sizeof value);
}

/// Reads what another block wrote, past the multiprocessor's own cache.
inline Words<4> load_published(const Words<4>* from) { return load_aligned<Words<4>>(from); }

/// Returns the count, and raises it; after `last` comes 0. Blocks run one at a time here, so one
/// that counts too early would give no wrong result.
inline unsigned count_up_to(unsigned* counter, unsigned last) {
  emulator::require(emulator::Grid::instance().is_block_published(),
                    "a block signals to others before all its threads have published their writes");
  const unsigned count = *counter;
  *counter = count >= last ? 0 : count + 1;
  return count;
}

/// Returns the sum as it was.
inline int add_atomically(int* sum, int term) { return std::exchange(*sum, *sum + term); }
inline void raise_atomically(int* largest, int value) { *largest = std::max(*largest, value); }

/// Each four bits of `picks` number one of the eight bytes.
inline uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t picks) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i)
    result |= static_cast<uint32_t>(bytes >> (picks >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
  return result;
}

/// Of each 16 bits, unsigned.
inline uint32_t larger_halves(uint32_t a, uint32_t b) {
  return std::max(a >> 16, b >> 16) << 16 | std::max(a & 0xFFFF, b & 0xFFFF);
}

/// Four unsigned quantized values times four signed weights. Like the tensor cores' sums, this one
/// wraps.
inline uint32_t dp4a(uint32_t quantized, uint32_t weights, uint32_t sum) {
  for (int shift = 0; shift < 32; shift += 8)
    sum += static_cast<uint8_t>(quantized >> shift) * static_cast<int8_t>(weights >> shift);
  return sum;
}

/// Rounds and clamps two values to the low bytes. The low bytes of `later` follow them.
inline uint32_t round_to_bytes(float first, float second, uint32_t later) {
  const auto byte = [](float x) {
    return static_cast<uint32_t>(std::nearbyint(std::fmin(std::fmax(x, 0.0F), 255.0F)));
  };
  return later << 16 | byte(second) << 8 | byte(first);
}

/// Waits for all lanes, and lets `Operands::execute` see all their operands at once.
template <class Operands>
void execute_as_warp(Operands& own) {
  emulator::Grid::instance().join(
      [](void* const* operands) {
        std::array<Operands*, kWarpThreads> lanes{};
        for (int i = 0; i < kWarpThreads; ++i) lanes[i] = static_cast<Operands*>(operands[i]);
        Operands::execute(lanes);
      },
      &own);
}

template <class T>
struct Exchange {
  T value;
  int mask;
  T result = {};

  static void execute(const std::array<Exchange*, kWarpThreads>& lanes) {
    for (int i = 0; i < kWarpThreads; ++i) lanes[i]->result = lanes[i ^ lanes[i]->mask]->value;
  }
};

/// The value of the lane whose number differs from this one's by the bits of `mask`.
template <class T>
T exchange_lanes(T value, int mask) {
  Exchange<T> operands{value, mask};
  execute_as_warp(operands);
  return operands.result;
}

struct LoadMatrices {
  const uint8_t* row;
  Words<4> result = {};

  static void execute(const std::array<LoadMatrices*, kWarpThreads>& lanes) {
    for (int matrix = 0; matrix < 4; ++matrix) {
      unsigned banks = 0;
      for (int g = 0; g < 8; ++g) {
        const uint8_t* row = lanes[8 * matrix + g]->row;
        emulator::require(emulator::Grid::instance().is_shared(row, 16),
                          "ldmatrix leaves shared memory");
        const auto words = load_aligned<Words<4>>(row);
        for (int t = 0; t < 4; ++t) lanes[4 * g + t]->result.at[matrix] = words.at[t];
        banks |= 1U << (row - shared_memory()) / 16 % 8;
      }
      emulator::require(banks == 0xFF, "the rows of a matrix compete for banks");
    }
  }
};

/// Lanes 8j to 8j + 7 name the 16-byte rows of matrix j. Word j of the result is the t-th of row g.
inline Words<4> load_matrices(const uint8_t* row) {
  emulator::require(kArchitecture >= 75, "ldmatrix needs sm_75");
  LoadMatrices operands{row};
  execute_as_warp(operands);
  return operands.result;
}

/// A word is four adjacent elements along the depth, from 4t. Word i of `a` is of row g + 8 (i % 2)
/// and 16 (i / 2) deeper; word i of `b` is of column g and 16 i deeper. Sum i is of row
/// g + 8 (i / 2) and column 2t + i % 2.
template <int Rows, int Depth>
struct Mma {
  Words<4> c;
  Words<4> a;
  Words<2> b;

  static void execute(const std::array<Mma*, kWarpThreads>& lanes) {
    uint8_t left[Rows][Depth];
    int8_t right[8][Depth];
    for (int lane = 0; lane < kWarpThreads; ++lane) {
      for (int i = 0; i < Rows / 8 * Depth / 16; ++i)
        std::memcpy(&left[lane / 4 + i % 2 * 8][lane % 4 * 4 + i / 2 * 16], &lanes[lane]->a.at[i],
                    4);
      for (int i = 0; i < Depth / 16; ++i)
        std::memcpy(&right[lane / 4][lane % 4 * 4 + i * 16], &lanes[lane]->b.at[i], 4);
    }
    for (int lane = 0; lane < kWarpThreads; ++lane) {
      for (int i = 0; i < Rows / 4; ++i) {
        int sum = 0;
        for (int k = 0; k < Depth; ++k)
          sum += left[lane / 4 + i / 2 * 8][k] * right[lane % 4 * 2 + i % 2][k];
        lanes[lane]->c.at[i] += sum;
      }
    }
  }
};

inline void mma_m8n8k16(uint32_t& c0, uint32_t& c1, uint32_t a, uint32_t b) {
  emulator::require(kArchitecture >= 75, "mma.m8n8k16 needs sm_75");
  Mma<8, 16> operands{{{c0, c1}}, {{a}}, {{b}}};
  execute_as_warp(operands);
  c0 = operands.c.at[0];
  c1 = operands.c.at[1];
}

inline void mma_m16n8k32(Words<4>& c, const Words<4>& a, uint32_t b0, uint32_t b1) {
  emulator::require(kArchitecture >= 80, "mma.m16n8k32 needs sm_80");
  Mma<16, 32> operands{c, a, {{b0, b1}}};
  execute_as_warp(operands);
  c = operands.c;
}

/// From global to shared memory. It may land at any time until it is awaited, so the emulator
/// spoils the old bytes at once and brings the new ones at the last moment.
template <int Bytes>
void copy_async(uint8_t* to, const void* from) {
  emulator::Grid& grid = emulator::Grid::instance();
  emulator::require(kArchitecture >= 80, "cp.async needs sm_80");
  emulator::require(grid.is_shared(to, Bytes), "cp.async leaves shared memory");
  require_alignment(to, Bytes);
  require_alignment(from, Bytes);
  std::memset(to, emulator::kGarbage, Bytes);
  grid.thread().copies.push_back({to, from, Bytes, grid.thread().committed_groups});
}

/// Makes the thread's copies since the last commit a group, even if there are none.
inline void commit_copies() { ++emulator::Grid::instance().thread().committed_groups; }

/// Waits until only the thread's newest `Pending` groups may be on their way.
template <int Pending>
void await_copies() {
  emulator::Thread& thread = emulator::Grid::instance().thread();
  std::erase_if(thread.copies, [&](const emulator::Copy& copy) {
    const bool lands = copy.group < thread.committed_groups - Pending;
    if (lands) std::memcpy(copy.to, copy.from, copy.bytes);
    return lands;
  });
}

}  // namespace QUANTC_KERNELS::cuda
