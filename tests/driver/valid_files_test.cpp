// What we write for random networks passes ONNX's checker, and runs in its runtime.

#include "ir/print.h"
#include "onnx/export.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"
#include "testing/random_graph.h"

namespace quantc::testing {
namespace {

class WrittenFiles : public PeerCommands, public ::testing::WithParamInterface<std::string> {};

TEST_P(WrittenFiles, AreValidAndAgreeWithTheFloatModelInTheirRuntime) {
  constexpr int kFiles = 300;
  if (!fs::exists(path_from_environment("QUANTC_PYTHON")))
    GTEST_SKIP() << "it needs tools/setup-python";
  std::vector<Graph> graphs;
  for (int seed = 0; seed < kFiles; ++seed) {
    std::mt19937 random(seed);
    Blocks blocks(2 + seed % 9);
    std::ranges::generate(blocks, [&] { return static_cast<uint32_t>(random()); });
    Net net;
    const Graph& graph = graphs.emplace_back(net.finish(add_random_network(net, blocks)));
    QuantizationOptions options;
    options.for_runtime = GetParam();
    options.calib_method = seed % 2 == 0 ? "auto" : "minmax";
    if (GetParam() == "quantc" && seed % 3 == 0) options.activations = "u16";
    put(fmt::format("{}.onnx", seed), onnx_io::export_onnx(quantized(graph, options, 8)));
    put(fmt::format("{}.input.npy", seed), data::to_npy(random_inputs(graph)[0]));
  }
  const ProcessResult peer =
      run_process({"env", "CI=true", path_from_environment("QUANTC_PYTHON"),
                   source_path("tools/peers/run_files.py"), GetParam(), at("")});
  ASSERT_EQ(peer.status, 0) << peer.errors;
  EXPECT_EQ(peer.output, "") << peer.errors;
  for (int seed = 0; seed < kFiles; ++seed) {
    const fs::path file = at(fmt::format("{}.output.npy", seed));
    if (!fs::exists(file)) continue;
    const Tensor expected = run_plainly(graphs[seed], random_inputs(graphs[seed])).back();
    const Tensor result = data::read_tensor_file(file);
    EXPECT_GT(result.shape() == expected.shape() ? sqnr_db(result, expected) : 0, 15)
        << seed << '\n'
        << to_text(graphs[seed]);
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, WrittenFiles,
                         ::testing::Values("quantc", "onnxruntime", "openvino", "tensorrt"),
                         as_test_name);

}  // namespace
}  // namespace quantc::testing
