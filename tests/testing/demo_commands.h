#pragma once

#include "testing/command_line.h"
#include "testing/images.h"

namespace quantc::testing {

/// Starts with the demo model as m.onnx, and six images in two classes below photos/.
class DemoCommands : public CommandLine {
 protected:
  void SetUp() override {
    fs::copy_file(source_path("models/demo.onnx"), at("m.onnx"));
    for (int i = 0; i < 6; ++i)
      put(fmt::format("photos/{}/{}.png", i % 2, i), encode_png(patterned_image(30 + i, 40, 3, i)));
  }

  static Arguments quantizing(const Arguments& more = {}) {
    Arguments arguments{"quantize", "m.onnx", "--calib", "photos", "-o", "q.onnx"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  std::string quantized_bytes(const Arguments& more = {}) const {
    json(quantizing(more));
    return read_file(at("q.onnx"));
  }
};

}  // namespace quantc::testing
