// A gate passes only on evidence, and nothing about the samples is guessed.

#include "data/preprocess/preprocess.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class Evidence : public SmallModels {
 protected:
  static Arguments gated(const std::string& data, const Arguments& gate = {"--max-drop", "1"}) {
    return with({"eval", "m.onnx", "--baseline", "m.onnx", "--data", data, "--preprocess", "unit"},
                gate);
  }

  /// `label_of` gives the label that is written for each class.
  void put_list(int count, int unreadable, const std::function<int(int)>& label_of) const {
    std::string list;
    for (int i = 0; i < count; ++i) {
      const std::string name = fmt::format("val/{}.png", i);
      put_image_of_class(name, i % 12);
      if (i >= count - unreadable) put(name, "version https://git-lfs.github.com/spec/v1\n");
      list += fmt::format("{} {}\n", name, label_of(i));
    }
    put("val.txt", list);
  }
};

TEST_F(Evidence, AGateAllowsOneUnreadableSampleInAHundred) {
  save_brightness_classifier();
  const auto right = [](int i) { return i % 12; };
  put_list(100, 1, right);
  EXPECT_EQ(json(gated("val.txt"))["skipped"], 1);
  put_list(100, 2, right);
  expect_refusal(3, gated("val.txt"), {"over 1%", "git lfs pull"});
  expect_refusal(3, gated("val.txt", {"--min-sqnr", "1"}), {"over 1%"});
  EXPECT_EQ(json(gated("val.txt", {}))["skipped"], 2);
  put_list(100, 51, right);
  for (const char* method : {"auto", "kl"})
    expect_refusal(3,
                   {"quantize", "m.onnx", "--calib", "val", "-o", "q.onnx", "--preprocess", "unit",
                    "--calib-method", method},
                   {"over 50%", "git lfs pull"});
}

TEST_F(Evidence, TheFloatModelMustBeatGuessing) {
  save_brightness_classifier();
  put_list(144, 0, [](int i) { return i / 12; });
  expect_refusal(3, gated("val.txt"), {"8.3%", "no better than guessing"});
  json(gated("val.txt", {"--min-sqnr", "30"}));
  put("one.txt", "val/3.png 3\nval/15.png 3\n");
  json(gated("one.txt"));
  std::string mostly_three = "val/3.png 4\n";
  for (int i = 0; i < 20; ++i) mostly_three += "val/3.png 3\n";
  put("same.txt", mostly_three);
  expect_refusal(3, gated("same.txt"), {"no better than guessing"});
}

TEST_F(Evidence, NanAndNewInfinitiesFailEveryGate) {
  draw_samples({1, 4}, {1}, 4);
  const auto gate_on = [&](const std::string& baseline, const std::string& own, int status) {
    save(17, "(float[1,4] x) => (float[1,4] y) {" + baseline + "}");
    fs::rename(at("m.onnx"), at("b.onnx"));
    save(17, "(float[1,4] x) => (float[1,4] y) {" + own + "}");
    json({"eval", "m.onnx", "--baseline", "b.onnx", "--data", "calib", "--max-drop", "100"},
         status);
    return to_text(
        json({"eval", "m.onnx", "--baseline", "b.onnx", "--data", "calib", "--min-sqnr", "-200"},
             status));
  };
  const std::string infinite = "r = Relu(x) y = Log(r)";
  EXPECT_THAT(gate_on("y = Log(x)", "y = Log(x)", 4), HasSubstr("has NaN"));
  EXPECT_THAT(gate_on("y = Relu(x)", infinite, 4),
              HasSubstr("an infinity that the baseline lacks"));
  gate_on(infinite, infinite, 0);
}

