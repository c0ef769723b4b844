// What is open in a model stays open in its library.

#include <fmt/ranges.h>

#include "library/native_engine.h"
#include "onnx/import.h"
#include "support/text.h"
#include "testing/small_models.h"

namespace quantc::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Not;

class OpenAxesCommands : public SmallModels {
 protected:
  static constexpr int64_t kPositions = 40;

  Value* open_input(const std::string& name, const TensorType& type,
                    std::vector<std::string> axes) {
    return net_.graph.add_input(name, type, std::move(axes));
  }

  /// Word and position embeddings, and one masked attention. Token 0, the padding, is huge.
  void save_encoder() {
    const TensorType tokens{DType::kS64, {kUnknown, kUnknown}};
    Value* ids = open_input("ids", tokens, {"batch", "length"});
    Value* mask = open_input("attention_mask", tokens, {"batch", "length"});
    Value* words = net_.constant(drawn({20, 16}, 1));
    std::vector<float> sizes(20, 1);
    sizes[0] = 300;
    words = net_.add("Mul", {words, net_.floats({20, 1}, sizes)});
    Value* length = net_.add("Shape", {ids}, {{"start", 1}});
    Value* x = net_.add(
        "Add", {net_.add("Gather", {words, ids}),
                net_.add("Slice", {net_.random({kPositions, 16}), net_.ints({0}), length})});
    const auto dense = [&](Value* y) {
      return net_.add("MatMul", {y, net_.random({16, 16}, -0.3F, 0.3F)});
    };
    Value* seen = net_.add("Cast", {net_.add("Unsqueeze", {mask, net_.ints({1})})}, {{"to", 1}});
    Value* bias = net_.add("Mul", {net_.add("Sub", {seen, net_.scalar(1)}), net_.scalar(1e30F)});
    Value* scores = net_.add(
        "MatMul", {dense(x), net_.add("Transpose", {dense(x)}, {{"perm", Ints{0, 2, 1}}})});
    save({dense(
        net_.add("MatMul", {net_.add("Softmax", {net_.add("Add", {scores, bias})}), dense(x)}))});
    fs::create_directory(at("calib"));
    for (int i = 0; i < 12; ++i) put_sentence(fmt::format("calib/{}.npz", i), 3 + 2 * i);
  }

  Tensors sentence(int64_t length, int64_t padding = 0) {
    Ints ids(length + padding);
    Ints mask(length + padding);
    std::generate_n(ids.begin(), length, [&] { return net_.between(1, 19); });
    std::fill_n(mask.begin(), length, 1);
    return {Tensor::of({1, length + padding}, ids), Tensor::of({1, length + padding}, mask)};
  }

  void put_sentence(const std::string& name, int64_t length, int64_t padding = 0) {
    write_npz(at(name), {"ids", "attention_mask"}, sentence(length, padding));
  }

  /// It needs an even height and width.
  void save_u_net() {
    Value* x =
        net_.relu(net_.conv(open_input("image", {DType::kF32, {kUnknown, 3, kUnknown, kUnknown}},
                                       {"batch", "", "height", "width"}),
                            8));
    Value* low = net_.add("MaxPool", {x}, {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}});
    Value* up = net_.add("Resize", {net_.conv(low, 8), nullptr, net_.floats({4}, {1, 1, 2, 2})});
    save({net_.conv(net_.add("Concat", {x, up}, {{"axis", 1}}), 2)});
    draw_samples({1, 3, 8, 12}, {1}, 2);
  }
};

