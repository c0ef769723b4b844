// Real detectors and segmenters, on photographs from COCO.

#include "data/preprocess/preprocess.h"
#include "library/native_engine.h"
#include "onnx/export.h"
#include "support/text.h"
#include "testing/images.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

class SlowDetector : public PeerCommands {
 protected:
  void SetUp() override {
    if (!has_peers() || !fs::exists(yolox_) || !fs::exists(coco() / "coco.yaml"))
      GTEST_SKIP() << "it needs tools/setup-python, QUANTC_FOREIGN_DIR and QUANTC_COCO_DIR";
  }

  Arguments on_yolox(const std::string& command, Arguments flags) const {
    flags.insert(flags.begin(), {command, yolox_, "--head", "yolox", "--preprocess", "yolox"});
    return flags;
  }

  fs::path yolox_ = path_from_environment("QUANTC_FOREIGN_DIR") / "yolox_nano.onnx";
  fs::path photos_ = coco() / "images/val";
};

TEST_F(SlowDetector, MapEqualsPycocotoolsWithCrowdsAndEmptyImages) {
  Json truth = Json::parse(read_file(coco() / "instances_val.json"));
  Json boxes;
  for (Json box : truth["annotations"]) {
    if (box["id"].get<int64_t>() % 9 == 0) box["iscrowd"] = 1;
    if (box["image_id"].get<int64_t>() % 7 != 0) boxes.push_back(box);
  }
  truth["annotations"] = boxes;
  put("truth.json", truth.dump());
  put("found.json", json(on_yolox("run", {photos_, "--score", "0.001"})).dump());
  const Json theirs = Json::parse(run_peer("task_metrics.py", {"map", "truth.json", "found.json"}));
  const Json ours = json(on_yolox("eval", {"--data", "truth.json", "--images", photos_}));
  for (const char* key : {"map", "map50"}) EXPECT_NEAR(ours[key], theirs[key], 1e-3) << key;
}

TEST_F(SlowDetector, YoloxKeepsItsMapAndItsBoxes) {
  for (const char* data : {"coco.yaml", "instances_val.json"})
    EXPECT_NEAR(json(on_yolox("eval", {"--data", coco() / data}))["map"], 33.9, 0.3) << data;
  const Arguments calibrating{"--calib", coco() / "coco.yaml", "--calib-cache", "c.json",
                              "--data",  coco() / "coco.yaml"};
  const auto quantize = [&](Arguments flags) {
    flags.insert(flags.end(), calibrating.begin(), calibrating.end());
    return json(on_yolox("quantize", flags));
  };
  const Json result = quantize({"-o", "q.onnx"});
  EXPECT_GE(result["int8_macs_percent"], 95);
  EXPECT_GT(result["map"], 33.0);
  EXPECT_GT(result["agreement"], 90);
  quantize({"-o", "boxes.onnx", "--boxes"});
  const Json found = json({"run", "q.onnx", photos_})["results"];
  const Json appended = json({"run", "boxes.onnx", photos_})["results"];
  for (size_t i = 0; i < found.size(); ++i) EXPECT_EQ(appended[i]["boxes"], found[i]["boxes"]) << i;
}

TEST_F(SlowDetector, DetrHasItsMap) {
  if (!fs::exists(exported("detr"))) GTEST_SKIP() << "run tools/setup-python detr";
  const Json result = json({"eval", exported("detr"), "--crop", "480", "--fit", "stretch", "--data",
                            coco() / "instances_val.json"});
  EXPECT_NEAR(result["map"], 41.8, 0.3);
}

TEST_F(SlowDetector, MiouEqualsNumPys) {
  Net net;
  put("m.onnx", onnx_io::export_onnx(net.finish({net.conv(net.input({1, 3, 45, 70}), 201)})));
  put("found.json", json({"run", "m.onnx", photos_, "--preprocess", "unit", "--std", "0.1",
                          "--mean", "0.5", "-o", "out"})
                        .dump());
  const fs::path masks = coco() / "masks/val";
  const Json ours = json({"eval", "m.onnx", "--preprocess", "unit", "--std", "0.1", "--mean", "0.5",
                          "--data", photos_, "--masks", masks, "--ignore-class", "0"});
  EXPECT_GT(ours["miou"], 0);
  EXPECT_NEAR(ours["miou"],
              Json::parse(run_peer("task_metrics.py", {"miou", masks, "found.json", "0"}))["miou"],
              1e-9);
}

TEST_F(SlowDetector, TheLinearFilterIsOpenCVs) {
  const fs::path photo = put("a.png", encode_png(patterned_image(120, 170, 3)));
  for (const auto& [height, width] : {std::pair{60, 85}, {47, 101}, {333, 171}, {7, 640}}) {
    run_peer("task_metrics.py",
             {"resize", photo, std::to_string(height), std::to_string(width), "r.npy"});
    const data::Image ours = data::placed(
        read_image(photo), {{120, height, 0, height}, {170, width, 0, width}}, "linear", 0);
    EXPECT_TRUE(
        std::ranges::equal(data::read_tensor_file(at("r.npy")).values<uint8_t>(), ours.pixels))
        << height;
  }
}

/// The parameter is a model's name and its input's shape.
class TaskModels : public PeerCommands, public ::testing::WithParamInterface<std::string> {};

TEST_P(TaskModels, AreQuantizedAndCompiledAsTheyAre) {
  const Arguments words = split(GetParam(), ' ');
  const fs::path model = exported(words[0]);
  if (!has_peers() || !fs::exists(model)) GTEST_SKIP() << "run tools/setup-python " << words[0];
  Shape shape;
  for (const std::string& extent : split(words[1], 'x')) shape.push_back(std::stoll(extent));
  Net net;
  const Tensors inputs{*net.random(shape, 0, 1)->constant()};
  EXPECT_GT(db_against_onnxruntime(model, inputs, "float"), 60);
  const Json result = json({"quantize", model, "--calib", "peer/input_0.npy", "--calib-method",
                            "minmax", "-o", "q.onnx", "--lib", "libq.so"});
  EXPECT_GT(result["int8_macs_percent"], 99);
  const Tensors outputs = library::NativeEngine(at("libq.so"), 2).run(inputs);
  EXPECT_EQ(run_in_onnxruntime("q.onnx", inputs).size(), outputs.size());
  json({"run", "q.onnx", "--engine", "reference", "--input", "peer/input_0.npy", "-o", "ours"});
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_TRUE(outputs[i] == data::read_tensor_file(at(fmt::format("ours/output_{}.npy", i))));
}

INSTANTIATE_TEST_SUITE_P(Slow, TaskModels,
                         ::testing::Values("yolo11n 1x3x160x160", "yolov10n 1x3x320x320",
                                           "yolov8n_nms 1x3x320x320", "ssdlite 1x3x320x320",
                                           "faster_rcnn 1x3x320x320", "lraspp 1x3x256x256",
                                           "crnn 2x3x32x100", "unet3d 1x1x8x12x16"),
                         [](const auto& info) { return split(info.param, ' ')[0]; });

}  // namespace
}  // namespace quantc::testing
