#include "driver/image_input.h"

#include "execute/reference_engine.h"
#include "testing/demo_commands.h"
#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

struct PixelCase {
  std::string layout;
  std::string model_order;
  std::string camera_order;
  std::string activations;  ///< Empty for a float model.
  bool on_gpu = false;
};

TEST(ImageInput, GivesTheBitsOfTheNormalizedTensor) {
  for (const PixelCase& c : std::vector<PixelCase>{{"nchw", "rgb", "bgr", "u8"},
                                                   {"nhwc", "bgr", "rgb", "s8"},
                                                   {"nchw", "bgr", "bgr", ""},
                                                   {"nchw", "rgb", "rgb", "s8", true}}) {
    SCOPED_TRACE(c.layout + c.model_order + c.camera_order + c.activations);
    const bool is_planar = c.layout == "nchw";
    Net net;
    Value* x = net.input(is_planar ? Shape{1, 3, 9, 20} : Shape{1, 9, 20, 3});
    if (!is_planar) x = net.add("Transpose", {x}, {{"perm", Ints{0, 3, 1, 2}}});
    Graph graph = net.finish({net.conv(x, 8)});
    QuantizationOptions options;
    options.activations = c.activations;
    graph = realized(c.activations.empty() ? graph.clone() : quantized(graph, options));
    const data::Preprocess steps{.crop = data::ImageSize{9, 20},
                                 .channel_order = c.model_order,
                                 .scale = 1 / 255.0,
                                 .mean = {0.4, 0.5, 0.6},
                                 .std = {0.7, 0.5, 0.9},
                                 .layout = c.layout};
    const data::Image image = patterned_image(9, 20, 3);
    const Tensors expected =
        execute::make_reference_engine(graph.clone())->run({steps.apply(image, DType::kF32)});

    const Tensor pixels =
        driver::take_pixels(graph, steps, c.camera_order).apply(image, DType::kU8);
    EXPECT_EQ(pixels.type(), (TensorType{DType::kU8, {1, 9, 20, 3}}));
    EXPECT_EQ(pixels.values<uint8_t>()[0], image.pixels[c.camera_order == "rgb" ? 0 : 2]);
    expect_identical(execute::make_reference_engine(graph.clone())->run({pixels}), expected);
    if (!c.activations.empty()) {
      EXPECT_THAT(ops_of(graph), ::testing::Not(::testing::Contains("quantc.Quantize")));
    }
    expect_native_equals_reference(graph,
                                   c.on_gpu ? emulated_cuda(87) : target::find_target("host"));
  }
}

using ImageInputCommands = DemoCommands;

TEST_F(ImageInputCommands, TheLibraryDescribesItsPixelsAndSparesAUsersModule) {
  put("model.py", "mine");
  const Json result = json(quantizing({"--lib", "libmodel.so", "--image-input", "rgb"}));
  EXPECT_EQ(result["inputs"][0]["dtype"], "uint8");
  EXPECT_EQ(read_file(at("model.py")), "mine");
  json({"run", "q.onnx", "photos/0/0.png", "--engine", "reference", "-o", "out"});
  json({"run", "libmodel.so", "photos/0/0.png", "--expect", "out/output_0.npy", "--rtol", "0",
        "--atol", "0"});
  expect_refusal(2, quantizing({"--image-input", "rgb"}), {"--lib"});
  expect_refusal(2, {"compile", "q.onnx", "-o", "x.so", "--image-input", "yuv"}, {"rgb, bgr"});
}

}  // namespace
}  // namespace quantc::testing
