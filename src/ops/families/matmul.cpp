#include "kernels/generic/matmul.h"

#include <numeric>

#include "ops/builder.h"
#include "ops/families.h"
#include "ops/matmul.h"
#include "ops/shape_rules.h"

namespace quantc::inline ops {
namespace {

/// An operand as a stack of matrices, after any transposition.
struct Matrices {
  Shape batch;
  int64_t rows;
  int64_t columns;
  bool transposed;

  kernels::MatrixStrides strides() const {
    return transposed ? kernels::MatrixStrides{1, static_cast<int>(rows)}
                      : kernels::MatrixStrides{static_cast<int>(columns), 1};
  }
  kernels::Strides batch_strides(const Shape& full_batch) const {
    Ints strides = broadcast_strides(batch, full_batch.size());
    for (int64_t& stride : strides) stride *= rows * columns;
    return make_strides(full_batch, strides);
  }
};

/// A vector is a row on the left and a column on the right.
Matrices operand(const Node& node, size_t position) {
  expect_rank_at_least(node.input(position), 1);
  Shape shape = node.input(position)->shape();
  if (shape.size() == 1) shape.insert(position == 0 ? shape.begin() : shape.end(), 1);
  Matrices matrices{Shape(shape.begin(), shape.end() - 2), shape[shape.size() - 2], shape.back(),
                    node.attributes.flag(position == 0 ? "transA" : "transB")};
  if (matrices.transposed) std::swap(matrices.rows, matrices.columns);
  return matrices;
}

Types infer_matmul(const Node& node) {
  expect_float_inputs(node);
  return {{DType::kF32, matmul_shape(node)}};
}

Types infer_gemm(const Node& node) {
  if (node.input(0)->rank() != 2 || node.input(1)->rank() != 2)
    fail_input("both factors must be matrices");
  Types types = infer_matmul(node);
  const Value* addend = node.input(2);
  if (addend != nullptr && !may_equal(broadcast(types[0].shape, addend->shape()), types[0].shape)) {
    fail_input("a bias of shape {} does not suit a result of {}", to_string(addend->shape()),
               to_string(types[0].shape));
  }
  return types;
}

/// Since opset 29 the first factor may have any rank.
void upgrade_gemm(Graph& graph, Node& node, int opset) {
  Value* a = node.input(0);
  Value* b = node.input(1);
  const Attributes given = node.attributes;
  if (given.real("beta", 1) == 0) Graph::set_input(node, 2, nullptr);
  if (opset < 29 || a == nullptr || b == nullptr || a->rank() == 2 || b->rank() != 2) return;
  Builder build(graph, node);
  const auto oriented = [&](Value* factor, const char* flag) {
    if (!given.flag(flag) || factor->rank() < 2) return factor;
    Ints order(factor->shape().size());
    std::iota(order.begin(), order.end(), 0);
    std::reverse(order.end() - 2, order.end());
    return build.transpose(factor, order);
  };
  const auto scaled = [&](Value* term, const char* factor) {
    return build.add("Mul", {term, build.scalar(given.real(factor, 1))});
  };
  Value* y = scaled(build.add("MatMul", {oriented(a, "transA"), oriented(b, "transB")}), "alpha");
  if (node.input(2) != nullptr) y = build.add("Add", {y, scaled(node.input(2), "beta")});
  turn_into(node, "Identity", {y});
}

KernelCall matmul_kernel(const Node& node) {
  const kernels::MatMulParams params = matmul_params(node);
  KernelCall call = portable_kernel<kernels::float_matmul>(
      "matmul.h", "float_matmul", params, task_count(multiply_adds(node), params.panels()));
  call.scratch_bytes = sizeof(float) * kernels::kPanelColumns * static_cast<size_t>(params.depth);
  return call;
}

}  // namespace

Shape matmul_shape(const Node& node) {
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  if (!may_equal(a.columns, b.rows)) {
    fail_input("cannot multiply {} by {}; check the input's shape",
               to_string(node.input(0)->shape()), to_string(node.input(1)->shape()));
  }
  broadcast(a.batch, b.batch);  // refuses batches that differ
  return shape_of(matmul_dims(node));
}

Dims matmul_dims(const Node& node) {
  Dims a = dims_of(node.input(0));
  Dims b = dims_of(node.input(1));
  if (node.attributes.flag("transA")) std::ranges::reverse(a);
  if (node.attributes.flag("transB")) std::ranges::reverse(b);
  const auto batch = [](const Dims& dims) {
    return dims.size() > 2 ? Dims(dims.begin(), dims.end() - 2) : Dims{};
  };
  Dims dims = broadcast_dims(batch(a), batch(b));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  return dims;
}

int64_t matmul_depth(const Node& node) { return operand(node, 0).columns; }

kernels::MatMulParams matmul_params(const Node& node) {
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  const Shape batch = broadcast(a.batch, b.batch);
  const Ints c = broadcast_strides(node.input(2) != nullptr ? node.input(2)->shape() : Shape{}, 2);
  return {.rows = static_cast<int>(a.rows),
          .depth = static_cast<int>(a.columns),
          .columns = static_cast<int>(b.columns),
          .a = a.strides(),
          .b = b.strides(),
          .c = {static_cast<int>(c[0]), static_cast<int>(c[1])},
          .a_batch = a.batch_strides(batch),
          .b_batch = b.batch_strides(batch),
          .alpha = node.attributes.real("alpha", 1),
          .beta = node.attributes.real("beta", 1),
          .has_c = node.op == "Gemm" && node.input(2) != nullptr ? 1 : 0};
}

Operators matmul_operators() {
  return {
      {.name = "Gemm",
       .min_inputs = 2,
       .max_inputs = 3,
       .attributes = {"alpha", "beta", "transA", "transB"},
       .infer = infer_gemm,
       .kernel = matmul_kernel,
       .upgrade = upgrade_gemm,
       .depth = matmul_depth,
       .dims = matmul_dims},
      {.name = "MatMul",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_matmul,
       .kernel = matmul_kernel,
       .depth = matmul_depth,
       .dims = matmul_dims},
  };
}

}  // namespace quantc::inline ops
