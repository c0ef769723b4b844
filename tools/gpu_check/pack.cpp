// Writes the sources of the cases that tools/gpu-check bundles.
//
//   pack-gpu-check FOLDER [MODEL.int8.onnx...]

#include <cstdio>

#include "codegen/emit.h"
#include "driver/model.h"
#include "driver/runner_checks.h"
#include "ops/integer.h"
#include "support/text.h"
#include "testing/kernel_sweep.h"

namespace quantc {
namespace {

constexpr int kLargeBatch = 128;

/// The kernels go into the bundle once. `units` has a line for each file to compile: its name, and
/// then its flags.
void write_case(const fs::path& bundle, const fs::path& name, const LibrarySources& sources,
                const std::vector<Check>& checks) {
  const fs::path folder = bundle / "cases" / name;
  for (const auto& [file, text] : sources.files())
    write_file((file.starts_with("kernels/") ? bundle : folder) / file, text);
  std::vector<Unit> units = sources.units();
  if (!checks.empty()) {
    for (const auto& [file, text] : sources.runner_files(checks)) write_file(folder / file, text);
    units.push_back(sources.runner_unit());
  }
  std::string lines;
  for (const Unit& unit : units) lines += unit.source() + " " + join(unit.flags, " ") + "\n";
  write_file(folder / "units", lines);
}

void write_sweeps(const fs::path& bundle) {
  // Later candidates bring the tiles and splits that only tuning would choose.
  for (const size_t trial : {0, 1, 3}) {
    const Graph graph = testing::kernel_sweep(trial + 1, 150, true);
    const LibrarySettings settings{.target = find_target("cuda"),
                                   .toolchain = {},
                                   .exact = true,
                                   .choices = {{"cuda", {.trial = trial}}}};
    write_case(bundle, fmt::format("sweep-{}", trial), {graph, settings},
               testing::sweep_checks(graph));
  }
  const Graph graph = testing::float_sweep();
  write_case(bundle, "sweep-float", {graph, {find_target("cuda"), {}}},
             {testing::sweep_checks(graph).front()});
}

/// For bench.cpp, which reads them in this order.
std::string layer_shapes(const Graph& graph) {
  std::string lines;
  for (const Node& node : graph.nodes()) {
    if (node.op != kIntConv && node.op != kIntDense) continue;
    const kernels::Window w = layer_window(node);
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

/// Both batch sizes have one file of weights, and the large one repeats the small one's check.
void write_model(const fs::path& bundle, const fs::path& path) {
  const auto blob = std::make_shared<Blob>();
  const auto name_at = [&](int batch) {
    return fmt::format("{}-batch-{}", path.stem().string(), batch);
  };
  for (const int batch : {kLargeBatch, 1}) {
    const Model model = Model::load(path, {.batch = batch, .shapes = {}, .preprocess = {}});
    const RealizedGraph realized = realize_for(model, model.inputs.fixed_shapes());
    if (realized.graph.inputs().size() != 1 || realized.graph.outputs().size() != 1)
      fail_input("{}: only a model with one input and one output can be timed", path.string());
    const LibrarySettings settings{
        .target = find_target("cuda"), .toolchain = {}, .exact = realized.coverage.exact()};
    write_case(bundle, name_at(batch), {realized.graph, settings, blob},
               batch == 1 ? runner_checks(realized.graph, model.inputs, {}) : std::vector<Check>());
    write_file(bundle / "cases" / name_at(batch) / "layers.txt", layer_shapes(realized.graph));
  }
  for (const char* file : {kBlobFile, kChecksFile}) {
    const fs::path link = bundle / "cases" / name_at(kLargeBatch) / file;
    fs::remove(link);
    fs::create_symlink(fs::path("..") / name_at(1) / file, link);
  }
}

}  // namespace
}  // namespace quantc

int main(int argc, char** argv) try {
  if (argc < 2) quantc::fail_usage("usage: pack-gpu-check FOLDER [MODEL.int8.onnx...]");
  quantc::write_sweeps(argv[1]);
  for (int i = 2; i < argc; ++i) quantc::write_model(argv[1], argv[i]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