TEST_F(Evidence, NumberedFoldersGetTheOrderThatTheModelFits) {
  save_brightness_classifier();
  const std::vector<int> as_text{0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9};
  for (int label = 0; label < 12; ++label) {
    put_image_of_class(fmt::format("numbers/{}/a.png", label), label);
    put_image_of_class(fmt::format("from-one/{}/a.png", label + 1), label);
    put_image_of_class(fmt::format("text/{}/a.png", as_text[label]), label);
    put_image_of_class(fmt::format("neither/{}/a.png", label), (label + 5) % 12);
    if (label % 3 == 2) put_image_of_class(fmt::format("some/{}/a.png", label), label);
  }
  for (const char* folder : {"numbers", "from-one", "text", "some"})
    EXPECT_EQ(json(gated(folder))["top1"], 100) << folder;
  EXPECT_THAT(quantc(gated("text")).errors, HasSubstr("sorted as text"));
  expect_refusal(3, gated("neither", {}), {"neither order"});
}

TEST_F(Evidence, OnlyAnImageNetClassifierGetsItsPreprocessingAssumed) {
  for (int i = 0; i < 32; ++i)
    put(fmt::format("calib/{}.png", i), encode_png(patterned_image(9, 9, 3, i)));
  save_brightness_classifier();
  expect_refusal(2, quantizing(), {"--preprocess", "imagenet, inception, caffe, unit, raw, yolo"});
  expect_refusal(2, {"run", "m.onnx", "calib/0.png", "--mean", "0.5"}, {"--preprocess"});
  const auto save_with_contrast = [&](float contrast) {
    net_ = Net();
    Value* pixels = net_.add("Flatten", {net_.input({1, 3, 4, 4})});
    save({net_.add("MatMul", {pixels, net_.random({48, 1000}, -contrast, contrast)})});
  };
  save_with_contrast(9);
  EXPECT_EQ(json(quantizing())["preprocess"]["mean"][0], 0.485);
  save_with_contrast(0.01F);
  expect_refusal(2, quantizing(), {"unsure of 32 of 32", "--preprocess"});
  json(quantizing({"--preprocess", "imagenet"}));
}

TEST_F(Evidence, StoredPreprocessingIsHeldAgainstBaselinesAndTensors) {
  net_.graph.metadata[data::kPreprocessKey] = R"({"fit": "stretch", "scale": 0.00392156862745098})";
  save_brightness_classifier();
  put_list(12, 0, [](int i) { return i; });
  json({"quantize", "m.onnx", "--calib", "val", "-o", "q.onnx", "--preprocess", "inception"});
  const Arguments comparing{"eval",   "q.onnx", "--baseline", "m.onnx",
                            "--data", "val",    "--engine",   "reference"};
  expect_refusal(2, comparing, {"q.onnx stores the preprocessing", "but m.onnx stores"});
  json(with(comparing, {"--preprocess", "inception"}));
  for (const float unit : {255.0F, 0.01F}) {
    draw_samples({1, 3, 4, 4}, {unit});
    expect_refusal(3, quantizing(), {"calib", "preprocessing gives 0 to 1"});
  }
}

using Samples = SmallModels;

TEST_F(Samples, AStackIsAsGoodAsItsRowsInFiles) {
  const Tensor stack = drawn({10, 6}, 1);
  put("all.npy", data::to_npy(stack));
  put("deeper.npy", data::to_npy(stack.reshaped({10, 1, 6})));
  write_npz(at("all.npz"), {"x"}, {stack});
  for (int i = 0; i < 10; ++i)
    put(fmt::format("calib/{}.npy", i),
        data::to_npy({{DType::kF32, {1, 6}}, stack.bytes().substr(24 * i, 24)}));
  for (const int64_t batch : {kUnknown, int64_t{1}}) {
    net_ = Net();
    save({net_.dense(net_.input({batch, 6}), 4)});
    json(quantizing());
    for (const char* file : {"all.npy", "deeper.npy", "all.npz"}) {
      EXPECT_EQ(json({"quantize", "m.onnx", "--calib", file, "-o", "s.onnx"})["calib_samples"], 10);
      EXPECT_EQ(read_file(at("s.onnx")), read_file(at("q.onnx"))) << file;
    }
  }
  EXPECT_EQ(json({"eval", "m.onnx", "--baseline", "m.onnx", "--data", "all.npy", "--batch",
                  "4"})["samples"],
            10);
}

