#pragma once

#include "testing/command_line.h"

namespace quantc::testing {

/// Starts with the demo model as m.onnx, and its real images: calib/, and 300 labelled ones in
/// test.txt.
class FashionCommands : public CommandLine {
 protected:
  void SetUp() override {
    const fs::path source = "/usr/share/datasets/fashion-mnist";
    if (!fs::exists(source)) GTEST_SKIP() << "it needs the package dataset-fashion-mnist";
    ASSERT_EQ(
        run_process({program_path("unpack-fashion-mnist"), source, ".", "300"}, at("")).status, 0);
    fs::copy_file(source_path("models/demo.onnx"), at("m.onnx"));
  }

  static Arguments quantizing(const Arguments& more = {}) {
    Arguments arguments{"quantize", "m.onnx", "--calib", "calib", "-o", "q.onnx"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }

  /// Coarse enough to change many answers.
  static Arguments coarsely(Arguments more) {
    more.insert(more.end(), {"--calib-method", "global-scale", "--global-scale", "200"});
    return quantizing(more);
  }
};

}  // namespace quantc::testing
