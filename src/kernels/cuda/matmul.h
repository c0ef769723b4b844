#pragma once

#include "kernels/cuda/output.h"
#include "kernels/cuda/product.h"

namespace QUANTC_KERNELS::cuda {

template <class Out, class Left>
struct IntMatMul : Kernel<kBlockThreads, kProductBytes> {
  static QUANTC_GPU void run(const IntMatMulParams& p, const Buffers& buffers, int block) {
    const auto [matrix, row, column] = ProductSquare::of(p, block);
    ProductTile<Left> tile;
    tile.multiply(p, buffers.input<Left>(0) + p.left_batch.offset(matrix),
                  buffers.input<uint8_t>(1) + p.right_batch.offset(matrix), row, column);
    tile.template write<Out>(
        p, buffers.output<typename Out::Stored>() + p.output_batch.offset(matrix), row, column);
  }
};

template <class Out, class Left>
void int_matmul(const IntMatMulParams& p, const Launch& launch) {
  start<IntMatMul<Out, Left>>(p, ProductSquare::count(p), launch);
}

}  // namespace QUANTC_KERNELS::cuda
