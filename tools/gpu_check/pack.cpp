// Writes the sources of the cases that tools/gpu-check bundles.
//
//   pack-gpu-check FOLDER ARCHITECTURE [MODEL.int8.onnx...]

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "codegen/emit/emit.h"
#include "data/tensors/random_tensor.h"
#include "driver/realization.h"
#include "execute/reference_engine.h"
#include "library/tuner.h"
#include "ops/integer.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"

namespace quantc {
namespace {

constexpr int kLargeBatch = 128;
/// Several, so that a large batch shows an image that went to another's place.
constexpr int kSamples = 2;

/// The kernels go into the bundle once. `units` has a line for each file to compile: its name, and
/// then its flags.
void write_case(const fs::path& bundle, const fs::path& name,
                const library::LibrarySources& sources, const std::vector<library::Check>& checks,
                double tolerance = library::kRunnerTolerance) {
  const fs::path folder = bundle / "cases" / name;
  for (const auto& [file, text] : sources.files())
    write_file((file.starts_with("kernels/") ? bundle : folder) / file, text);
  std::vector<library::Unit> units = sources.units();
  if (!checks.empty()) {
    for (const auto& [file, text] : sources.runner_files(checks, tolerance))
      write_file(folder / file, text);
    units.push_back(sources.runner_unit());
  }
  std::string lines;
  for (const library::Unit& unit : units)
    lines += unit.source() + " " + join(unit.flags, " ") + "\n";
  write_file(folder / "units", lines);
  if (!sources.libraries().empty()) write_file(folder / "needs-cudnn", "");
}

/// In sixteen steps, which takes an eighth of the room in the archive.
Tensors shortened(Tensors inputs) {
  for (Tensor& input : inputs) {
    if (input.dtype() != DType::kF32) continue;
    for (float& value : input.mutable_values<float>()) value = (std::floor(8 * value) + 0.5F) / 8;
  }
  return inputs;
}

/// Weights in steps of sixteen take as long to multiply, and half the room in the archive.
void shorten_weights(Graph& graph) {
  for (Node* node : graph.node_list()) {
    for (Value* input : Values(node->inputs())) {
      if (input == nullptr || input->constant() == nullptr || input->dtype() != DType::kS8 ||
          input->rank() < 2)
        continue;
      Tensor weights = input->constant()->clone();
      for (int8_t& weight : weights.mutable_values<int8_t>())
        weight = static_cast<int8_t>(16 * std::clamp(std::lround(weight / 16.0), -7L, 7L));
      graph.replace_uses(input, graph.add_constant("shortened", std::move(weights)));
    }
  }
  graph.remove_unused();
}

void link_to(const fs::path& bundle, const std::string& name, const std::string& owner) {
  for (const char* file : {codegen::kBlobFile, codegen::kChecksFile}) {
    const fs::path link = bundle / "cases" / name / file;
    fs::remove(link);
    fs::create_symlink(fs::path("..") / owner / file, link);
  }
}

/// The first has the estimates' kernels, and the others all kernels between them. They share their
/// weights and checks.
void write_sweeps(const fs::path& bundle, const target::Target& target) {
  constexpr size_t kSweeps = 3;
  const Graph graph = testing::kernel_sweep(1, 100, true);
  std::vector<library::Check> checks = testing::sweep_checks(graph);
  checks[0].inputs = shortened(checks[0].inputs);
  checks[0].outputs = execute::make_reference_engine(graph.clone())->run(checks[0].inputs);
  const auto blob = std::make_shared<codegen::Blob>();
  for (size_t sweep = kSweeps; sweep-- > 0;) {
    const codegen::Choices choices =
        sweep > 0 ? testing::dealt_gpu_kernels(graph, target, sweep) : codegen::Choices();
    const library::LibrarySettings settings{
        .target = target, .toolchain = {}, .exact = true, .choices = {{target.name, choices}}};
    const std::string name = fmt::format("sweep-{}", sweep);
    write_case(bundle, name, {graph, settings, blob}, checks);
    if (sweep > 0) link_to(bundle, name, "sweep-0");
  }
}

void write_operator_sweeps(const fs::path& bundle, const target::Target& target) {
  const Graph indexing = testing::index_sweep();
  write_case(bundle, "sweep-3", {indexing, {.target = target, .toolchain = {}, .exact = true}},
             {testing::sweep_checks(indexing).front()});
  const Graph graph = testing::float_sweep();
  write_case(bundle, "sweep-float", {graph, {target, {}}}, {testing::sweep_checks(graph).front()},
             testing::kFloatSweepTolerance);
}

/// For cudnn_layers.h, which reads them in this order.
std::string layer_shapes(const Graph& graph) {
  std::string lines;
  for (const Node& node : graph.nodes()) {
    if (node.op != kIntConv && node.op != kIntDense) continue;
    const kernels::Window w = layer_window(node).at();
    lines += fmt::format("{} {} {} {}", w.batch, w.channels, IntLayer::of(node).channels(),
                         node.attributes.integer("group", 1));
    for (const kernels::WindowAxis& axis : {w.y, w.x}) {
      const bool is_even = axis.pad_begin == axis.pad_end;
      lines += fmt::format(" {} {} {} {} {} {}", is_even ? axis.input : axis.extent(axis.output),
                           axis.output, axis.kernel, axis.stride, axis.dilation,
                           is_even ? axis.pad_begin : 0);
    }
    lines += '\n';
  }
  return lines;
}

/// For subject.h.
std::string port_sizes(const driver::RealizedGraph& realized, int batch) {
  const Graph& graph = realized.graph;
  std::string text = fmt::format("{} {:d} {} {}", batch, realized.coverage.exact(),
                                 library::kRunnerTolerance, graph.inputs().size());
  for (const auto* ports : {&graph.inputs(), &graph.outputs()}) {
    for (const Port& port : *ports)
      text += fmt::format(" {} {:d}", port.value->type.bytes() / batch,
                          port.value->dtype() == DType::kF32);
  }
  return text + '\n';
}

std::vector<library::Check> random_checks(const Graph& graph) {
  const auto reference = execute::make_reference_engine(graph.clone());
  std::vector<library::Check> checks(kSamples);
  uint64_t seed = 0;
  for (library::Check& check : checks) {
    for (const Port& port : graph.inputs())
      check.inputs.push_back(data::random_tensor(port.value->type, ++seed));
    check.inputs = shortened(std::move(check.inputs));
    check.outputs = reference->run(check.inputs);
  }
  return checks;
}

/// All of a model's cases have one file of weights and one of checks, which a large batch repeats.
void write_model(const fs::path& bundle, const target::Target& target, const fs::path& path,
                 bool is_first) {
  const auto blob = std::make_shared<codegen::Blob>();
  const auto name_at = [&](int batch) {
    return fmt::format("{}-batch-{}", path.stem().string(), batch);
  };
  for (const int batch : {kLargeBatch, 1}) {
    const driver::Model model =
        driver::Model::load(path, {.batch = batch, .shapes = {}, .preprocess = {}});
    driver::RealizedGraph realized = driver::realize_fixed(model, model.usual_shapes());
    if (!is_first) shorten_weights(realized.graph);
    const Graph& graph = realized.graph;
    // The owner comes last, when the weights are all there.
    for (size_t trial = is_first ? library::count_trials(graph, target, {}) : 1; trial-- > 0;) {
      const std::string name = name_at(batch) + (trial > 0 ? fmt::format("-trial-{}", trial) : "");
      const bool is_owner = name == name_at(1);
      const library::LibrarySettings settings{.target = target,
                                              .toolchain = {},
                                              .exact = realized.coverage.exact(),
                                              .choices = {{target.name, {.trial = trial}}}};
      write_case(bundle, name, {graph, settings, blob},
                 is_owner ? random_checks(graph) : std::vector<library::Check>());
      write_file(bundle / "cases" / name / "layers.txt", layer_shapes(graph));
      write_file(bundle / "cases" / name / "ports.txt", port_sizes(realized, batch));
      if (!is_owner) link_to(bundle, name, name_at(1));
    }
  }
}

}  // namespace
}  // namespace quantc

int main(int argc, char** argv) try {
  if (argc < 3)
    quantc::fail_usage("usage: pack-gpu-check FOLDER ARCHITECTURE [MODEL.int8.onnx...]");
  const auto target = quantc::target::target_for("cuda", argv[2]);
  quantc::write_sweeps(argv[1], target);
  quantc::write_operator_sweeps(argv[1], target);
  for (int i = 3; i < argc; ++i) quantc::write_model(argv[1], target, argv[i], i == 3);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
