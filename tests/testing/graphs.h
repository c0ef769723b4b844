#pragma once

#include <filesystem>
#include <random>

#include "ops/builder.h"
#include "quantc/options.h"
#include "testing/environment.h"

namespace quantc::testing {

/// Builds small graphs with seeded random weights.
class Net {
 public:
  explicit Net(uint64_t seed = 1) : random_(seed) {}

  Value* input(const Shape& shape, DType dtype = DType::kF32);
  /// Nodes are named "<op><count>", as in Conv0.
  Value* add(const std::string& op, const Values& inputs, Attributes attributes = {});
  Value* constant(Tensor tensor) { return graph.add_constant("constant", std::move(tensor)); }
  Value* floats(const Shape& shape, const std::vector<float>& values) {
    return constant(Tensor::of(shape, values));
  }
  Value* scalar(float value) { return constant(Tensor::scalar(value)); }
  Value* ints(const Ints& values) { return constant(Tensor::list(values)); }
  Value* random(const Shape& shape, float low = -1, float high = 1);
  /// With a bias, and padded to keep the size.
  Value* conv(Value* x, int64_t filters, int64_t kernel = 3, Attributes attributes = {});
  Value* dense(Value* x, int64_t filters);
  Value* batch_norm(Value* x);
  Value* relu(Value* x) { return add("Relu", {x}); }
  /// Makes these the outputs, and returns a copy of the graph.
  Graph finish(const Values& outputs);

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  float real(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }

  Graph graph;

 private:
  std::mt19937_64 random_;
  std::map<std::string, int> counts_;
};

using Ops = std::vector<std::string>;
Ops ops_of(const Graph& graph);
const Node& node_named(const Graph& graph, const std::string& name);

Tensors random_inputs(const Graph& graph, uint64_t seed = 7);
void run_all_passes(Graph& graph);
/// On the portable kernels, with no pass but the expansion of operators that have no kernel.
Tensors run_plainly(const Graph& graph, const Tensors& inputs);

/// Each element within `tolerance` times the largest expected magnitude.
void expect_close(const Tensors& actual, const Tensors& expected, float tolerance = 1e-5F);
void expect_identical(const Tensors& actual, const Tensors& expected);
double sqnr_db(const Tensor& actual, const Tensor& expected);

/// The QDQ graph, calibrated on `samples` random inputs whose seeds start at 7.
Graph quantized(const Graph& graph, QuantizationOptions options = {}, int samples = 4);
/// The same on these feeds.
Graph quantized_on(const Graph& graph, const std::vector<Tensors>& feeds,
                   QuantizationOptions options = {});
/// Bound to the graph's own input shapes.
Graph realized(const Graph& graph);
/// The operators that stay float when the QDQ graph is realized.
Ops float_ops(const Graph& graph);

void write_npz(const std::filesystem::path& path, const std::vector<std::string>& keys,
               const Tensors& arrays);

}  // namespace quantc::testing