TEST_F(Samples, AFirstAxisThatIsNoBatchIsNotTakenApart) {
  Value* points = net_.dense(net_.input({kUnknown, 3}), 8);
  save({net_.add("Sub", {points, net_.add("ReduceMean", {points}, {{"axes", Ints{0}}})})});
  draw_samples({50, 3}, {1}, 5);
  EXPECT_EQ(json(quantizing())["calib_samples"], 5);
}

TEST_F(Samples, AListOfPairsFeedsTwoInputs) {
  save(17,
       "(float[1,3,4,4] l, float[1,3,4,4] r) => (float[1,2] y) {"
       "a = GlobalAveragePool(l) b = GlobalAveragePool(r) c = Concat<axis = 2>(a, b)"
       "y = ReduceMax<axes = [1, 3], keepdims = 0>(c)}");
  put_image_of_class("dark one.png", 1);
  put_image_of_class("light.png", 9);
  put("pairs.txt", "dark one.png light.png 1\nlight.png dark one.png 0\n");
  EXPECT_EQ(json({"eval", "m.onnx", "--data", "pairs.txt", "--preprocess", "unit"})["top1"], 100);
}

using Shapes = SmallModels;

TEST_F(Shapes, ABatchMayChangeOnlyIfEachSampleKeepsItsResult) {
  const Arguments running{"run", "m.onnx", "--input", "random", "--batch", "3"};
  const auto save_body = [&](const std::string& batch, const std::string& body) {
    save(17, "(float[" + batch + ",3,2,2] x) => (float y) {" + body + "}");
  };
  for (const char* batch : {"1", "N"}) {
    save_body(batch,
              "s = Constant<value = int64[3] {1, 3, -1}>() r = Reshape(x, s) y = Transpose<perm = "
              "[0, 2, 1]>(r)");
    expect_refusal(3, running, {"m.onnx", "mixed"});
  }
  for (const char* mixing : {"y = Softmax<axis = 0>(x)", "y = Flatten<axis = 0>(x)",
                             "a = Constant<value = int64 {0}>() y = CumSum(x, a)"}) {
    save_body("1", mixing);
    expect_refusal(3, running, {"mixed"});
  }
  for (const char* sound : {"y = Flatten(x)", "y = Transpose<perm = [1, 0, 2, 3]>(x)",
                            "s = Constant<value = int64[2] {-1, 4}>() y = Reshape(x, s)"}) {
    save_body("1", sound);
    json(running);
  }
  save_body("1", "s = Constant<value = int64[2] {-1, 12}>() y = Reshape(x, s)");
  expect_refusal(3, {"run", "m.onnx", "--input", "random", "--shape", "1x3x4x4"},
                 {"another batch"});
  expect_refusal(2, {"run", "m.onnx", "--input", "random", "--batch", "100000000"},
                 {"--batch", "at most"});
}

TEST_F(Shapes, AShapeReachesEveryDimensionOfItsName) {
  save(17, "(float[N,L] a, float[N,L] b) => (float[N,L] y) { y = Add(a, b) }");
  const Arguments running{"run", "m.onnx", "--input", "random", "--shape", "a=2x7"};
  EXPECT_EQ(json(running)["results"][0]["outputs"][0]["shape"], Json({2, 7}));
  expect_refusal(2, with(running, {"--shape", "b=2x1"}), {"'L'", "both 7 and 1"});
  expect_refusal(2, with(running, {"--shape", "a=2x8"}), {"twice"});
}

TEST_F(Shapes, WorkIsCountedAtALengthThatTheModelTakes) {
  Value* x = net_.input({kUnknown, kUnknown, 8});
  Value* length = Builder(net_.graph).dimensions(x, 1, 2);
  Value* positions = net_.add("Slice", {net_.random({50, 8}), net_.ints({0}), length});
  save({net_.add("MatMul", {net_.add("Add", {x, positions}), net_.random({8, 8})})});
  EXPECT_EQ(json({"inspect", "m.onnx"})["counted_inputs"][0]["shape"], Json({1, 32, 8}));
  EXPECT_EQ(json({"quantize", "m.onnx", "--dynamic", "-o", "q.onnx"})["int8_macs_percent"], 100);
}

}  // namespace
}  // namespace quantc::testing
