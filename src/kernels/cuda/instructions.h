#pragma once

#include "kernels/cuda/api.h"
#include "kernels/cuda/layout.h"

// All that the kernels know of the GPU. emulator/instructions.h has the same functions in plain
// C++, and says what each one does.

#ifdef QUANTC_CUDA_EMULATOR
#include "kernels/cuda/emulator/instructions.h"
#else

#define QUANTC_GPU __device__ __forceinline__
#define QUANTC_ROLLED _Pragma("unroll 1")
#define QUANTC_ENTRY(threads, blocks) __global__ __launch_bounds__(threads, blocks)

#ifdef __CUDA_ARCH__
#define QUANTC_ARCHITECTURE (__CUDA_ARCH__ / 10)
#else
#define QUANTC_ARCHITECTURE 0
#endif

// Without it, a parameter that is indexed at run time is first copied to each thread's stack.
#if QUANTC_ARCHITECTURE >= 70
#define QUANTC_IN_PLACE __grid_constant__
#else
#define QUANTC_IN_PLACE
#endif

namespace QUANTC_KERNELS::cuda {

inline constexpr int kArchitecture = QUANTC_ARCHITECTURE;
inline constexpr int kPeakRounds = 256;

QUANTC_GPU int thread_index() { return static_cast<int>(threadIdx.x); }
/// The compiler cannot then keep what follows from it in registers, all through a loop.
QUANTC_GPU int anew(int value) {
  asm volatile("" : "+r"(value));
  return value;
}
QUANTC_GPU int block_index() { return static_cast<int>(blockIdx.x); }
QUANTC_GPU void synchronize_block() { __syncthreads(); }
QUANTC_GPU void publish_writes() { __threadfence(); }

QUANTC_GPU void await_earlier_kernel() {
  if constexpr (kArchitecture >= 90) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
  }
}

QUANTC_GPU void prefetch(const void* from) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(from)));
}

QUANTC_GPU uint8_t* shared_memory() {
  extern __shared__ __align__(16) uint8_t bytes[];
  return bytes;
}

template <class T>
QUANTC_GPU T load_aligned(const void* from) {
  return *static_cast<const T*>(from);
}

template <class T>
QUANTC_GPU void store_aligned(void* to, const T& value) {
  *static_cast<T*>(to) = value;
}

QUANTC_GPU Words<4> load_published(const Words<4>* from) {
  const uint4 words = __ldcg(reinterpret_cast<const uint4*>(from));
  return {{words.x, words.y, words.z, words.w}};
}

QUANTC_GPU unsigned count_up_to(unsigned* counter, unsigned last) {
  return atomicInc(counter, last);
}

QUANTC_GPU int add_atomically(int* sum, int term) { return atomicAdd(sum, term); }
QUANTC_GPU void raise_atomically(int* largest, int value) { atomicMax(largest, value); }

template <class T>
QUANTC_GPU T exchange_lanes(T value, int mask) {
  return __shfl_xor_sync(0xFFFFFFFF, value, mask);
}

QUANTC_GPU uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t picks) {
  return __byte_perm(low, high, picks);
}

QUANTC_GPU uint32_t larger_halves(uint32_t a, uint32_t b) { return __vmaxu2(a, b); }

QUANTC_GPU uint32_t dp4a(uint32_t quantized, uint32_t weights, uint32_t sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(quantized), "r"(weights));
  return sum;
}

QUANTC_GPU uint32_t round_to_bytes(float first, float second, uint32_t later) {
  uint32_t bytes = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
      : "=r"(bytes)
      : "r"(__float2int_rn(second)), "r"(__float2int_rn(first)), "r"(later));
  return bytes;
}

QUANTC_GPU uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

QUANTC_GPU Words<4> load_matrices(const uint8_t* row) {
  Words<4> m;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(m.at[0]), "=r"(m.at[1]), "=r"(m.at[2]), "=r"(m.at[3])
               : "r"(shared_address(row))
               : "memory");
  return m;
}

QUANTC_GPU void mma_m8n8k16(uint32_t& c0, uint32_t& c1, uint32_t a, uint32_t b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+r"(c0), "+r"(c1)
               : "r"(a), "r"(b));
}

QUANTC_GPU void mma_m16n8k32(Words<4>& c, const Words<4>& a, uint32_t b0, uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(c.at[0]), "+r"(c.at[1]), "+r"(c.at[2]), "+r"(c.at[3])
      : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b0), "r"(b1));
}

template <int Bytes>
QUANTC_GPU void copy_async(uint8_t* to, const void* from) {
  const size_t source = __cvta_generic_to_global(from);
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(source)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(to)), "l"(source),
                 "n"(Bytes)
                 : "memory");
  }
}

QUANTC_GPU void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending>
QUANTC_GPU void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace QUANTC_KERNELS::cuda

#endif
