// Detectors, from photographs to mAP.

#include "support/text.h"
#include "testing/squares.h"

namespace quantc::testing {
namespace {

using ::testing::AllOf;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

class Detector : public Squares {
 protected:
  void SetUp() override {
    put_data_set();
    table_ = add_detector();
  }

  static Arguments detecting(const Arguments& more = {}) {
    return with(
        {"quantize", "m.onnx", "--preprocess", "yolo", "--calib", "data.yaml", "-o", "q.onnx"},
        more);
  }

  Json evaluated(const std::string& data, const Arguments& more = {}) const {
    return json(with({"eval", "m.onnx", "--preprocess", "yolo", "--data", data}, more));
  }

  /// Each as "name x0 y0 x1 y1".
  Arguments boxes(const Arguments& arguments) const {
    Arguments found;
    const Json result = json(with({"run"}, arguments));
    for (const Json& box : result["results"][0]["boxes"]) {
      found.push_back(box["label"].is_null() ? box["index"].dump()
                                             : box["label"].get<std::string>());
      for (const char* key : {"x0", "y0", "x1", "y1"})
        found.back() += fmt::format(" {:.0f}", box[key].get<double>());
    }
    return found;
  }

  Value* table_ = nullptr;
};

TEST_F(Detector, GivesBoxesInThePixelsOfTheUprightImage) {
  net_.graph.metadata["names"] = "{0: 'red', 1: \"it's green\"}";
  save({table_});
  const auto both = UnorderedElementsAre("it's green 32 0 64 32", "red 64 32 96 64");
  EXPECT_THAT(boxes({"m.onnx", "images/val/1.png", "--preprocess", "yolo"}), both);
  EXPECT_THAT(boxes({"m.onnx", "images/val/1.png", "--preprocess", "yolo", "--fit", "corner"}),
              both);
  EXPECT_THAT(boxes({"m.onnx", "images/val/8.png", "--preprocess", "yolo"}), ElementsAre());
  EXPECT_EQ(
      boxes({"m.onnx", "images/val/1.png", "--preprocess", "yolo", "--max-boxes", "1"}).size(), 1);
  put("turned.jpg", encode_jpeg(picture_of({{32, 0, 0}}), 6));
  EXPECT_THAT(boxes({"m.onnx", "turned.jpg", "--preprocess", "yolo"}),
              ElementsAre("red 32 32 64 64"));
}

TEST_F(Detector, HasOneMapFromEitherFormOfData) {
  save({table_});
  for (const char* data : {"data.yaml", "instances_val.json"}) {
    const Json result = evaluated(data);
    EXPECT_EQ(result["samples"], 9);
    EXPECT_NEAR(result["map"], 100, 1e-9);
    EXPECT_EQ(result["classes"][1]["name"], "green");
  }
  EXPECT_NEAR(evaluated("data.yaml", {"--labels", put("swapped.txt", "Green\nRed\n")})["map50"], 0,
              1e-9);
  // One red box of eight is now missed, so recall stops at 87 of the 101 steps.
  put("labels/val/8.txt", "0 0.5 0.5 0.25 0.5\n");
  EXPECT_NEAR(evaluated("data.yaml")["classes"][0]["value"], 100 * 89 / 101.0, 1e-9);

  put("three.yaml", "val: images/val\nnames: [red, green, blue]\n");
  expect_refusal(2, {"eval", "m.onnx", "--preprocess", "yolo", "--data", "three.yaml"},
                 {"three.yaml", "3 classes", "--labels"});
  EXPECT_GT(evaluated("three.yaml", {"--labels", put("names.txt", "red\ngreen\n")})["map"], 90);
}

TEST_F(Detector, BecomesALibraryThatGivesBoxesAndIsGatedOnItsMap) {
  save({table_});
  const Json result = json(detecting(
      {"--data", "instances_val.json", "--max-drop", "0.5", "--boxes", "--max-boxes", "30", "--lib",
       "libq.so", "--record", "r.csv", "--report", "r.html", "--report-images"}));
  EXPECT_EQ(result["outputs"][0]["shape"], Json({1, 30, 6}));
  EXPECT_NEAR(result["map"], 100, 1e-9);
  EXPECT_NEAR(result["baseline_map"], 100, 1e-9);
  EXPECT_EQ(result["agreement"], 100);
  EXPECT_EQ(result["score"], 0.25);
  EXPECT_THAT(read_file(at("r.csv")), HasSubstr(",map,100.00,100.00"));
  EXPECT_THAT(read_file(at("r.html")), AllOf(HasSubstr("mAP"), HasSubstr(">green<")));
  EXPECT_THAT(boxes({"libq.so", "images/val/1.png", "-o", "out"}),
              UnorderedElementsAre("green 32 0 64 32", "red 64 32 96 64"));
  const std::vector<float> table =
      data::read_tensor_file(at("out/output_0.npy")).as_vector<float>();
  EXPECT_GE(table[4], table[10]);
  EXPECT_EQ(std::count(table.begin() + 12, table.end(), 0), 28 * 6);
  expect_refusal(2, {"run", "libq.so", "images/val/1.png", "--score", "0.1"},
                 {"--score 0.25", "quantize it again"});
}

TEST_F(Detector, FailsAGateWhenItLosesBoxesWithOrWithoutLabels) {
  save({table_});
  json(detecting({"--calib-method", "global-scale", "--global-scale", "0.25"}));
  for (const auto& [data, figure] :
       {std::pair{"data.yaml", "mAP fell"}, {"images/val", "agreement fell"}}) {
    const Json result = json({"eval", "q.onnx", "--baseline", "m.onnx", "--data", data,
                              "--max-drop", "5", "--engine", "reference"},
                             4);
    EXPECT_THAT(result["failed_gates"][0].get<std::string>(), HasSubstr(figure));
  }
  expect_refusal(3,
                 {"eval", "q.onnx", "--baseline", "m.onnx", "--data", "images/val/8.png",
                  "--max-drop", "5", "--engine", "reference"},
                 {"finds no box"});
}

TEST_F(Detector, WithItsOwnSuppressionIsQuantizedAsItIs) {
  const auto rows = [&](int64_t begin, int64_t end) {
    return net_.add("Slice", {table_, net_.ints({begin}), net_.ints({end}), net_.ints({1})});
  };
  const auto turned = [&](Value* x) {
    return net_.add("Transpose", {x}, {{"perm", Ints{0, 2, 1}}});
  };
  Value* half = net_.add("Mul", {rows(2, 4), net_.scalar(0.5F)});
  Value* corners = turned(
      net_.add("Concat", {net_.add("Sub", {rows(0, 2), half}), net_.add("Add", {rows(0, 2), half})},
               {{"axis", 1}}));
  Value* kept = net_.add("NonMaxSuppression", {corners, rows(4, 6), net_.ints({9}),
                                               net_.floats({1}, {0.5F}), net_.floats({1}, {0.3F})});
  const auto columns = [&](Value* which) {
    return net_.add("Gather", {kept, which}, {{"axis", 1}});
  };
  save({net_.add("GatherND", {corners, columns(net_.ints({0, 2}))}),
        net_.add("GatherND", {rows(4, 6), kept}),
        columns(net_.constant(Tensor::scalar<int64_t>(1)))});
  const Json result =
      json(detecting({"--data", "data.yaml", "--max-drop", "0.5", "--min-sqnr", "20"}));
  EXPECT_EQ(result["int8_macs_percent"], 100);
  EXPECT_NEAR(result["map"], 100, 1e-9);
  EXPECT_THAT(boxes({"q.onnx", "images/val/0.png", "-o", "out"}),
              UnorderedElementsAre("red 0 0 32 32", "red 32 32 64 64"));

  const auto expecting = [&](float x) {
    put("boxes.npy", data::to_npy(Tensor::of<float>({2, 4}, {x, 32, 32, 48, 0, 16, 16, 32})));
    return Arguments{"run", "q.onnx", "images/val/0.png", "--expect", "boxes.npy"};
  };
  EXPECT_EQ(json(expecting(16))["passed"], true);  // in another order
  EXPECT_EQ(json(expecting(17), 4)["passed"], false);
}

TEST_F(Detector, NeedsItsHeadNamedOnlyIfSeveralFit) {
  save({net_.add("Transpose", {table_}, {{"perm", Ints{0, 2, 1}}})});
  expect_refusal(2, {"eval", "m.onnx", "--preprocess", "yolo", "--data", "data.yaml"},
                 {"--head", "yolov5", "yolov8", "yolox"});
  EXPECT_NEAR(evaluated("data.yaml", {"--head", "yolo11"})["map"], 100, 1e-9);
  expect_refusal(2, detecting({"--head", "detr"}), {"--head detr", "1x20x6"});
  expect_refusal(2, detecting({"--head", "yolov8", "--iou", "2"}), {"--iou"});
  expect_refusal(2, detecting({"--task", "embed", "--boxes"}), {"--task detect"});
}

TEST_F(Detector, DrawsItsBoxesAndOverwritesNoOtherPicture) {
  save({table_});
  const std::string before = read_file(at("images/val/1.png"));
  const Arguments drawing{"run",  "m.onnx", "images/val/1.png", "--preprocess",
                          "yolo", "--draw", "images/val"};
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(json(drawing)["results"][0]["picture"], "images/val/1-2.png");
  EXPECT_EQ(read_file(at("images/val/1.png")), before);
  const data::Image drawn = read_image(at("images/val/1-2.png"));
  const auto pixel = [&](int x, int y) {
    return std::vector(&drawn.pixels[(y * 128 + x) * 3], &drawn.pixels[(y * 128 + x) * 3 + 3]);
  };
  EXPECT_THAT(pixel(80, 63), Not(ElementsAre(255, 0, 0)));
  EXPECT_THAT(pixel(80, 55), ElementsAre(255, 0, 0));
  EXPECT_THAT(pixel(10, 55), ElementsAre(0, 0, 0));
}

TEST_F(Detector, ACacheThatWasMadeWithTheAntialiasingPresetStillGivesItsModel) {
  save({table_});
  json(detecting({"--interpolation", "bilinear", "--calib-cache", "c.json"}));
  const std::string first = read_file(at("q.onnx"));
  json(detecting({"--calib-cache", "c.json"}));
  EXPECT_EQ(read_file(at("q.onnx")), first);
  EXPECT_EQ(json(detecting())["preprocess"]["interpolation"], "linear");
}

}  // namespace
}  // namespace quantc::testing
