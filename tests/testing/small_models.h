#pragma once

#include "data/tensors/npy.h"
#include "data/tensors/random_tensor.h"
#include "onnx/export.h"
#include "testing/command_line.h"
#include "testing/images.h"
#include "testing/onnx_text.h"

namespace quantc::testing {

/// For commands on a model that the test builds, as m.onnx.
class SmallModels : public CommandLine {
 protected:
  void save(const Values& outputs) { put("m.onnx", onnx_io::export_onnx(net_.finish(outputs))); }
  void save(int opset, const std::string& text) const {
    put("m.onnx", onnx_from_text(opset, text).SerializeAsString());
  }

  /// Random floats in [-1, 1), times `units` in turn.
  static Tensor drawn(const Shape& shape, uint64_t seed, const std::vector<float>& units = {1}) {
    Tensor tensor = data::random_tensor({DType::kF32, shape}, seed);
    size_t i = 0;
    for (float& value : tensor.mutable_values<float>()) value *= units[i++ % units.size()];
    return tensor;
  }

  void draw_samples(const Shape& shape, const std::vector<float>& units = {1},
                    int count = 40) const {
    for (int i = 0; i < count; ++i)
      put(fmt::format("calib/{}.npy", i), data::to_npy(drawn(shape, i, units)));
  }

  /// Twelve classes: a 4x4 image's brightness over 20, with --preprocess unit.
  void save_brightness_classifier(float sign = 1) {
    Value* x = net_.input({1, 3, 4, 4});
    std::vector<float> slopes;
    std::vector<float> offsets;
    for (int k = 0; k < 12; ++k) {
      slopes.push_back(sign * 2 * static_cast<float>(k));
      offsets.push_back(-sign * static_cast<float>(k * k));
    }
    Value* level = net_.add("Conv", {x, net_.floats({1, 3, 1, 1}, std::vector(3, 255.0F / 60))});
    Value* mean = net_.add("Flatten", {net_.add("GlobalAveragePool", {level})});
    save({net_.add("Gemm", {mean, net_.floats({1, 12}, slopes), net_.floats({12}, offsets)})});
  }

  void put_image_of_class(const std::string& name, int label) const {
    data::Image image(4, 4, 3);
    std::ranges::fill(image.pixels, 20 * label);
    put(name, encode_png(image));
  }

  static Arguments with(Arguments arguments, const Arguments& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  static Arguments quantizing(const Arguments& more = {}) {
    return with({"quantize", "m.onnx", "--calib", "calib", "-o", "q.onnx"}, more);
  }

  double evaluated_db(const std::string& data = "calib") const {
    return json({"eval", "q.onnx", "--baseline", "m.onnx", "--data", data, "--engine",
                 "reference"})["sqnr_db"];
  }

  Net net_;
};

}  // namespace quantc::testing
