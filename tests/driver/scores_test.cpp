// `quantize` says how good its model is, and gives no ruined one.

#include "onnx/import.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::Lt;

class Scores : public SmallModels {
 protected:
  Value* product(Value* x, int64_t filters, const std::vector<float>& units = {1}) {
    Tensor weights = net_.random({x->shape().back(), filters})->constant()->clone();
    size_t i = 0;
    for (float& weight : weights.mutable_values<float>())
      weight /= units[i++ / filters % units.size()];
    return net_.add("MatMul", {x, net_.constant(weights)});
  }

  /// Its outputs turn over many times within a step of its hidden layers.
  void save_chaotic_model() {
    Value* y = product(net_.relu(product(net_.input({1, 8}), 32)), 4);
    save({net_.add("Sin", {net_.add("Mul", {y, net_.scalar(1000)})})});
    draw_samples({1, 8});
  }
};

TEST_F(Scores, EveryMethodThatReadsDataGivesOne) {
  save({product(net_.relu(product(net_.input({1, 8}), 32)), 4)});
  draw_samples({1, 8});
  EXPECT_THAT(quantc(quantizing()).output, HasSubstr("dB on held-back samples"));
  EXPECT_THAT(quantc(quantizing({"--calib-method", "kl"})).output,
              HasSubstr("that it was fitted to"));
  EXPECT_THAT(quantc(quantizing({"--calib-samples", "2"})).output,
              HasSubstr("that it was fitted to"));
  const double score = json(quantizing({"--calib-cache", "c.json"}))["sample_sqnr_db"];
  EXPECT_NEAR(score, evaluated_db(), 4);
  EXPECT_EQ(json(quantizing({"--calib-cache", "c.json"}))["sample_sqnr_db"], score);
  for (const Arguments& blind : {Arguments{"--dynamic"}, {"--calib-cache", "c.json"}}) {
    const Arguments command = with({"quantize", "m.onnx", "-o", "q.onnx"}, blind);
    EXPECT_THAT(quantc(command).output, HasSubstr("unchecked"));
    EXPECT_FALSE(json(command).contains("sample_sqnr_db"));
  }
}

TEST_F(Scores, InputsInUnlikeUnitsAreRescaled) {
  const std::vector<float> units{1e5, 1, 1e-2F, 50, 1, 1, 1e3, 1};
  Value* x = net_.input({1, 8});
  save({product(net_.relu(product(x, 32, units)), 5), product(x, 3, units)});
  draw_samples({1, 8}, units);
  for (const char* samples : {"40", "3"}) {
    EXPECT_EQ(json(quantizing({"--calib-samples", samples}))["int8_macs_percent"], 100);
    EXPECT_GT(evaluated_db(), samples[0] == '4' ? 25 : 5);
  }
}

TEST_F(Scores, TinyValuesKeepTheirPrecision) {
  save({product(net_.relu(product(net_.input({1, 8}), 32)), 5)});
  for (const float unit : {1e-13F, 1e-24F}) {
    draw_samples({1, 8}, {unit});
    EXPECT_EQ(json(quantizing())["int8_macs_percent"], 100);
    EXPECT_GT(evaluated_db(), 30) << unit;
  }
}

TEST_F(Scores, AFragileHeadGoesBackToFloatAndTheCacheKeepsThat) {
  Value* features = net_.relu(product(net_.input({1, 8}), 16));
  Value* raised = net_.add("Add", {net_.add("Softplus", {features}), net_.scalar(3000)});
  const std::vector<float> signs{1, -1, -1, 1};
  std::vector<float> differences(32);
  for (size_t i = 0; i < differences.size(); ++i) differences[i] = signs[i % 4];
  save({net_.add("MatMul", {raised, net_.floats({16, 2}, differences)})});
  draw_samples({1, 8});
  EXPECT_LT(json(quantizing({"--calib-method", "minmax"}))["sample_sqnr_db"], 10);
  EXPECT_EQ(json(quantizing({"--calib-cache", "c.json"}))["int8_macs_percent"], 80);
  EXPECT_GT(evaluated_db(), 25);
  json({"quantize", "m.onnx", "--calib-cache", "c.json", "-o", "again.onnx"});
  EXPECT_EQ(read_file(at("again.onnx")), read_file(at("q.onnx")));
}

TEST_F(Scores, AModelThatCannotBeSoundStillGetsItsCheapFloatLayer) {
  Value* x = net_.input({1, 32, 128});
  Value* touchy = x;  // the rounding of its weights alone leaves 16 dB
  for (int i = 0; i < 6; ++i) touchy = net_.add("Mul", {product(touchy, 128), net_.scalar(0.153F)});
  touchy = net_.add("Sin", {net_.add("Mul", {touchy, net_.scalar(40)})});
  Value* raised = net_.add("Add", {net_.add("Softplus", {product(x, 4)}), net_.scalar(95000)});
  save({touchy, net_.add("MatMul", {raised, net_.floats({4, 1}, {1, -1, -1, 1})}),
        product(product(x, 128), 128)});
  draw_samples({1, 32, 128}, {1}, 24);
  const Json result = json(quantizing());
  EXPECT_THAT(evaluated_db(), AllOf(Gt(13), Lt(25)));
  EXPECT_THAT(result["int8_macs_percent"].get<double>(), AllOf(Gt(99), Lt(100)));
  EXPECT_LT(result["wide_macs_percent"], 90);
}

