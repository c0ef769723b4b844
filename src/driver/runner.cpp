#include "driver/runner.h"

#include "execute/float_engine.h"
#include "execute/reference_engine.h"
#include "realize/realize.h"
#include "support/choice.h"
#include "support/log.h"
#include "support/threads.h"

namespace quantc::driver {

Runner::Runner(const std::filesystem::path& path, const InputOptions& input,
               const EngineOptions& options)
    : path_(path) {
  if (!options.engine.empty()) one_of({"native", "reference", "float"}, "--engine", options.engine);
  target::find_target(
      options.toolchain.target);  // a misspelt one is wrong usage, whatever the engine
  if (is_library(path)) {
    open_library(input, options);
  } else {
    open_onnx(input, options);
  }
}

Runner::Runner(const Model& model)
    : path_(model.path),
      model_({model.path, model.graph.clone(), model.fingerprint, model.inputs, model.files}),
      output_names_(names_of(signature_of(model.graph.outputs()))),
      info_{"float", ""} {}

void Runner::open_library(const InputOptions& input, const EngineOptions& options) {
  if (!options.engine.empty() && options.engine != "native") {
    fail_usage("{}: a compiled library cannot run with --engine {}; give its ONNX file",
               path_.string(), options.engine);
  }
  auto library = std::make_unique<library::NativeEngine>(path_, thread_count(),
                                                         options.toolchain.device.value_or(0));
  const codegen::Description& description = library->description();
  library_inputs_.emplace(
      DeclaredInputs{description.inputs, description.preprocess, description.outputs}, input);
  for (size_t i = 0; i < description.inputs.size(); ++i) {
    const auto& [name, type] = description.inputs[i];
    if (inputs().signature()[i].type == type) continue;
    fail_usage(
        "{}: its input {} is fixed at {}; compile the model again with that --batch or --shape",
        path_.string(), quote(name), to_string(type.shape));
  }
  for (const NamedType& output : description.outputs) output_names_.push_back(output.name);
  stored_settings_ = description.settings;
  info_ = {"native", description.target};
  engine_ = std::move(library);
}

void Runner::open_onnx(const InputOptions& input, const EngineOptions& options) {
  const Model& model = model_.emplace(Model::load(path_, input));
  for (const Port& port : model.graph.outputs()) output_names_.push_back(port.name);
  stored_settings_ = stored_settings(model.graph);
  info_.name = options.engine;
  const ToolchainOptions& toolchain = options.toolchain;
  target::Target target = target_of(toolchain);
  if (info_.name.empty())
    info_.name = !target.has_stand_ins() || qdq::is_quantized(model.graph) ? "native" : "float";
  if (options.engine.empty() && info_.name == "native" && target.has_stand_ins() &&
      !library::Toolchain::is_available(toolchain.cxx)) {
    log_warning(
        "no C++ compiler was found, so the slow reference engine runs the model; install g++ for "
        "the native one");
    info_.name = "reference";
  }
  if (info_.name != "native") return;
  target = target.fitted_here();
  settings_ = library::LibrarySettings{
      target, library::Toolchain::for_target(target, toolchain.cxx, toolchain.sysroot)};
  tuner_ = library::Tuner(target, toolchain.tune, toolchain.tuning_log);
  info_.target = target.name;
}

std::unique_ptr<execute::Engine> Runner::build_engine(const Model& model,
                                                      const std::vector<Shape>& shapes) const {
  if (info_.name == "float") return execute::make_float_engine(model.bind(shapes));
  RealizedGraph realized = realize_for(model, shapes);
  if (!settings_) return execute::make_reference_engine(std::move(realized.graph));
  return library::NativeEngine::load(
      library::build_library(realized.graph, tuner_.tuned(realized.graph, *settings_)),
      thread_count(), settings_->target.device());
}

data::Dataset Runner::samples_in(data::Dataset data) const {
  return model_ ? model_->samples_in(std::move(data))
                : data::unstacked(std::move(data), library_inputs_.value().signature());
}

Tensors Runner::run(const Tensors& tensors) {
  const Signature& expected = inputs().signature();
  if (tensors.size() != expected.size())
    fail_input("{}: it takes {}, not {}", path_.string(), counted(expected.size(), "input"),
               tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].dtype() == expected[i].type.dtype &&
        may_equal(tensors[i].shape(), expected[i].type.shape))
      continue;
    fail_input("{}: its input {} takes {}, not {}", path_.string(), quote(expected[i].name),
               to_string(expected[i].type), to_string(tensors[i].type()));
  }
  if (model_ && (!engine_ || shapes_of(tensors) != shapes_)) {
    engine_.reset();
    shapes_ = shapes_of(tensors);
    engine_ = build_engine(*model_, shapes_);
  }
  return concerning(path_.string(), [&] { return engine_->run(tensors); });
}

std::optional<Profile> Runner::profile(const Tensors& tensors, int runs) {
  auto* native = dynamic_cast<library::NativeEngine*>(engine_.get());
  if (native == nullptr) return std::nullopt;
  return concerning(path_.string(), [&] { return native->profile(tensors, runs); });
}

}  // namespace quantc::driver
