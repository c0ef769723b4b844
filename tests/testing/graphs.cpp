#include "testing/graphs.h"

#include <zip.h>

#include <cmath>

#include "data/tensors/npy.h"
#include "data/tensors/random_tensor.h"
#include "driver/quantization.h"
#include "execute/metrics.h"
#include "execute/reference_engine.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"
#include "passes/simplify.h"
#include "realize/realize.h"

namespace quantc::testing {

Value* Net::input(const Shape& shape, DType dtype) {
  return graph.add_input(fmt::format("x{}", graph.inputs().size()), {dtype, shape});
}

Value* Net::add(const std::string& op, const Values& inputs, Attributes attributes) {
  return Builder(graph, op + std::to_string(counts_[op]++)).add(op, inputs, std::move(attributes));
}

Value* Net::random(const Shape& shape, float low, float high) {
  Tensor tensor({DType::kF32, shape});
  for (float& value : tensor.mutable_values<float>()) value = real(low, high);
  return constant(tensor);
}

Value* Net::conv(Value* x, int64_t filters, int64_t kernel, Attributes attributes) {
  if (!attributes.has("pads")) attributes.set("pads", Ints(4, kernel / 2));
  const int64_t channels = x->shape()[1] / attributes.integer("group", 1);
  const float limit = std::sqrt(3 / static_cast<float>(channels * kernel * kernel));
  return add("Conv",
             {x, random({filters, channels, kernel, kernel}, -limit, limit), random({filters})},
             std::move(attributes));
}

Value* Net::dense(Value* x, int64_t filters) {
  return add("Gemm", {x, random({filters, x->shape()[1]}), random({filters})}, {{"transB", 1}});
}

Value* Net::batch_norm(Value* x) {
  const Shape channels{x->shape()[1]};
  return add("BatchNormalization", {x, random(channels, 0.5F, 1.5F), random(channels),
                                    random(channels), random(channels, 0.5F, 1.5F)});
}

Graph Net::finish(const Values& outputs) {
  for (Value* output : outputs)
    graph.add_output(fmt::format("y{}", graph.outputs().size()), output);
  verify_types(graph);
  return graph.clone();
}

Ops ops_of(const Graph& graph) {
  Ops ops;
  for (const Node& node : graph.nodes()) ops.push_back(node.op);
  return ops;
}

const Node& node_named(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.nodes(), name, &Node::name);
  if (found == graph.nodes().end()) throw std::runtime_error("no node is named " + name);
  return *found;
}

Tensors random_inputs(const Graph& graph, uint64_t seed) {
  Tensors inputs;
  for (const Port& port : graph.inputs()) {
    TensorType type = port.value->type;
    std::ranges::replace(type.shape, kUnknown, 2);
    inputs.push_back(data::random_tensor(type, seed + 1000 * inputs.size()));
  }
  return inputs;
}

void run_all_passes(Graph& graph) {
  for (const passes::Pass& pass : passes::float_passes()) passes::run_and_verify(pass, graph);
}

Tensors run_plainly(const Graph& graph, const Tensors& inputs) {
  Graph copy = graph.clone();
  for (Node* node : copy.node_list()) {
    Builder build(copy, *node);
    if (const auto expand = operator_of(*node).expand)
      copy.replace_uses(node->output(), expand(build, *node));
  }
  copy.remove_unused();
  return execute::make_reference_engine(passes::bind_shapes(copy, shapes_of(inputs)))->run(inputs);
}

void expect_close(const Tensors& actual, const Tensors& expected, float tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_EQ(to_string(actual[i].type()), to_string(expected[i].type())) << "output " << i;
    const std::vector<float> want = expected[i].as_vector<float>();
    float largest = 0;
    for (const float value : want)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    ASSERT_THAT(actual[i].as_vector<float>(),
                ::testing::Pointwise(::testing::NanSensitiveFloatNear(tolerance * largest), want))
        << "output " << i;
  }
}

void expect_identical(const Tensors& actual, const Tensors& expected) {
  expect_close(actual, expected, 0);
  for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i)
    EXPECT_TRUE(actual[i] == expected[i]) << "output " << i;
}

double sqnr_db(const Tensor& actual, const Tensor& expected) {
  execute::SignalToNoise ratio;
  EXPECT_EQ(actual.count(), expected.count());
  if (actual.count() != expected.count()) return 0;
  ratio.add(expected.as_vector<float>(), actual.as_vector<float>());
  return ratio.decibels();
}

void write_npz(const fs::path& path, const std::vector<std::string>& keys, const Tensors& arrays) {
  std::vector<std::string> files(arrays.size());
  std::ranges::transform(arrays, files.begin(), data::to_npy);
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  ASSERT_NE(archive, nullptr);
  for (size_t i = 0; i < files.size(); ++i)
    zip_file_add(archive, (keys[i] + ".npy").c_str(),
                 zip_source_buffer(archive, files[i].data(), files[i].size(), 0), 0);
  ASSERT_EQ(zip_close(archive), 0);
}

Graph quantized(const Graph& graph, QuantizationOptions options, int samples) {
  std::vector<Tensors> feeds(samples);
  for (int i = 0; i < samples; ++i) feeds[i] = random_inputs(graph, 7 + i);
  return quantized_on(graph, feeds, std::move(options));
}

Graph quantized_on(const Graph& graph, const std::vector<Tensors>& feeds,
                   QuantizationOptions options) {
  const TemporaryDirectory folder;
  for (size_t i = 0; i < feeds.size(); ++i)
    write_npz(folder.path() / fmt::format("{}.npz", i), names_of(signature_of(graph.inputs())),
              feeds[i]);
  if (!options.dynamic) options.calib = folder.path();
  if (!options.dynamic && options.calib_method.empty() && options.scheme.empty())
    options.calib_method = "minmax";
  driver::Model model = driver::Model::from({graph.clone(), {}}, "test.onnx", {});
  model.run_passes();
  return driver::quantized_graph(model, driver::plan_quantization(model, options));
}

namespace {

Graph ready_to_realize(const Graph& graph) {
  Graph bound = passes::bind_shapes(graph, shapes_of(random_inputs(graph)));
  passes::simplify(bound);
  return bound;
}

}  // namespace

Graph realized(const Graph& graph) {
  Graph bound = ready_to_realize(graph);
  realize::realize(bound);
  return bound;
}

Ops float_ops(const Graph& graph) {
  Graph bound = ready_to_realize(graph);
  Ops ops;
  for (const FloatNode& node : realize::realize(bound).float_nodes) ops.push_back(node.op);
  return ops;
}

}  // namespace quantc::testing