TEST_F(Scores, AutoWritesNothingUnderItsFloor) {
  save_chaotic_model();
  const Json result = json(quantizing({"--calib-cache", "c.json"}), 4);
  EXPECT_TRUE(result["output"].is_null());
  EXPECT_THAT(result["failed_gates"][0].get<std::string>(), HasSubstr("less than 10 dB"));
  EXPECT_FALSE(fs::exists(at("q.onnx")) || fs::exists(at("c.json")));
  json(quantizing({"--calib-method", "minmax", "--min-sqnr", "10"}), 4);
  json(quantizing({"--calib-method", "minmax"}));
  json(quantizing({"--min-sqnr", "-20"}));
}

TEST_F(Scores, ChoicesAreJudgedByWhatTheyChooseFrom) {
  Value* features = net_.relu(product(net_.input({1, 8}), 32));
  Value* close = net_.add("Add", {product(features, 400), net_.scalar(5)});
  Builder build(net_.graph);
  const Values best = build.add_with_results(2, "TopK", {close, net_.ints({200})});
  save({net_.add("GatherElements", {product(features, 400), best[1]}, {{"axis", 1}}),
        net_.add("ArgMax", {close}, {{"axis", 1}})});
  draw_samples({1, 8});
  const Json result = json(quantizing());
  EXPECT_GT(result["sample_sqnr_db"], 25);
  EXPECT_EQ(result["int8_macs_percent"], 100);
}

class ShapeOnlyTensors : public Scores {
 protected:
  /// As DETR has its queries.
  void SetUp() override {
    Value* x = net_.input({kUnknown, 10, 32});
    Builder build(net_.graph);
    Value* repeats = build.join({build.dimensions(x, 0, 1), net_.ints({1, 1})});
    Value* queries = product(net_.add("Tile", {net_.random({1, 20, 32}, -3, 3), repeats}), 32);
    name_ = queries->name();
    save({net_.add("MatMul", {queries, build.transpose(product(x, 32), {0, 2, 1})})});
    draw_samples({1, 10, 32});
  }

  std::string name_;
};

TEST_F(ShapeOnlyTensors, AreCalibrated) {
  for (const char* method : {"auto", "mse"}) {
    EXPECT_EQ(json(quantizing({"--calib-method", method}))["int8_macs_percent"], 100);
    EXPECT_GT(evaluated_db(), 35) << method;
  }
}

TEST_F(ShapeOnlyTensors, ThatACacheLacksAreCalibratedOrStayFloat) {
  json(quantizing({"--calib-method", "minmax", "--calib-cache", "c.json"}));
  Json cache = Json::parse(read_file(at("c.json")));
  ASSERT_TRUE(cache["ranges"].contains(name_));
  cache["ranges"][name_] = {0, 0};
  put("zero.json", to_text(cache));
  cache["ranges"].erase(name_);
  put("none.json", to_text(cache));
  for (const char* file : {"zero.json", "none.json"}) {
    EXPECT_EQ(json(quantizing({"--calib-cache", file}))["int8_macs_percent"], 100);
    EXPECT_GT(evaluated_db(), 35) << file;
    const Json blind = json({"quantize", "m.onnx", "--calib-cache", file, "-o", "q.onnx"});
    EXPECT_THAT(to_text(blind["float_nodes"]), HasSubstr("has no range"));
    EXPECT_GT(evaluated_db(), 35) << file;
  }
}

TEST_F(Scores, ATensorThatWasOnlyZeroStaysFloat) {
  Value* x = net_.input({1, 8});
  Value* rare = net_.relu(net_.add("Sub", {net_.add("Abs", {x}), net_.scalar(2)}));
  save({product(x, 4), product(rare, 4)});
  draw_samples({1, 8});
  EXPECT_THAT(to_text(json(quantizing())["float_nodes"]), HasSubstr("was zero on all"));
  const Graph written = onnx_io::import_onnx(at("q.onnx")).graph;
  const Tensors large{drawn({1, 8}, 1, {50})};
  EXPECT_GT(sqnr_db(run_plainly(written, large)[1], run_plainly(net_.graph, large)[1]), 100);
}

TEST_F(Scores, ADenseLayerMayRunAlongTheLength) {
  Value* y = net_.add("Conv", {net_.input({1, 4, 22}), net_.random({16, 4, 3})});
  save({product(net_.add("Mul", {y, net_.add("Sigmoid", {y})}), 5)});
  draw_samples({1, 4, 22});
  EXPECT_GT(json(quantizing())["sample_sqnr_db"], 30);
}

TEST_F(Scores, StoredInt8WeightsAreKept) {
  Tensor quantized = data::random_tensor({DType::kU8, {8, 3, 3, 3}}, 1);
  Value* weights = net_.add("DequantizeLinear", {net_.constant(quantized), net_.scalar(0.002F),
                                                 net_.constant(Tensor::scalar<uint8_t>(120))});
  save({net_.add("Conv", {net_.input({1, 3, 9, 9}), weights, net_.random({8})})});
  draw_samples({1, 3, 9, 9});
  EXPECT_EQ(json(quantizing())["int8_macs_percent"], 100);
  EXPECT_GT(evaluated_db(), 35);
  EXPECT_NE(read_file(at("q.onnx")).find(quantized.bytes()), std::string::npos);
  expect_refusal(3, {"quantize", "q.onnx", "--calib", "calib", "-o", "twice.onnx"},
                 {"already quantized"});
}

}  // namespace
}  // namespace quantc::testing
