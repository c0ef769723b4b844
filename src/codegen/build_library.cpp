#include "codegen/build_library.h"

#include <cctype>
#include <fstream>
#include <future>

#include "codegen/cache.h"
#include "codegen/emit.h"
#include "codegen/lower.h"
#include "codegen/source_files.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace quantc {
namespace {

using Arguments = std::vector<std::string>;

struct Commands {
  Arguments layers;
  Arguments interface;
  Arguments link;
};

constexpr const char* kLibraryFile = "library.so";

Commands commands_for(const LibrarySettings& settings) {
  std::string space = fmt::format("quantc_{}_{}", settings.prefix, settings.target.name);
  std::ranges::replace(space, '-', '_');
  const auto compile = [&](const std::string& stem, const char* optimization,
                           const Arguments& flags) {
    // Contracting a multiply and an add would drop a rounding that the arithmetic prescribes.
    Arguments arguments{"-std=c++20",
                        optimization,
                        "-ffp-contract=off",
                        "-fno-trapping-math",
                        "-fno-math-errno",
                        "-fPIC",
                        "-fvisibility=hidden",
                        "-w",
                        "-Wno-psabi",
                        "-iquote.",
                        "-DQUANTC_KERNELS=" + space,
                        "-c",
                        stem + ".cpp",
                        "-o",
                        stem + ".o"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return arguments;
  };
  // The baseline object comes first, so that its copy of any shared inline function is kept.
  return {compile("layers", "-O3", settings.target.flags),
          compile("interface", "-O2", {}),
          {"-shared", "-pthread", "-Wl,--version-script=exports.map", "-Wl,-z,noexecstack",
           "interface.o", "layers.o", "-o", kLibraryFile}};
}

void write_sources(const SourceFiles& files, const fs::path& folder) {
  for (const auto& [name, contents] : files) {
    const fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    std::ofstream file(path, std::ios::binary);
    if (!(file << contents << std::flush))
      fail_system("{}: cannot write it; free some space, or set TMPDIR", path.string());
  }
}

}  // namespace

void check_prefix(const std::string& prefix) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (prefix.empty() || std::isalpha(static_cast<unsigned char>(prefix[0])) == 0 ||
      !std::ranges::all_of(prefix, is_word)) {
    fail_usage("--name cannot be {}; give a letter followed by letters, digits and '_'",
               quote(prefix));
  }
}

BuiltLibrary build_library(const Graph& graph, const LibrarySettings& settings) {
  check_prefix(settings.prefix);
  const Target& target = settings.target;
  settings.toolchain.check_supports(target);
  const Plan plan = lower(graph, target);
  const Description description{signature_of(graph.inputs()), signature_of(graph.outputs()),
                                target.name, settings.exact, settings.preprocess};
  SourceFiles files = kernel_sources();
  files[kBlobFile] = plan.blob();
  files[kHeaderFile] = emit_header(settings.prefix, description);
  files["layers.cpp"] = emit_layers(plan, target);
  files["interface.cpp"] = emit_interface(settings.prefix, description, target);
  files["exports.map"] = emit_exports(settings.prefix);
  const Commands commands = commands_for(settings);

  Fingerprint key;
  key.add(settings.toolchain.identity());
  for (const Arguments* command : {&commands.layers, &commands.interface, &commands.link})
    key.add(join(*command, " "));
  for (const auto& [name, contents] : files) key.add(name).add(contents);
  std::string binary = cached(key.hex(), [&](const fs::path& folder) {
    const Stopwatch clock;
    log_info("compiling {} for {}", counted(plan.steps().size(), "step"), target.name);
    write_sources(files, folder);
    auto interface =
        std::async(std::launch::async, [&] { settings.toolchain.run(commands.interface, folder); });
    settings.toolchain.run(commands.layers, folder);
    interface.get();
    settings.toolchain.run(commands.link, folder);
    log_debug("compiled in {:.1f} s", clock.seconds());
    return folder / kLibraryFile;
  });
  return {std::move(binary), std::move(files[kHeaderFile])};
}

}  // namespace quantc
