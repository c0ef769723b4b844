// Seeded random networks. A failure is shrunk, and prints the blocks that rebuild it.

#include <rapidcheck.h>

#include "execute/float_engine.h"
#include "execute/metrics.h"
#include "ir/print.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "ops/operator.h"
#include "passes/pipeline.h"
#include "quantize/rescale/rescale.h"
#include "quantize/rescale/scale_links.h"
#include "testing/environment.h"
#include "testing/fidelity.h"
#include "testing/kernel_sweep.h"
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

TEST(RandomGraphs, EachPassKeepsValues) { check_property(300, 1, true, each_pass_keeps_values); }
TEST(RandomGraphs, QuantizingKeepsValues) { check_property(150, 2, true, quantizing_keeps_values); }
TEST(RandomGraphs, AnyChannelScalesKeepValues) {
  check_property(300, 6, true, any_scales_keep_values);
}
TEST(RandomGraphs, RecoveryKeepsValuesAndKernels) {
  check_property(150, 7, true, recovery_keeps_values_and_kernels);
}
TEST(RandomGraphs, NativeEqualsReference) { check_property(1, 3, false, native_equals_reference); }

TEST(SlowRandomGraphs, EachPassKeepsValues) {
  check_property(3000, 4, true, each_pass_keeps_values);
}
TEST(SlowRandomGraphs, NativeEqualsReference) {
  check_property(4, 5, false, native_equals_reference);
}

}  // namespace
}  // namespace quantc::testing
