#include "quantc/compile.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"

namespace quantc::cli {
namespace {

Action declare_compile(Flags& flags) {
  const auto options = std::make_shared<CompileOptions>();
  flags.text("model", "MODEL.onnx", "A quantized or float model", options->model, Need::kRequired);
  flags.text("-o,--output", "OUT.so|OUT.a|OUT.dll|DIR/",
             "The library to write, with NAME.h beside it; or a folder for a CMake project",
             options->output);
  flags.text("--runner", "FILE", "Write a program that checks and times the model",
             options->runner);
  flags.text("--runner-data", "DATA",
             "The runner checks its first 4 samples (default: random values)",
             options->runner_data);
  declare_library_flags(flags, options->name, options->image_input);
  declare_toolchain_flags(flags, options->toolchain);
  declare_input_flags(flags, options->input);
  return [options] { return Outcome::of(compile(*options)); };
}

}  // namespace

Command compile_command() {
  return {"compile", "Turn a model into a native library",
          "quantc compile resnet50.int8.onnx -o libresnet50.so --name resnet50", declare_compile};
}

}  // namespace quantc::cli