TEST_F(OpenAxesCommands, AnEncoderTakesEveryLengthThatItsPositionsAllow) {
  save_encoder();
  json(quantizing({"--calib-method", "minmax", "--dim", "length=2..100:16"}));
  json({"compile", "q.onnx", "--name", "encoder", "-o", "libencoder.so"});
  EXPECT_THAT(read_file(at("encoder.h")), HasSubstr("#define ENCODER_INPUT_0_ELEMENTS 16\n"));

  library::NativeEngine native(at("libencoder.so"), 2);
  const Tensors inputs = sentence(kPositions);
  const Tensors outputs = native.run(inputs);
  EXPECT_EQ(outputs[0].shape(), Shape({1, kPositions, 16}));
  const auto refusal = [&](const Shape& ids, const Shape& mask) {
    return native.reshape({ids, mask}).value_or("");
  };
  for (const int64_t length : {int64_t{-1}, int64_t{0}, int64_t{1}, kPositions + 1, INT64_MAX})
    EXPECT_THAT(refusal({1, length}, {1, length}),
                AllOf(HasSubstr("'length'"), HasSubstr("2 to 40")));
  EXPECT_THAT(refusal({1, 8}, {1, 9}), HasSubstr("'length'"));
  EXPECT_THAT(refusal({2, 8}, {1, 8}), HasSubstr("'batch'"));
  EXPECT_THAT(refusal({int64_t{1} << 40, 8}, {int64_t{1} << 40, 8}), HasSubstr("'batch'"));
  expect_identical(native.run(inputs), outputs);

  EXPECT_EQ(json({"eval", "libencoder.so", "--baseline", "m.onnx", "--data", "calib"})["sqnr_db"],
            evaluated_db());
  const std::string log = quantc({"eval", "q.onnx", "--baseline", "m.onnx", "--data", "calib"},
                                 {"QUANTC_CACHE_DIR=" + at("cache").string()})
                              .errors;
  EXPECT_THAT(log, HasSubstr("compiling "));
  EXPECT_EQ(log.find("compiling "), log.rfind("compiling "));
  EXPECT_EQ(json({"bench", "libencoder.so", "--dim", "length=7", "--runs", "1"})["models"].size(),
            1);
  expect_refusal(3, {"bench", "libencoder.so", "--dim", "length=41"}, {"length", "40"});

  put("wrapper.py", R"(
import encoder, numpy as np
with encoder.Model() as model:
    for shape in (1, 5), (3, 40), (2, 2):
        print(model.run(np.ones(shape, np.int64), np.ones(shape, np.int64))[0].shape)
    try:
        model.run(np.ones((1, 41), np.int64), np.ones((1, 41), np.int64))
    except ValueError as error:
        print(error)
)");
  const ProcessResult wrapped = run_process({"/usr/bin/python3", "-B", "wrapper.py"}, at(""));
  EXPECT_THAT(wrapped.output,
              AllOf(HasSubstr("(1, 5, 16)\n(3, 40, 16)\n(2, 2, 16)\n"), HasSubstr("'length'")))
      << wrapped.errors;

  std::string lines;
  std::vector<std::string> answers;
  for (int number = 1; number <= 60; ++number) {
    const Tensors request = sentence(net_.between(2, kPositions));
    lines += fmt::format("{}\n", fmt::join(request[0].values<int64_t>(), " "));
    answers.push_back(fmt::format("{}: the first token's state begins with {:g}", number,
                                  native.run(request)[0].values<float>()[0]));
  }
  put("ids.txt", lines + "7\n");
  const ProcessResult built = run_process(
      {"gcc", "-Wall", "-Wextra", "-Werror", "-I.", source_path("examples/serve_sentences.c"),
       "./libencoder.so", "-pthread", "-o", "serve"},
      at(""));
  ASSERT_EQ(built.status, 0) << built.errors;
  const std::vector<std::string> served =
      split(run_process({"sh", "-c", "./serve <ids.txt"}, at("")).output, '\n');
  EXPECT_THAT(served, ::testing::IsSupersetOf(answers));
  EXPECT_THAT(served, Contains(AllOf(HasSubstr("61: "), HasSubstr("'length'"))));
}

TEST_F(OpenAxesCommands, PaddingSetsNoRange) {
  save_encoder();
  fs::create_directory(at("padded"));
  for (int i = 0; i < 12; ++i) put_sentence(fmt::format("padded/{}.npz", i), 3 + 2 * i, 29 - 2 * i);
  for (const char* method : {"minmax", "auto"}) {
    json({"quantize", "m.onnx", "--calib", "padded", "--calib-method", method, "-o", "q.onnx"});
    EXPECT_GT(evaluated_db(), 25) << method;
  }
  put_sentence("full.npz", 32);
  json({"quantize", "m.onnx", "--calib", "padded", "--calib-method", "minmax", "--shape",
        "ids=1x32", "-o", "q.onnx"});
  EXPECT_GT(evaluated_db("full.npz"), 25) << "at a fixed length";
}

TEST_F(OpenAxesCommands, SamplesOfEverySizeSetTheRanges) {
  save_u_net();
  put("calib/large.npy", data::to_npy(drawn({1, 3, 16, 6}, 9, {20})));
  for (const char* method : {"minmax", "auto"}) {
    json(quantizing({"--calib-method", method}));
    EXPECT_GT(evaluated_db("calib/large.npy"), 25) << method;
  }
}

