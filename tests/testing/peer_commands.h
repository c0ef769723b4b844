#pragma once

#include "data/tensors/npy.h"
#include "testing/command_line.h"
#include "testing/graphs.h"

namespace quantc::testing {

/// For tests on the real models, which `tools/test --full` exports, setting the variables read
/// here.
class PeerCommands : public CommandLine {
 protected:
  static fs::path exported(const std::string& name) {
    return path_from_environment("QUANTC_MODELS_DIR") / (name + ".onnx");
  }
  static fs::path photographs() { return path_from_environment("QUANTC_IMAGES_DIR"); }
  static bool has_peers() {
    return fs::exists(path_from_environment("QUANTC_PYTHON")) &&
           fs::exists(photographs() / "val.txt");
  }

  /// Runs the model here and in ONNX Runtime, and gives the worst output's signal-to-noise ratio.
  double db_against_onnxruntime(const fs::path& model, const Tensors& inputs,
                                const std::string& engine) const {
    Arguments running{"run", model, "--engine", engine, "-o", "ours", "--input"};
    for (size_t i = 0; i < inputs.size(); ++i)
      running.push_back(put(fmt::format("peer/input_{}.npy", i), data::to_npy(inputs[i])));
    const ProcessResult peer = run_process({path_from_environment("QUANTC_PYTHON"),
                                            source_path("tools/peers/answer.py"), model, "peer"},
                                           at(""));
    EXPECT_EQ(peer.status, 0) << peer.errors;
    const size_t outputs = json(running)["results"][0]["outputs"].size();
    double worst = INFINITY;
    for (size_t i = 0; i < outputs; ++i) {
      const std::string file = fmt::format("output_{}.npy", i);
      worst = std::min(worst, sqnr_db(data::read_tensor_file(at("ours") / file),
                                      data::read_tensor_file(at("peer") / file)));
    }
    return worst;
  }
};

}  // namespace quantc::testing
