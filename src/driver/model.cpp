#include "driver/model.h"

#include "driver/shape_probes.h"
#include "driver/subject.h"
#include "ops/trace.h"
#include "passes/bind_shapes.h"
#include "passes/bound_sizes.h"
#include "support/files.h"
#include "support/text.h"
#include "tasks/boxes.h"

namespace quantc::driver {

namespace {

DeclaredInputs declared_by(const Graph& graph) {
  return {named_signature(graph.inputs()), metadata_of(graph, data::kPreprocessKey),
          signature_of(graph.outputs()), read_dim_settings(metadata_of(graph, kDimsKey))};
}

/// Refuses a batch that the graph was not made for, unless each sample still gets its own result.
void check_batch(const Graph& graph, const ModelInputs& inputs, bool is_batch_flag) {
  std::vector<Shape> few = inputs.usual_shapes();
  Ints many_rows(few.size());
  bool is_in_doubt = false;
  for (size_t i = 0; i < few.size(); ++i) {
    const Value* input = graph.inputs()[i].value;
    if (input->rank() == 0) continue;
    const bool is_open = input->shape()[0] == kUnknown;
    const int64_t declared = is_open ? 1 : input->shape()[0];
    const int64_t wanted = few[i][0];
    few[i][0] = std::min(declared, wanted);
    many_rows[i] = std::max(declared, std::min(wanted, 2 * declared));
    is_in_doubt = is_in_doubt ||
                  (wanted != declared &&
                   (!is_open || (is_batch_flag && !reaches_an_output(graph, dims_of(input)[0]))));
  }
  const auto accepted = is_in_doubt ? with_accepted_extent(graph, few) : std::nullopt;
  if (!accepted) return;
  std::vector<Shape> many = *accepted;
  for (size_t i = 0; i < many.size(); ++i) {
    if (!many[i].empty()) many[i][0] = many_rows[i];
  }
  if (keeps_rows_apart(graph, *accepted, many)) return;
  fail_input(
      "at another batch its samples' results are mixed or changed, as when a Reshape holds the "
      "batch; keep the model's own, or export it again with the batch that you want");
}

/// A Reshape to [-1, features] would turn a larger image into more samples.
void check_output_batches(const Signature& inputs, const Signature& outputs, const Graph& changed) {
  if (inputs[0].type.rank() == 0) return;
  const int64_t batch = inputs[0].type.shape[0];
  if (batch == kUnknown || changed.inputs()[0].value->shape()[0] != batch) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Shape& before = outputs[i].type.shape;
    const Shape& after = changed.outputs()[i].value->shape();
    if (before.size() > 1 && before[0] == batch && !may_equal(after.at(0), batch))
      fail_input(
          "with that --shape its output {} is {}, which has another batch; export the model at "
          "that size",
          quote(outputs[i].name), to_string(after));
  }
}

}  // namespace

Model Model::from(onnx_io::ImportedModel imported, fs::path path, const InputOptions& options) {
  Graph& graph = imported.graph;
  if (imported.is_cut) graph.metadata.erase(tasks::kTaskKey);
  const DeclaredInputs declared = concerning(path.string(), [&] { return declared_by(graph); });
  ModelInputs inputs(declared, options);
  std::vector<Shape> wanted;
  std::vector<Shape> shapes;
  bool changed = false;
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const Shape& own = declared.inputs[i].type.shape;
    Shape& shape = shapes.emplace_back(own.size());
    std::ranges::transform(
        own, wanted.emplace_back(inputs.signature()[i].type.shape), shape.begin(),
        [](int64_t fixed, int64_t given) { return fixed == kUnknown ? fixed : given; });
    changed = changed || shape != own;
  }
  if (options.batch || !options.shapes.empty()) {
    concerning(path.string(), [&] {
      Graph trial = graph.clone();  // what is too large shows here, ahead of any work
      passes::set_input_shapes(trial, wanted);
      if (changed) check_output_batches(declared.inputs, declared.outputs, trial);
      check_batch(graph, inputs, options.batch.has_value());
      if (changed) passes::set_input_shapes(graph, shapes);
    });
  }
  imported.external_files.push_back(path);
  return {std::move(path),
          std::move(graph),
          std::move(imported.fingerprint),
          std::move(inputs),
          std::move(imported.external_files),
          std::move(imported.cut_advice),
          imported.is_cut};
}

Model Model::load(const fs::path& path, const InputOptions& options) {
  Model model = from(onnx_io::import_onnx(path, options.outputs), path, options);
  model.run_passes();
  if (options.task.boxes) model.apply_task(options);
  return model;
}

void Model::run_passes(const std::function<void(std::string_view)>& after_each) {
  for (const passes::Pass& pass : passes::float_passes()) {
    concerning(path.string(), [&] { passes::run_and_verify(pass, graph); });
    if (after_each) after_each(pass.name);
  }
  if (!passes::has_found_sizes(graph)) return;
  try {
    Graph trial = graph.clone();
    passes::bound_sizes(trial);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    fail_input("{}: {}{}", path.string(), error.what(), cut_advice);
  }
}

void Model::apply_task(const InputOptions& options) {
  const tasks::Task task = subject_of(tasks::Ports::of(graph), path, options).task;
  if (task.doubt.empty()) graph.metadata[tasks::kTaskKey] = task.to_json();
  if (options.task.boxes) concerning(path.string(), [&] { tasks::append_boxes(graph, task); });
}

Graph Model::bind(const std::vector<Shape>& shapes) const {
  return concerning(path.string(), [&] { return passes::bind_shapes(graph, shapes); });
}

std::vector<Shape> Model::usual_shapes() const {
  const auto accepted = with_accepted_extent(graph, inputs.usual_shapes());
  return accepted ? *accepted : inputs.fixed_shapes();
}

data::Dataset Model::samples_in(data::Dataset data) const {
  return data::unstacked(std::move(data), inputs.signature(), [&](const std::vector<Shape>& one) {
    std::vector<Shape> two = one;
    for (size_t i = 0; i < two.size(); ++i) {
      if (!two[i].empty() && two[i][0] == 1 && inputs.signature()[i].type.shape[0] == kUnknown)
        two[i][0] = 2;
    }
    try {
      return keeps_rows_apart(graph, one, two);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInput) throw;
      return false;
    }
  });
}

std::string metadata_of(const Graph& graph, const char* key) {
  return graph.metadata.contains(key) ? graph.metadata.at(key) : "";
}

std::string stored_settings(const Graph& graph) { return metadata_of(graph, kSettingsKey); }

bool is_library(const fs::path& path) {
  return extension_of(path) == ".so" ||
         (extension_of(path) != ".onnx" &&
          path.filename().string().find(".so.") != std::string::npos);
}

}  // namespace quantc::driver
