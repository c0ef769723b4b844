#include "library/build.h"

#include <fstream>
#include <future>

#include "codegen/emit/emit.h"
#include "library/cache.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace quantc::library {
namespace {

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

std::string LibraryBuilder::shared_library(const std::string& dll) {
  Arguments link = with_libraries(settings_.toolchain.library_link_flags());
  std::ranges::copy(sources_.rules().shared_link_flags, std::back_inserter(link));
  return build(sources_.entry_unit(), {}, link, dll);
}

std::string LibraryBuilder::import_library(const std::string& dll) const {
  const TemporaryDirectory folder;
  const char* exports = codegen::kWindowsExportsFile;
  write_sources({{exports, sources_.files().at(exports)}}, folder.path());
  settings_.toolchain.import_library("result.lib", dll, folder.path());
  return read_file(folder.path() / "result.lib");
}

std::string LibraryBuilder::static_library() { return build(std::nullopt, {}, {}); }

std::string LibraryBuilder::runner(const std::vector<Check>& checks) {
  return build(
      sources_.runner_unit(), sources_.runner_files(checks),
      with_libraries(settings_.toolchain.program_link_flags(sources_.rules().has_static_runner)));
}

LibraryBuilder::Arguments LibraryBuilder::with_libraries(Arguments own) const {
  for (const std::string& name : sources_.libraries()) own.push_back("-l" + name);
  return own;
}

std::string LibraryBuilder::build(const std::optional<Unit>& own_unit, const SourceFiles& own_files,
                                  const Arguments& link, const std::string& name) {
  std::vector<Unit> units = sources_.units();
  if (own_unit) units.push_back(*own_unit);
  const auto make = [&](const fs::path& destination) {
    const Stopwatch clock;
    Arguments arguments = compile(units, own_files);
    fs::path result = destination / (name.empty() ? "result" : name);
    if (link.empty()) {
      settings_.toolchain.archive(result, arguments, folder_.value().path());
    } else {
      arguments.insert(arguments.end(), link.begin(), link.end());
      arguments.insert(arguments.end(), {"-o", result.string()});
      settings_.toolchain.run(arguments, folder_.value().path());
    }
    log_debug("compiled in {:.1f} s", clock.seconds());
    return result;
  };
  if (!settings_.use_cache) return read_file(make(TemporaryDirectory().path()));
  Fingerprint key;
  key.add(settings_.toolchain.identity()).add(join(link, " ")).add(name);
  for (const Unit& unit : units) key.add(unit.stem).add(join(unit.flags, " "));
  for (const SourceFiles* files : {&sources_.files(), &own_files}) {
    for (const auto& [name, contents] : *files) key.add(name).add(contents);
  }
  return cached(key.hex(), make);
}

LibraryBuilder::Arguments LibraryBuilder::compile(const std::vector<Unit>& units,
                                                  const SourceFiles& own_files) {
  if (!folder_) {
    log_info("compiling {} for {}", counted(sources_.steps(), "step"), sources_.target().name);
    write_sources(sources_.files(), folder_.emplace().path());
  }
  const fs::path& folder = folder_->path();
  write_sources(own_files, folder);
  Arguments objects;
  std::vector<std::future<void>> compilers;
  for (const Unit& unit : units) {
    objects.push_back(unit.object());
    if (fs::exists(folder / unit.object()) && !own_files.contains(unit.source())) continue;
    compilers.push_back(std::async(std::launch::async, [this, &unit] { compile(unit); }));
  }
  for (std::future<void>& compiler : compilers) compiler.get();
  return objects;
}

void LibraryBuilder::compile(const Unit& unit) const {
  const fs::path& folder = folder_.value().path();
  const auto make = [&](const fs::path& /*workspace*/) {
    Arguments arguments = unit.flags;
    arguments.insert(arguments.end(), {"-iquote.", "-c", unit.source(), "-o", unit.object()});
    settings_.toolchain.run(arguments, folder);
    return folder / unit.object();
  };
  if (!unit.suits_any_model) return void(make(folder));
  Fingerprint key;
  key.add(settings_.toolchain.identity()).add(join(unit.flags, " "));
  key.add(sources_.files().at(unit.source()));
  for (const auto& [name, contents] : kernel_sources()) key.add(name).add(contents);
  write_sources({{unit.object(), cached(key.hex(), make)}}, folder);
}

BuiltLibrary build_library(const Graph& graph, const LibrarySettings& settings) {
  const LibrarySources sources(graph, settings);
  return {LibraryBuilder(sources, settings).shared_library(), sources.header()};
}

}  // namespace quantc::library