TEST_F(OpenAxesCommands, UsualSizesAreStoredAndFlagsWin) {
  save_u_net();
  json(quantizing({"--calib-method", "minmax", "--dim", " height = 4..64:32"}));
  EXPECT_EQ(
      Json::parse(
          onnx_io::import_onnx(at("q.onnx")).graph.metadata.at("quantc.dims"))["axes"]["height"],
      Json({{"usual", 32}, {"least", 4}, {"most", 64}}));
  const auto header = [&](const Arguments& flags) {
    json(with({"compile", "q.onnx", "-o", "sources/"}, flags));
    return read_file(at("sources/model.h"));
  };
  EXPECT_THAT(header({}), AllOf(HasSubstr("1x3x32x12"), HasSubstr("axis 2 is \"height\"")));
  EXPECT_THAT(header({"--dim", "height=6"}), HasSubstr("1x3x6x12"));
  EXPECT_THAT(header({"--preprocess", "unit", "--crop", "6x10"}), HasSubstr("1x3x6x10"));
  EXPECT_THAT(header({"--batch", "2"}), AllOf(HasSubstr("2x3x32x12"), Not(HasSubstr("\"batch\""))));
  EXPECT_THAT(header({"--shape", "1x3x100x4"}), Not(HasSubstr("axis 2 is")));

  const auto refuses = [&](const Arguments& flags, const std::vector<std::string>& words) {
    expect_refusal(2, with({"compile", "q.onnx", "-o", "other/"}, flags), words);
  };
  refuses({"--dim", "depth=3"}, {"'depth'", "'height'"});
  refuses({"--dim", "height=66"}, {"4 to 64"});
  refuses({"--dim", "height=9..4"}, {"--dim"});
  refuses({"--dim", "height"}, {"length=128"});
  refuses({"--dim", "height=8", "--dim", "height=10"}, {"twice"});
  refuses({"--dim", "batch=8", "--batch", "8"}, {"give one"});
}

TEST_F(OpenAxesCommands, PixelsOfAnySizeGoIntoALibraryAndItsRunnerChecksSeveral) {
  save_u_net();
  json(quantizing({"--calib-method", "minmax"}));
  json({"compile", "q.onnx", "--preprocess", "unit", "--crop", "8x12", "--image-input", "rgb", "-o",
        "libq.so", "--runner", "runner"});
  const ProcessResult checked = run_process({at("runner"), "--runs", "0"});
  EXPECT_EQ(checked.status, 0) << checked.output;
  library::NativeEngine native(at("libq.so"), 1);
  EXPECT_THAT(native.reshape({{1, 7, 12, 3}}).value_or(""),
              AllOf(HasSubstr("'height'"), HasSubstr("multiple of 2")));
  EXPECT_NE(native.reshape({{1, 8, 12, 4}}), std::nullopt);

  data::Image image(6, 22, 3);
  for (uint8_t& level : image.pixels) level = net_.between(0, 255);
  put("image.png", encode_png(image));
  json({"run", "q.onnx", "image.png", "--preprocess", "unit", "--crop", "6x22", "--engine",
        "reference", "-o", "out"});
  EXPECT_TRUE(data::to_npy(native.run({Tensor::of({1, 6, 22, 3}, image.pixels)})[0]) ==
              read_file(at("out/output_0.npy")));
}

TEST_F(OpenAxesCommands, AnAxisThatCannotStayOpenIsFixedAndTheNodeNamed) {
  Value* x =
      open_input("x", {DType::kF32, {kUnknown, 2, kUnknown, 4}}, {"batch", "", "height", ""});
  Value* flat = net_.add("Flatten", {net_.conv(x, 3)});
  save({net_.add("MatMul", {flat, net_.random({3 * 5 * 4, 6})})});
  draw_samples({1, 2, 5, 4}, {1}, 2);
  json(quantizing({"--calib-method", "minmax"}));
  EXPECT_THAT(quantc({"compile", "q.onnx", "-o", "sources/"}).errors,
              AllOf(HasSubstr("'height'"), HasSubstr("MatMul0")));
  EXPECT_THAT(read_file(at("sources/model.h")),
              AllOf(HasSubstr("\"batch\""), Not(HasSubstr("\"height\""))));
}

}  // namespace
}  // namespace quantc::testing
