// Seeded random networks. A failure is shrunk, and prints the blocks that rebuild it.

#include <rapidcheck.h>

#include "driver/realization.h"
#include "execute/float_engine.h"
#include "execute/metrics.h"
#include "execute/reference_engine.h"
#include "ir/axis_limits.h"
#include "ir/print.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "ops/operator.h"
#include "passes/bind_shapes.h"
#include "passes/pipeline.h"
#include "quantize/rescale/rescale.h"
#include "quantize/rescale/scale_links.h"
#include "testing/environment.h"
#include "testing/fidelity.h"
#include "testing/kernel_sweep.h"
#include "testing/open_graphs.h"
#include "testing/random_graph.h"

namespace quantc::testing {
namespace {

constexpr int kMostBlocks = 14;

template <class Property>
void check_property(int trials, uint64_t seed, bool shrink, Property property) {
  rc::detail::TestParams params;
  params.seed = seed;
  params.maxSuccess = trials;
  params.disableShrinking = !shrink;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  FAIL() << message.str();
}

Blocks draw_blocks() {
  return *rc::gen::resize(kMostBlocks, rc::gen::container<Blocks>(rc::gen::resize(
                                           rc::kNominalSize, rc::gen::arbitrary<uint32_t>())));
}

Graph draw_graph() {
  Net net;
  Graph graph = net.finish(add_random_network(net, draw_blocks()));
  RC_LOG() << to_text(graph);
  return graph;
}

double least_db(const Tensors& actual, const Tensors& expected) {
  RC_ASSERT(shapes_of(actual) == shapes_of(expected));
  double worst = INFINITY;
  for (size_t i = 0; i < actual.size(); ++i)
    worst = std::min(worst, sqnr_db(actual[i], expected[i]));
  return worst;
}

void each_pass_keeps_values() {
  Graph graph = draw_graph();
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  for (const passes::Pass& pass : passes::float_passes()) {
    passes::run_and_verify(pass, graph);
    RC_LOG() << pass.name << '\n';
    RC_ASSERT(least_db(run_plainly(graph, inputs), expected) > 85);
  }
  RC_ASSERT(least_db(execute::make_float_engine(std::move(graph))->run(inputs), expected) > 85);
}

void quantizing_keeps_values() {
  const Graph graph = draw_graph();
  const Tensors inputs = random_inputs(graph);
  const Graph qdq =
      onnx_io::import_onnx(onnx_io::export_onnx(quantized(graph, {}, 1)), "q.onnx").graph;
  const Graph int8 = realized(qdq);
  RC_LOG() << to_text(int8);
  for (const std::string& op : float_ops(qdq))
    RC_ASSERT_FALSE(op.starts_with("Conv") || op == "MatMul");
  const Tensors simulated = run_plainly(qdq, inputs);
  RC_ASSERT(least_db(simulated, run_plainly(graph, inputs)) > 20);
  RC_ASSERT(least_db(run_plainly(int8, inputs), simulated) > 32);
}

void any_scales_keep_values() {
  Graph graph = draw_graph();
  run_all_passes(graph);
  const Tensors inputs = random_inputs(graph);
  const Tensors expected = run_plainly(graph, inputs);
  const quantization::ScaleLinks links(graph, shapes_of(inputs));
  quantization::Rescaling rescaling;
  for (const Node& node : graph.nodes()) {
    const std::string& name = node.output()->name();
    if (!quantization::starts_scales(links.role(name))) continue;
    for (const size_t link : links.of(name))
      rescaling.channel_scales[name].push_back(static_cast<int8_t>(link * 7 % 23));
  }
  quantization::rescale(graph, shapes_of(inputs), rescaling);
  verify_types(graph);
  RC_LOG() << to_text(graph);
  RC_ASSERT(least_db(run_plainly(graph, inputs), expected) > 85);
}

/// Recovery must not send to float what min-max keeps in 8 bits, bar whole layers that it names.
void recovery_keeps_values_and_kernels() {
  const Graph graph = draw_graph();
  const Tensors inputs = random_inputs(graph);
  QuantizationOptions options;
  options.calib_method = "auto";
  options.skip_recovery = {"mixed-precision"};
  const Graph qdq = through_a_file(quantized(graph, options, 8));
  RC_LOG() << to_text(qdq);
  RC_ASSERT(float_ops(qdq).size() <= float_ops(through_a_file(quantized(graph, {}, 8))).size());
  RC_ASSERT(least_db(run_plainly(realized(qdq), inputs), run_plainly(graph, inputs)) > 15);
}

/// Many networks in one graph, since each trial costs a compilation.
void native_equals_reference() {
  constexpr int kNetworks = 25;
  Net net;
  Values outputs;
  for (int i = 0; i < kNetworks; ++i)
    std::ranges::copy(add_random_network(net, draw_blocks()), std::back_inserter(outputs));
  QuantizationOptions options;
  options.activations = *rc::gen::element<std::string>("u8", "s8");
  expect_native_equals_reference(realized(quantized(net.finish(outputs), options, 1)),
                                 target::find_target("host"));
  RC_ASSERT_FALSE(::testing::Test::HasFailure());
}

/// Whether the model can run at these shapes, with no tensor empty.
bool takes(const driver::Model& model, const std::vector<Shape>& shapes) {
  try {
    const Graph bound = model.bind(shapes);
    return std::ranges::none_of(bound.nodes(),
                                [](const Node& node) { return node.output()->type.count() == 0; });
  } catch (const Error&) {
    return false;
  }
}

void open_graphs_equal_fixed_ones() {
  Net net;
  const OpenModel open = OpenModel::from(net.finish(add_random_network(net, draw_blocks(), true)));
  RC_LOG() << to_text(open.model.graph);
  const auto [graph, coverage, stuck] = driver::realize_open(open.model, open.usual);
  for (const auto& [axis, reason] : stuck) RC_ASSERT(reason.ends_with("takes no other size"));
  for (int trial = 0; trial < 4; ++trial) {
    AxisSizes sizes = graph.open.usual_sizes();
    for (auto& [axis, size] : sizes) size = net.between(1, 2 * static_cast<int>(size));
    const std::vector<Shape> shapes = passes::input_shapes_at(graph, sizes);
    RC_LOG() << to_string(shapes[0]) << '\n';
    if (const Condition* failure = ShapeCheck(graph.open).failure(sizes)) {
      RC_LOG() << failure->cause << '\n';
      // The stated limits: an axis that happens to be 1 is not broadcast, and a transposed
      // convolution's output is no smaller than its stride.
      RC_ASSERT(failure->cause.ends_with("(Add)") ||
                failure->cause.ends_with("IntConvTranspose)") || !takes(open.model, shapes));
      continue;
    }
    RC_ASSERT(takes(open.model, shapes));
    Graph fixed = driver::realize_fixed(open.model, shapes).graph;
    const Tensors inputs = random_inputs(fixed);
    const Tensors outputs =
        execute::make_reference_engine(passes::bind_shapes(graph, shapes))->run(inputs);
    RC_ASSERT(outputs == execute::make_reference_engine(std::move(fixed))->run(inputs));
    RC_ASSERT(least_db(outputs, run_plainly(open.model.graph, inputs)) > 25);
  }
}

template <int kNetworks>
void native_equals_reference_at_any_shape(const target::Target& target) {
  Net net;
  Values outputs;
  for (int i = 0; i < kNetworks; ++i)
    std::ranges::copy(add_random_network(net, draw_blocks(), true), std::back_inserter(outputs));
  const Graph graph = OpenModel::from(net.finish(outputs)).realized();
  RC_ASSERT(std::ssize(graph.open.axes) > 2 * kNetworks);
  expect_native_equals_reference(graph, target);
  RC_ASSERT_FALSE(::testing::Test::HasFailure());
}

TEST(RandomGraphs, EachPassKeepsValues) { check_property(300, 1, true, each_pass_keeps_values); }
TEST(RandomGraphs, QuantizingKeepsValues) { check_property(150, 2, true, quantizing_keeps_values); }
TEST(RandomGraphs, AnyChannelScalesKeepValues) {
  check_property(300, 6, true, any_scales_keep_values);
}
TEST(RandomGraphs, RecoveryKeepsValuesAndKernels) {
  check_property(150, 7, true, recovery_keeps_values_and_kernels);
}
TEST(RandomGraphs, NativeEqualsReference) { check_property(1, 3, false, native_equals_reference); }

TEST(RandomGraphs, OpenGraphsEqualFixedOnes) {
  check_property(100, 8, true, open_graphs_equal_fixed_ones);
}
TEST(RandomGraphs, NativeEqualsReferenceAtAnyShape) {
  check_property(1, 9, false,
                 [] { native_equals_reference_at_any_shape<15>(target::find_target("host")); });
}

using RandomOpenGraphs = ::testing::TestWithParam<std::string>;
TEST_P(RandomOpenGraphs, NativeEqualsReference) {
  const target::Target target = target_named(GetParam());
  if (!can_check(target)) GTEST_SKIP() << "this processor cannot run it; its emulator stands in";
  check_property(2, 10 + GetParam().size(), false,
                 [&] { native_equals_reference_at_any_shape<25>(target); });
}
INSTANTIATE_TEST_SUITE_P(Slow, RandomOpenGraphs, ::testing::ValuesIn(swept_targets()),
                         as_test_name);

TEST(SlowRandomGraphs, OpenGraphsEqualFixedOnes) {
  check_property(1500, 11, true, open_graphs_equal_fixed_ones);
}
TEST(SlowRandomGraphs, EachPassKeepsValues) {
  check_property(3000, 4, true, each_pass_keeps_values);
}
TEST(SlowRandomGraphs, NativeEqualsReference) {
  check_property(4, 5, false, native_equals_reference);
}

}  // namespace
}  // namespace quantc::testing
