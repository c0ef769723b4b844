// What `eval` says of layers and of an output's parts.

#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class Shares : public SmallModels {
 protected:
  void save_three_layers() {
    Value* x = net_.input({1, 64});
    for (int layer = 0; layer < 3; ++layer)
      x = net_.add("MatMul", {net_.relu(x), net_.random({64, layer < 2 ? 64 : 8})});
    save({x});
    draw_samples({1, 64}, {1}, 32);
  }

  Json evaluation(const Arguments& more = {}) const {
    return json(
        with({"eval", "q.onnx", "--baseline", "m.onnx", "--data", "calib", "--engine", "reference"},
             more));
  }
};

TEST_F(Shares, AreWhatAFloatLayerWouldGain) {
  save_three_layers();
  for (const Arguments& quantize : {quantizing({"--calib-method", "minmax"}),
                                    Arguments{"quantize", "m.onnx", "--dynamic", "-o", "q.onnx"}}) {
    json(quantize);
    const Json whole = evaluation({"--per-layer"});
    ASSERT_EQ(whole["layers"].size(), 3);
    for (const Json& layer : whole["layers"]) {
      json(with(quantize, {"--keep-float", layer["name"].get<std::string>()}));
      const double gain =
          100 * (1 - std::pow(10, (whole["sqnr_db"].get<double>() - evaluated_db()) / 10));
      EXPECT_NEAR(layer["share_percent"], gain, 2 + gain / 4) << layer;
    }
  }
}

TEST_F(Shares, AJoinedOutputIsCutWhereItWasJoinedWhateverTheData) {
  Value* x = net_.input({1, 20, 8});
  save({net_.add("Concat",
                 {net_.add("MatMul", {x, net_.random({8, 4})}),
                  net_.add("Sigmoid", {net_.add("MatMul", {x, net_.random({8, 7})})})},
                 {{"axis", 2}})});
  for (const float unit : {0.5F, 300.0F}) {
    draw_samples({1, 20, 8}, {unit}, 8);
    json(quantizing({"--calib-method", "minmax"}));
    const std::string result = evaluation().dump();
    EXPECT_THAT(result, HasSubstr(":, :, 0:4]")) << unit;
    EXPECT_THAT(result, HasSubstr(":, :, 4:11]")) << unit;
  }
}

}  // namespace
}  // namespace quantc::testing
