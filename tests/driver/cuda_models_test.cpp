// The benchmark's models for a GPU, on the emulator.

#include "codegen/lower/lower.h"
#include "codegen/plan/plan.h"
#include "data/tensors/random_tensor.h"
#include "driver/realization.h"
#include "execute/reference_engine.h"
#include "library/native_engine.h"
#include "passes/bind_shapes.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

/// The parameter is a model's name, a shape for all its inputs, and flags of `quantize`.
class EmulatedCudaModel : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Without a GPU, a step's bytes stand for its time.
  static void expect_no_large_fallback(const Graph& graph) {
    const auto backend = codegen::backend_for(emulated_cuda(90));
    const codegen::Program program = codegen::lower(codegen::plan(graph, *backend), *backend);
    const auto calls = std::span(program.calls()).subspan(program.shape_calls());
    int64_t all = 0;
    for (const auto& call : calls) all += graph.open.usual(call.moved_bytes);
    for (const auto& call : calls) {
      if (call.call.function == nullptr) continue;
      EXPECT_LE(graph.open.usual(call.moved_bytes), all / 50)
          << call.label << ": " << call.call.kernel.text();
    }
  }
};

TEST_P(EmulatedCudaModel, EqualsTheReferenceWithKernelsOfItsOwn) {
  const Arguments words = split(GetParam(), ' ');
  const fs::path path = words[0] == "demo" ? source_path("models/demo.onnx") : exported(words[0]);
  if (!fs::exists(path)) GTEST_SKIP() << "run tools/setup-python " << words[0];
  Shape shape;
  for (const std::string& extent : split(words[1], 'x')) shape.push_back(std::stoll(extent));
  Arguments names;
  Tensors inputs;
  const Json ports = json({"inspect", path})["inputs"];
  for (const Json& port : ports) {
    names.push_back(port["name"]);
    inputs.push_back(data::random_tensor(
        {port["dtype"] == "int64" ? DType::kS64 : DType::kF32, shape}, inputs.size()));
  }
  write_npz(at("sample.npz"), names, inputs);
  Arguments quantizing{"quantize",       path,     "--calib", "sample.npz",
                       "--calib-method", "minmax", "-o",      "q.onnx"};
  quantizing.insert(quantizing.end(), words.begin() + 2, words.end());
  json(quantizing);

  const driver::Model model = driver::Model::load(at("q.onnx"), {});
  const Graph graph = driver::realize_open(model, model.usual_shapes()).graph;
  expect_no_large_fallback(graph);
  const library::BuiltLibrary library =
      library::build_library(graph, {emulated_cuda(90), library::Toolchain::find("")});
  const Tensors actual = library::NativeEngine::load(library, 1)->run(inputs);
  const Tensors expected =
      execute::make_reference_engine(passes::bind_shapes(graph, shapes_of(inputs)))->run(inputs);
  // These sum in another order than on a processor.
  const auto is_reordered = [](const Node& node) {
    return node.op == "MatMul" || node.op == "Softmax";
  };
  if (std::ranges::none_of(graph.nodes(), is_reordered)) return expect_identical(actual, expected);
  for (size_t i = 0; i < actual.size(); ++i)
    EXPECT_GT(sqnr_db(actual[i], expected[i]), -20 * std::log10(library::kRunnerTolerance));
}

std::string first_word(const ::testing::TestParamInfo<std::string>& info) {
  return split(info.param, ' ')[0];
}

INSTANTIATE_TEST_SUITE_P(Quick, EmulatedCudaModel, ::testing::Values("demo 3x1x28x28"), first_word);
INSTANTIATE_TEST_SUITE_P(
    Slow, EmulatedCudaModel,
    ::testing::Values("resnet18 1x3x224x224", "resnet50 1x3x224x224", "resnet50_v2 1x3x224x224",
                      "mobilenet_v2 1x3x224x224",
                      "mobilenet_v3_large 1x3x224x224 --activations u16",
                      "efficientnet_b0 1x3x224x224", "densenet161 1x3x224x224",
                      "inception_v3 1x3x299x299", "googlenet 1x3x224x224", "vit_b32 1x3x224x224",
                      "yolov8n 1x3x160x192 --boxes --score 0.001", "yolo11n 2x3x96x128",
                      "lraspp_512 1x3x512x512", "deeplabv3_512 1x3x512x512", "unet 1x3x64x88",
                      "convnext_tiny 1x3x224x224", "swin_tiny 1x3x224x224",
                      "mobilevit_xs 1x3x256x256", "shufflenet_v2 1x3x224x224", "detr 1x3x97x130",
                      "minilm 2x70 --activations u16", "whisper_encoder 1x80x3000",
                      "wav2vec2 1x4000", "crnn 2x3x32x100"),
    first_word);

}  // namespace
}  // namespace quantc::testing
