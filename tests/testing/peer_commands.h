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
  static fs::path coco() { return path_from_environment("QUANTC_COCO_DIR"); }
  static bool has_peers() {
    return fs::exists(path_from_environment("QUANTC_PYTHON")) &&
           fs::exists(photographs() / "val.txt");
  }

  /// It leaves the inputs in peer/.
  Tensors run_in_onnxruntime(const fs::path& model, const Tensors& inputs) const {
    fs::remove_all(at("peer"));
    for (size_t i = 0; i < inputs.size(); ++i)
      put(fmt::format("peer/input_{}.npy", i), data::to_npy(inputs[i]));
    run_peer("answer.py", {model, "peer"});
    const auto file = [&](size_t i) { return at(fmt::format("peer/output_{}.npy", i)); };
    Tensors outputs;
    while (fs::exists(file(outputs.size())))
      outputs.push_back(data::read_tensor_file(file(outputs.size())));
    return outputs;
  }

  /// What a script of tools/peers prints.
  std::string run_peer(const std::string& script, Arguments arguments) const {
    arguments.insert(arguments.begin(), {path_from_environment("QUANTC_PYTHON"),
                                         source_path("tools/peers/" + script)});
    const ProcessResult peer = run_process(arguments, at(""));
    EXPECT_EQ(peer.status, 0) << peer.errors;
    return peer.output;
  }

  /// Runs the model here and in ONNX Runtime, and gives the worst output's signal-to-noise ratio.
  double db_against_onnxruntime(const fs::path& model, const Tensors& inputs,
                                const std::string& engine) const {
    const Tensors expected = run_in_onnxruntime(model, inputs);
    Arguments running{"run", model, "--engine", engine, "-o", "ours", "--input"};
    for (size_t i = 0; i < inputs.size(); ++i)
      running.push_back(fmt::format("peer/input_{}.npy", i));
    const size_t outputs = json(running)["results"][0]["outputs"].size();
    double worst = INFINITY;
    for (size_t i = 0; i < outputs; ++i)
      worst =
          std::min(worst, sqnr_db(data::read_tensor_file(at(fmt::format("ours/output_{}.npy", i))),
                                  expected.at(i)));
    return worst;
  }
};

}  // namespace quantc::testing
