// Recurrent layers and 3-D windows, in int8.

#include "library/native_engine.h"
#include "ops/recurrent.h"
#include "testing/emulator_runner.h"
#include "testing/fidelity.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

/// Each kind of cell, direction and optional input.
Graph recurrent_layers() {
  constexpr int64_t kDepth = 11;
  constexpr int64_t kBatch = 3;
  Net net;
  Value* x = net.input({7, kBatch, kDepth});
  Value* lengths = net.constant(Tensor::list<int32_t>({7, 2, 5}));
  Values outputs;
  const auto add = [&](const std::string& cell, int64_t hidden, const std::string& direction,
                       size_t inputs, Attributes attributes = {}) {
    const int64_t rows = hidden * (cell == "LSTM" ? 4 : cell == "GRU" ? 3 : 1);
    const int64_t ways = direction == "bidirectional" ? 2 : 1;
    Values operands{x,
                    net.random({ways, rows, kDepth}, -0.4F, 0.4F),
                    net.random({ways, rows, hidden}, -0.3F, 0.3F),
                    net.random({ways, 2 * rows}),
                    lengths,
                    net.random({ways, kBatch, hidden}),
                    net.random({ways, kBatch, hidden}),
                    net.random({ways, 3 * hidden})};
    operands.resize(inputs);
    attributes.set("hidden_size", hidden);
    attributes.set("direction", direction);
    for (Value* result : Builder(net.graph, cell)
                             .add_with_results(cell == "LSTM" ? 3 : 2, cell, operands, attributes))
      outputs.push_back(result);
  };
  add("LSTM", 33, "bidirectional", 4);
  add("LSTM", 8, "reverse", 8, {{"clip", 1.5F}});
  add("LSTM", 5, "forward", 3, {{"input_forget", 1}});
  add("GRU", 17, "bidirectional", 6, {{"linear_before_reset", 1}});
  add("GRU", 9, "forward", 5);
  add("RNN", 6, "reverse", 4, {{"activations", Strings{"Relu"}}});
  return net.finish(outputs);
}

Graph volume_layers() {
  Net net;
  const auto conv = [&](Value* x, const Shape& weights, Attributes attributes,
                        const char* op = "Conv") {
    return net.add(op, {x, net.random(weights, -0.3F, 0.3F), net.random({8})},
                   std::move(attributes));
  };
  Value* x = net.relu(conv(net.input({2, 2, 6, 7, 8}), {8, 2, 3, 3, 3}, {{"pads", Ints(6, 1)}}));
  Value* sum = net.add(
      "Add", {conv(x, {8, 1, 3, 1, 3}, {{"group", 8}, {"pads", Ints{2, 0, 1, 0, 0, 1}}}), x});
  Value* largest = net.add("MaxPool", {sum},
                           {{"kernel_shape", Ints{2, 3, 2}},
                            {"strides", Ints{2, 2, 2}},
                            {"pads", Ints{1, 1, 0, 0, 1, 0}}});
  Value* mean = net.add("AveragePool", {sum},
                        {{"kernel_shape", Ints{3, 2, 2}}, {"pads", Ints{1, 0, 1, 1, 0, 0}}});
  return net.finish({conv(largest, {8, 8, 2, 2, 2}, {{"strides", Ints{2, 2, 2}}}, "ConvTranspose"),
                     conv(mean, {8, 4, 2, 3, 1},
                          {{"group", 2}, {"strides", Ints{2, 1, 3}}, {"dilations", Ints{2, 1, 1}}}),
                     conv(net.add("GlobalAveragePool", {x}), {8, 8, 1, 1, 1}, {})});
}

class SequencesAndVolumes : public EmulatorRunner,
                            public ::testing::WithParamInterface<std::string> {
 protected:
  Graph graph_ = GetParam() == "recurrent" ? recurrent_layers() : volume_layers();
};

TEST_P(SequencesAndVolumes, AreInt8AndCloseToFloatWithTheSameBitsEverywhere) {
  const Graph qdq = through_a_file(testing::quantized(graph_));
  EXPECT_THAT(float_ops(qdq), ::testing::Each(::testing::AnyOf("AveragePool", "Transpose")));
  EXPECT_GT(worst_db(qdq, graph_, random_inputs(graph_)), 28);
  QuantizationOptions recovering;
  recovering.calib_method = "auto";
  EXPECT_GT(fidelity_db(graph_, recovering), 28);
  expect_native_equals_reference(realized(qdq), target::find_target("host"));
  build_runner(realized(qdq), true);
  const ProcessResult on_a_gpu = run_runner();
  EXPECT_EQ(on_a_gpu.status, 0) << on_a_gpu.output << on_a_gpu.errors;
}

INSTANTIATE_TEST_SUITE_P(Layers, SequencesAndVolumes, ::testing::Values("recurrent", "volumes"),
                         as_test_name);

using SlowSequencesAndVolumes = PeerCommands;

TEST_F(SlowSequencesAndVolumes, AgreeWithOnnxRuntime) {
  if (!has_peers()) GTEST_SKIP() << "it needs tools/setup-python";
  for (const auto make : {recurrent_layers, volume_layers}) {
    const Tensors inputs = random_inputs(make());
    EXPECT_GT(db_against_onnxruntime(put("m.onnx", onnx_io::export_onnx(make())), inputs, "float"),
              80);
    EXPECT_GT(
        db_against_onnxruntime(put("q.onnx", onnx_io::export_onnx(testing::quantized(make()))),
                               inputs, "native"),
        35);
  }
}

}  // namespace
}  // namespace quantc::testing
