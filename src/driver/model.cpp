#include "driver/model.h"

#include "passes/bind_shapes.h"
#include "passes/simplify.h"
#include "quantize/realize.h"
#include "support/files.h"

namespace quantc {

Model Model::from(ImportedModel imported, fs::path path, const InputOptions& options) {
  Graph& graph = imported.graph;
  const auto metadata = graph.metadata.find(kPreprocessKey);
  ModelInputs inputs(signature_of(graph.inputs()),
                     metadata != graph.metadata.end() ? metadata->second : "", options);
  std::vector<Shape> shapes;
  bool changed = false;
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const Shape& declared = graph.inputs()[i].value->shape();
    Shape& shape = shapes.emplace_back(declared.size());
    std::ranges::transform(
        declared, inputs.signature()[i].type.shape, shape.begin(),
        [](int64_t own, int64_t wanted) { return own == kUnknown ? own : wanted; });
    changed = changed || shape != declared;
  }
  if (changed) concerning(path.string(), [&] { set_input_shapes(graph, shapes); });
  return {std::move(path), std::move(graph), std::move(imported.fingerprint), std::move(inputs)};
}

Model Model::load(const fs::path& path, const InputOptions& options) {
  Model model = from(import_onnx(path), path, options);
  model.run_passes();
  return model;
}

void Model::run_pass(const Pass& pass) {
  concerning(path.string(), [&] { run_and_verify(pass, graph); });
}

void Model::run_passes() {
  for (const Pass& pass : float_passes()) run_pass(pass);
}

Graph Model::bind(const std::vector<Shape>& shapes) const {
  return concerning(path.string(), [&] { return bind_shapes(graph, shapes); });
}

RealizedGraph realize_for(const Model& model, const std::vector<Shape>& shapes) {
  RealizedGraph realized{model.bind(shapes), {}};
  // Known shapes turn more operands into constants, which simplify's rules need.
  concerning(model.path.string(), [&] { simplify(realized.graph); });
  realized.coverage = realize(realized.graph);
  return realized;
}

std::string stored_settings(const Graph& graph) {
  const auto stored = graph.metadata.find(kSettingsKey);
  return stored != graph.metadata.end() ? stored->second : "";
}

bool is_library(const fs::path& path) {
  return extension_of(path) == ".so" ||
         (extension_of(path) != ".onnx" &&
          path.filename().string().find(".so.") != std::string::npos);
}

}  // namespace quantc
