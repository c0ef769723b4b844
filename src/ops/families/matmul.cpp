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
  Dims batch;
  Dim rows;
  Dim columns;
  bool transposed;

  Sized<kernels::MatrixStrides> strides() const {
    return Sized<kernels::MatrixStrides>::of(transposed ? 1 : columns, transposed ? rows : 1);
  }

  SizedStrides batch_strides(const Dims& full_batch) const {
    Dims strides = broadcast_strides(batch, full_batch.size());
    for (Dim& stride : strides) stride = stride * rows * columns;
    return make_strides(full_batch, strides);
  }
};

/// A vector is a row on the left and a column on the right.
Matrices operand(const Node& node, size_t position) {
  expect_rank_at_least(node.input(position), 1);
  Dims shape = dims_of(node.input(position));
  if (shape.size() == 1) shape.insert(position == 0 ? shape.begin() : shape.end(), 1);
  Matrices matrices{Dims(shape.begin(), shape.end() - 2), shape[shape.size() - 2], shape.back(),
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
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  const Dim panels =
      product_of(broadcast_dims(a.batch, b.batch)) * ceil_div(b.columns, kernels::kPanelColumns);
  return portable_kernel<kernels::float_matmul>("matmul.h", "float_matmul", matmul_params(node),
                                                task_count(open_multiply_adds(node), panels),
                                                sizeof(float) * kernels::kPanelColumns * a.columns);
}

}  // namespace

Shape matmul_shape(const Node& node) {
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  if (!may_equal(a.columns.extent(), b.rows.extent())) {
    fail_input("cannot multiply {} by {}; check the input's shape",
               to_string(node.input(0)->shape()), to_string(node.input(1)->shape()));
  }
  broadcast(shape_of(a.batch), shape_of(b.batch));  // refuses batches that differ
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

void matmul_conditions(const Node& node, Conditions& conditions) {
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  conditions.equal(a.columns, b.rows);
  require_broadcast(a.batch, b.batch, conditions);
  if (node.op == "Gemm" && node.input(2) != nullptr) {
    const Dims result = dims_of(node.output());
    const Dims with_bias = broadcast_dims(result, dims_of(node.input(2)));
    require_broadcast(result, dims_of(node.input(2)), conditions);
    conditions.equal(product_of(with_bias), product_of(result));
  }
}

Dim matmul_depth(const Node& node) { return operand(node, 0).columns; }

Sized<kernels::MatMulParams> matmul_params(const Node& node) {
  const Matrices a = operand(node, 0);
  const Matrices b = operand(node, 1);
  const Dims batch = broadcast_dims(a.batch, b.batch);
  const bool has_c = node.op == "Gemm" && node.input(2) != nullptr;
  const Dims c = broadcast_strides(has_c ? dims_of(node.input(2)) : Dims{}, 2);
  return Sized<kernels::MatMulParams>::of(
      a.rows, a.columns, b.columns, a.strides(), b.strides(),
      Sized<kernels::MatrixStrides>::of(c[0], c[1]), a.batch_strides(batch), b.batch_strides(batch),
      node.attributes.real("alpha", 1), node.attributes.real("beta", 1), has_c ? 1 : 0);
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
       .dims = matmul_dims,
       .conditions = matmul_conditions},
      {.name = "MatMul",
       .min_inputs = 2,
       .max_inputs = 2,
       .infer = infer_matmul,
       .kernel = matmul_kernel,
       .depth = matmul_depth,
       .dims = matmul_dims,
       .conditions = matmul_conditions},
  };
}

}  // namespace quantc::inline ops
