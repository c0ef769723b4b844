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
  std::vector<Arguments> compile;
  Arguments link;
};

constexpr const char* kLibraryFile = "library.so";

std::string layers_stem(const Target& variant) { return "layers-" + variant.name; }

Commands commands_for(const LibrarySettings& settings) {
  Commands commands{.compile = {},
                    .link = {"-shared", "-pthread", "-Wl,--version-script=exports.map",
                             "-Wl,-z,noexecstack", "-o", kLibraryFile}};
  const auto add = [&](const std::string& stem, const Target& target, const char* optimization,
                       const Arguments& flags) {
    std::string space = fmt::format("quantc_{}_{}", settings.prefix, target.name);
    std::ranges::replace(space, '-', '_');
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
    commands.compile.push_back(std::move(arguments));
    commands.link.push_back(stem + ".o");
  };
  // The least capable code comes first, so that its copy of any shared inline function is kept.
  add("interface", settings.target, "-O2", {});
  for (const Target& variant : settings.target.compiled())
    add(layers_stem(variant), variant, "-O3", variant.flags);
  return commands;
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
  const Description description{signature_of(graph.inputs()), signature_of(graph.outputs()),
                                target.name, settings.exact, settings.preprocess};
  SourceFiles files = kernel_sources();
  const auto blob = std::make_shared<Blob>();
  size_t steps = 0;
  for (const Target& variant : target.compiled()) {
    const auto tuned = settings.choices.find(variant.name);
    const Plan plan =
        lower(graph, variant, tuned != settings.choices.end() ? tuned->second : Choices(), blob);
    files[layers_stem(variant) + ".cpp"] = emit_layers(plan, variant);
    steps = plan.steps().size();
  }
  files[kBlobFile] = blob->bytes();
  files[kHeaderFile] = emit_header(settings.prefix, description);
  files["interface.cpp"] = emit_interface(settings.prefix, description, target);
  files["exports.map"] = emit_exports(settings.prefix);
  const Commands commands = commands_for(settings);

  Fingerprint key;
  key.add(settings.toolchain.identity()).add(join(commands.link, " "));
  for (const Arguments& command : commands.compile) key.add(join(command, " "));
  for (const auto& [name, contents] : files) key.add(name).add(contents);
  const auto build = [&](const fs::path& folder) {
    const Stopwatch clock;
    log_info("compiling {} for {}", counted(steps, "step"), target.name);
    write_sources(files, folder);
    std::vector<std::future<void>> objects;
    objects.reserve(commands.compile.size());
    for (const Arguments& command : commands.compile)
      objects.push_back(
          std::async(std::launch::async, [&] { settings.toolchain.run(command, folder); }));
    for (std::future<void>& object : objects) object.get();
    settings.toolchain.run(commands.link, folder);
    log_debug("compiled in {:.1f} s", clock.seconds());
    return folder / kLibraryFile;
  };
  std::string binary =
      settings.use_cache ? cached(key.hex(), build) : read_file(build(TemporaryDirectory().path()));
  return {std::move(binary), std::move(files[kHeaderFile])};
}

}  // namespace quantc
