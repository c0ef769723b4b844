// Sixteen bits and int8 tables, as a user of `quantize` meets them.

#include "onnx/import.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class SixteenBits : public SmallModels {
 protected:
  /// The cheap head reads small differences between large numbers, which 8 bits blur.
  void save_model_with_a_blurred_head() {
    Value* x = net_.relu(net_.conv(net_.input({1, 16, 8, 8}), 48));
    x = net_.add("Flatten", {net_.add("GlobalMaxPool", {net_.conv(x, 16)})});
    x = net_.add("Add", {net_.add("Softplus", {x}), net_.scalar(40)});
    std::vector<float> differences(size_t{16} * 8);
    for (size_t i = 0; i < 8; ++i)
      differences[(2 * i + 1) * 8 + i] = -(differences[2 * i * 8 + i] = 1);
    save({net_.add("MatMul", {x, net_.floats({16, 8}, differences)})});
    draw_samples({1, 16, 8, 8});
  }

  int64_t written_opset() const {
    onnx::ModelProto model;
    EXPECT_TRUE(model.ParseFromString(read_file(at("q.onnx"))));
    return model.opset_import(0).version();
  }
};

TEST_F(SixteenBits, AutoWidensWhatPaysAndNoBudgetKeepsOpset17) {
  save_model_with_a_blurred_head();
  EXPECT_EQ(json(quantizing({"--time-budget", "0"}))["wide_macs_percent"], 0);
  EXPECT_EQ(written_opset(), 17);
  const double narrow = evaluated_db();
  const Json result = json(quantizing());
  EXPECT_GT(result["wide_macs_percent"], 0);
  EXPECT_LT(result["wide_macs_percent"], 10);
  EXPECT_EQ(result["int8_macs_percent"], 100);
  EXPECT_EQ(written_opset(), 21);
  EXPECT_GT(evaluated_db(), narrow + 6);
}

TEST_F(SixteenBits, AModelThatNeedsNoneGetsNone) {
  save({net_.conv(net_.relu(net_.conv(net_.input({1, 8, 8, 8}), 8)), 8)});
  draw_samples({1, 8, 8, 8});
  EXPECT_EQ(json(quantizing({"--time-budget", "100"}))["wide_macs_percent"], 0);
  EXPECT_EQ(written_opset(), 17);
}

TEST_F(SixteenBits, TheCacheAloneGivesTheSameFileAndKnowsItsBudget) {
  save_model_with_a_blurred_head();
  json(quantizing({"--calib-cache", "c.json"}));
  EXPECT_EQ(Json::parse(read_file(at("c.json")))["version"], 3);
  const Arguments again{"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "again.onnx"};
  json(again);
  EXPECT_EQ(read_file(at("again.onnx")), read_file(at("q.onnx")));
  expect_refusal(3, with(again, {"--time-budget", "0"}), {"c.json", "--time-budget 10"});
}

TEST_F(SixteenBits, AFailingGateWidensBeforeItGoesToFloat) {
  save_model_with_a_blurred_head();
  const Arguments frugal{"--time-budget", "0.000001", "--data", "calib"};
  const Json before = json(quantizing(frugal));
  ASSERT_EQ(before["wide_macs_percent"], 0);
  const std::string wanted = std::to_string(before["sqnr_db"].get<double>() + 5);
  const Json after = json(quantizing(with(frugal, {"--min-sqnr", wanted})));
  EXPECT_GT(after["wide_macs_percent"], 0);
  EXPECT_EQ(after["int8_macs_percent"], 100);
}

TEST_F(SixteenBits, AllWideIsExactInALibrary) {
  save_model_with_a_blurred_head();
  EXPECT_EQ(json(quantizing({"--activations", "u16", "--calib-method", "minmax", "--lib",
                             "libq.so"}))["wide_macs_percent"],
            100);
  json({"run", "libq.so", "--input", "calib/0.npy", "-o", "native"});
  json({"run", "q.onnx", "--engine", "reference", "--input", "calib/0.npy", "-o", "reference"});
  EXPECT_EQ(read_file(at("native/output_0.npy")), read_file(at("reference/output_0.npy")));
}

TEST_F(SixteenBits, OtherRuntimesGetNoneAndOddFlagsAreRefused) {
  save_model_with_a_blurred_head();
  for (const std::string runtime : {"onnxruntime", "openvino", "tensorrt"}) {
    EXPECT_EQ(json(quantizing({"--for", runtime}))["wide_macs_percent"], 0) << runtime;
    expect_refusal(2, quantizing({"--for", runtime, "--activations", "u16"}), {runtime});
  }
  expect_refusal(2, quantizing({"--time-budget", "-1"}), {"--time-budget"});
  expect_refusal(2, quantizing({"--time-budget", "5", "--calib-method", "kl"}),
                 {"--time-budget", "auto"});
}

TEST_F(SixteenBits, AnEmbeddingTableIsInt8ByRow) {
  std::vector<float> units(size_t{2} * 64, 1);
  std::fill_n(units.begin(), 64, 1e-3F);
  Value* table = net_.constant(drawn({2048, 64}, 1, units));
  save({net_.add("MatMul", {net_.add("Gather", {table, net_.input({1, 6}, DType::kS64)}),
                            net_.random({64, 8})})});
  put("calib/0.npy",
      data::to_npy(Tensor::from_integers({DType::kS64, {1, 6}}, {0, 2, 4, 6, 8, 2046})));
  json(quantizing({"--calib-method", "minmax"}));
  EXPECT_LT(fs::file_size(at("q.onnx")), fs::file_size(at("m.onnx")) / 3);
  EXPECT_GT(evaluated_db(), 35);  // on the small rows
  json(quantizing({"--calib-method", "minmax", "--keep-float", "Gather"}));
  EXPECT_GT(fs::file_size(at("q.onnx")), size_t{2048} * 64 * 4);
}

}  // namespace
}  // namespace quantc::testing
