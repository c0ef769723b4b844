// Real models with open axes, each in one library.

#include "data/tensors/random_tensor.h"
#include "library/native_engine.h"
#include "support/text.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

/// The parameter is a model's name, and shapes for all its inputs.
class OpenModels : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  static Tensors inputs_of(const std::string& text, bool are_tokens) {
    Shape shape;
    for (const std::string& extent : split(text, 'x')) shape.push_back(std::stoll(extent));
    if (!are_tokens) return {data::random_tensor({DType::kF32, shape}, 1)};
    Net dice;
    Ints ids(element_count(shape));
    std::ranges::generate(ids, [&] { return dice.between(1000, 20000); });
    Ints mask(ids.size(), 1);
    mask.back() = 0;
    return {Tensor::of(shape, ids), Tensor::of(shape, mask), Tensor::of(shape, Ints(ids.size()))};
  }
};

TEST_P(OpenModels, KeepEveryAxisAndEqualTheReferenceAtEachShape) {
  const Arguments words = split(GetParam(), ' ');
  const fs::path model = exported(words[0]);
  if (!has_peers() || !fs::exists(model)) GTEST_SKIP() << "run tools/setup-python " << words[0];
  const Json ports = json({"inspect", model})["inputs"];
  const bool are_tokens = ports[0]["dtype"] == "int64";
  Arguments names;
  for (const Json& port : ports) names.push_back(port["name"]);
  write_npz(at("sample.npz"), names, inputs_of(words[1], are_tokens));
  const Json result = json({"quantize", model, "--calib", "sample.npz", "--calib-method", "minmax",
                            "-o", "q.onnx", "--lib", "libq.so"});
  EXPECT_EQ(std::ssize(result["open_axes"]), std::ranges::count(ports[0]["shape"], Json(-1)));

  library::NativeEngine native(at("libq.so"), 2);
  for (const std::string& shape : std::span(words).subspan(1)) {
    SCOPED_TRACE(shape);
    const Tensors inputs = inputs_of(shape, are_tokens);
    EXPECT_GT(db_against_onnxruntime(model, inputs, "float"), 60);
    EXPECT_GT(db_against_onnxruntime("q.onnx", inputs, "reference"), 6);
    const Tensors outputs = native.run(inputs);
    for (size_t i = 0; i < outputs.size(); ++i)
      EXPECT_TRUE(outputs[i] == data::read_tensor_file(at(fmt::format("ours/output_{}.npy", i))));
  }
}

INSTANTIATE_TEST_SUITE_P(Slow, OpenModels,
                         ::testing::Values("minilm 1x40 3x9 1x512", "bert_base 1x24 2x7",
                                           "wav2vec2 1x8000 2x1777", "unet 1x3x64x64 2x3x24x136",
                                           "yolov8n 1x3x160x160 2x3x96x224",
                                           "detr 1x3x160x160 1x3x65x1333 2x3x97x130",
                                           "resnet50 1x3x224x224 3x3x224x224"),
                         [](const auto& info) { return split(info.param, ' ')[0]; });

}  // namespace
}  // namespace quantc::testing
