// Every real model from import to native code.

#include <algorithm>

#include "data/feeder.h"
#include "driver/model.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

class Zoo : public PeerCommands, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!has_peers())
      GTEST_SKIP() << "it needs tools/setup-python zoo, and photographs in QUANTC_IMAGES_DIR";
  }

  /// Quantizes `model` to q.onnx, and returns what `quantize` says of it.
  Json check_end_to_end(const fs::path& model, const fs::path& data, const Arguments& flags) const {
    Arguments quantizing{"quantize",       model,    "--calib", data,    "--calib-samples", "4",
                         "--calib-method", "minmax", "-o",      "q.onnx"};
    quantizing.insert(quantizing.end(), flags.begin(), flags.end());
    Json result = json(quantizing);

    const data::Dataset samples = data::Dataset::open(data);
    const Tensors inputs =
        data::Feeder(samples,
                     driver::Model::from(onnx_io::import_onnx(at("q.onnx")), "q.onnx", {})
                         .inputs.format_for(samples),
                     1)
            .next()
            .value()
            .inputs;
    EXPECT_GT(db_against_onnxruntime(model, inputs, "float"), 60);
    // A sum's last bit can move a rounding, which spreads until two runtimes' rounding errors are
    // independent: 3 dB more than either's own.
    const double simulated = json({"eval", "q.onnx", "--engine", "float", "--baseline", model,
                                   "--data", samples.samples[0].path})["sqnr_db"];
    EXPECT_GT(db_against_onnxruntime("q.onnx", inputs, "reference"), std::min(simulated - 4, 30.0));
    Arguments native{"run", "q.onnx", "--engine", "native", "--rtol", "0", "--atol", "0"};
    for (const auto& [flag, folder, stem] :
         {std::tuple{"--input", "peer", "input"}, {"--expect", "ours", "output"}}) {
      native.emplace_back(flag);
      for (int i = 0; fs::exists(at(fmt::format("{}/{}_{}.npy", folder, stem, i))); ++i)
        native.push_back(fmt::format("{}/{}_{}.npy", folder, stem, i));
    }
    EXPECT_EQ(json(native)["passed"], true);
    return result;
  }
};

TEST_P(Zoo, IsInt8AndMatchesOnnxRuntimeAndTheReference) {
  if (!fs::exists(exported(GetParam()))) GTEST_SKIP() << "run tools/setup-python " << GetParam();
  const Json result = check_end_to_end(exported(GetParam()), photographs() / "calib", {});
  EXPECT_EQ(result["int8_macs_percent"], 100);  // so attention is too
  EXPECT_EQ(result["exact"], !GetParam().starts_with("vit"));
}

INSTANTIATE_TEST_SUITE_P(Slow, Zoo,
                         ::testing::Values("resnet18", "resnet50", "resnet50_v2", "mobilenet_v2",
                                           "mobilenet_v3_large", "efficientnet_b0", "densenet161",
                                           "inception_v3", "googlenet", "vit_b32", "vit_b16",
                                           "keras_resnet50", "resnet18.dynamo",
                                           "mobilenet_v3_large.dynamo", "efficientnet_b0.dynamo",
                                           "densenet161.dynamo", "googlenet.dynamo",
                                           "vit_b32.dynamo", "vit_b16.dynamo"),
                         as_test_name);

using Foreign = Zoo;

/// The parameter is a file's name, and the flags that it needs.
TEST_P(Foreign, IsInt8AndMatchesOnnxRuntimeAndTheReference) {
  const Arguments words = split(GetParam(), ' ');
  const fs::path model = path_from_environment("QUANTC_FOREIGN_DIR") / (words[0] + ".onnx");
  if (!fs::exists(model)) GTEST_SKIP() << "QUANTC_FOREIGN_DIR does not hold " << model.filename();
  EXPECT_GE(check_end_to_end(model, photographs() / "calib",
                             {words.begin() + 1, words.end()})["int8_macs_percent"],
            99);
}

INSTANTIATE_TEST_SUITE_P(
    Slow, Foreign,
    ::testing::Values("mobilenet_v2_tf", "mobilenet_v3_small_tf",
                      "yolox_nano --preprocess raw --fit letterbox --channel-order bgr",
                      "ultraface --preprocess raw --mean 127 --std 128",
                      "yunet --preprocess raw --channel-order bgr --crop 320",
                      "ppocr_direction --preprocess inception --channel-order bgr --crop 48x192",
                      "espcn --preprocess unit", "mnist_cntk --preprocess unit"),
    [](const auto& info) { return split(info.param, ' ')[0]; });

using Recovered = Zoo;

TEST_P(Recovered, AutoKeepsEveryKernelAndNativeEqualsReference) {
  const fs::path foreign = path_from_environment("QUANTC_FOREIGN_DIR") / (GetParam() + ".onnx");
  const fs::path model = fs::exists(foreign) ? foreign : exported(GetParam());
  if (!fs::exists(model)) GTEST_SKIP() << GetParam() << " is missing";
  const Json result = check_end_to_end(model, photographs() / "calib",
                                       {"--calib-method", "auto", "--calib-samples", "16"});
  // One of its squeeze-excites is dead on these photographs, so a layer has no range.
  EXPECT_EQ(result["exact"], GetParam() != "mobilenet_v3_small_tf");
  EXPECT_GT(result["int8_macs_percent"], 99.9);
  EXPECT_GT(result["recovery"].back()["sqnr_db"], result["recovery"][0]["sqnr_db"]);
}

INSTANTIATE_TEST_SUITE_P(Slow, Recovered,
                         ::testing::Values("resnet18", "efficientnet_b0", "mobilenet_v2_tf",
                                           "mobilenet_v3_small_tf"),
                         as_test_name);

using Encoder = Zoo;

TEST_P(Encoder, IsInt8AndMatchesOnnxRuntimeAndTheReference) {
  if (!fs::exists(exported(GetParam()))) GTEST_SKIP() << "run tools/setup-python " << GetParam();
  Net random;
  fs::create_directory(at("texts"));
  for (const int64_t length : {24, 9, 40}) {
    Ints ids(length);
    Ints mask(length);
    std::generate_n(ids.begin(), length - 4, [&] { return random.between(1000, 20000); });
    std::fill_n(mask.begin(), length - 4, 1);
    write_npz(at(fmt::format("texts/{}.npz", length)),
              {"input_ids", "attention_mask", "token_type_ids"},
              {Tensor::of({1, length}, ids), Tensor::of({1, length}, mask),
               Tensor::of({1, length}, Ints(length))});
  }
  EXPECT_GE(check_end_to_end(exported(GetParam()), at("texts"), {})["int8_macs_percent"], 99);
  json({"quantize", exported(GetParam()), "--dynamic", "-o", "dynamic.onnx"});
  EXPECT_GT(json({"eval", "dynamic.onnx", "--data", "texts/24.npz", "--baseline",
                  exported(GetParam())})["sqnr_db"],
            12);
}

INSTANTIATE_TEST_SUITE_P(Slow, Encoder, ::testing::Values("minilm"), as_test_name);

}  // namespace
}  // namespace quantc::testing
