#include "driver/runner.h"

#include "driver/realization.h"
#include "driver/shape_probes.h"
#include "execute/float_engine.h"
#include "execute/reference_engine.h"
#include "ir/axis_limits.h"
#include "passes/bind_shapes.h"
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
      ports_(tasks::Ports::of(model.graph)),
      info_{"float", ""} {}

void Runner::open_library(const InputOptions& input, const EngineOptions& options) {
  if (!options.engine.empty() && options.engine != "native") {
    fail_usage("{}: a compiled library cannot run with --engine {}; give its ONNX file",
               path_.string(), options.engine);
  }
  auto library = std::make_unique<library::NativeEngine>(path_, thread_count(),
                                                         options.toolchain.device.value_or(0));
  const codegen::Description& description = library->description();
  DeclaredInputs declared{description.inputs, description.preprocess, description.outputs};
  for (auto& [name, type, dims, bounded, is_ranked] : declared.inputs) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (!dims[axis].empty())
        declared.dims[dims[axis]].usual = std::exchange(type.shape[axis], kUnknown);
    }
  }
  library_inputs_.emplace(declared, input);
  for (size_t i = 0; i < declared.inputs.size(); ++i) {
    const auto& [name, type, dims, bounded, is_ranked] = declared.inputs[i];
    if (may_equal(inputs().signature()[i].type.shape, type.shape)) continue;
    fail_usage(
        "{}: its input {} is fixed at {}; compile the model again with that --batch or --shape",
        path_.string(), quote(name), to_string(type.shape));
  }
  ports_ = {description.inputs, description.outputs, {{tasks::kTaskKey, description.task}}};
  const bool has_boxes =
      !description.task.empty() && tasks::Task::from_json(description.task).boxes;
  if ((input.task.boxes && !has_boxes) ||
      (!input.outputs.empty() && !has_boxes && input.outputs != names_of(description.outputs)))
    fail_usage(
        "{}: a library's outputs are fixed; compile the model again with --boxes or --outputs",
        path_.string());
  stored_settings_ = description.settings;
  info_ = {"native", description.target};
  engine_ = std::move(library);
}

void Runner::open_onnx(const InputOptions& input, const EngineOptions& options) {
  const Model& model = model_.emplace(Model::load(path_, input));
  ports_ = tasks::Ports::of(model.graph);
  stored_settings_ = stored_settings(model.graph);
  info_.name = options.engine;
  const ToolchainOptions& toolchain = options.toolchain;
  target::Target target = target_of(toolchain);
  if (toolchain.os == "windows")
    fail_usage(
        "--os windows makes a library that cannot run here; `compile --runner` makes a program "
        "that checks and times it there");
  if (info_.name.empty())
    info_.name = !target.has_stand_ins() || qdq::is_quantized(model.graph) ? "native" : "float";
  if (options.engine.empty() && info_.name == "native" && target.has_stand_ins() &&
      !library::Toolchain::is_available(toolchain.cxx)) {
    log_warning(
        "no C++ compiler was found, so the slow reference engine runs the model; install g++, or "
        "pip install 'quantc[compiler]', for the native one");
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
  if (!settings_) return execute::make_reference_engine(realize_fixed(model, shapes).graph);
  // With the model's own usual shape, the library is the same whatever the data, and so is cached.
  const auto usual = with_accepted_extent(model.graph, model.inputs.usual_shapes());
  const auto takes_shapes = [&](const Graph& graph) {
    const AxisSizes sizes = passes::axis_sizes(graph, shapes);
    return passes::input_shapes_at(graph, sizes) == shapes &&
           ShapeCheck(graph.open).failure(sizes) == nullptr;
  };
  std::optional<Graph> graph;
  if (usual && *usual != shapes && accepts(model.graph, *usual))
    graph = realize_open(model, *usual).graph;
  if (!graph || !takes_shapes(*graph)) graph = realize_open(model, shapes).graph;
  return library::NativeEngine::load(
      library::build_library(*graph, tuner_.tuned(*graph, *settings_)), thread_count(),
      settings_->target.device());
}

void Runner::check_bounds(const std::vector<Shape>& shapes) const {
  const DimSettings& dims = model_.value().inputs.dims();
  const std::vector<std::string> open = open_axes_of(model_->inputs.signature());
  for (const auto& [name, size] : passes::axis_sizes(model_->graph, shapes)) {
    if (!dims.contains(name) || std::ranges::count(open, name) == 0) continue;
    const int64_t least = dims.at(name).least.value_or(1);
    const int64_t most = dims.at(name).most.value_or(kMaxElements);
    if (size < least || size > most)
      fail_input(
          "{}: its axis {} is bounded to {}..{}, and cannot be {}; give other bounds with --dim",
          path_.string(), quote(name), least, most, size);
  }
}

std::vector<Shape> Runner::usual_shapes() const {
  return model_ ? model_->usual_shapes() : library_inputs_.value().fixed_shapes();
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
    shapes_ = shapes_of(tensors);
    auto* native = dynamic_cast<library::NativeEngine*>(engine_.get());
    if (settings_) check_bounds(shapes_);
    // A library that had to fix an axis is compiled again.
    if (native == nullptr || native->reshape(shapes_)) {
      engine_.reset();
      engine_ = build_engine(*model_, shapes_);
    }
  }
  return concerning(path_.string(), [&] { return engine_->run(tensors); });
}

std::optional<Profile> Runner::profile(const Tensors& tensors, int runs) {
  auto* native = dynamic_cast<library::NativeEngine*>(engine_.get());
  if (native == nullptr) return std::nullopt;
  return concerning(path_.string(), [&] { return native->profile(tensors, runs); });
}

}  // namespace quantc::driver
