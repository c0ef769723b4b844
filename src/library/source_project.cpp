#include "library/source_project.h"

#include "codegen/emit/emit.h"
#include "library/companions.h"
#include "support/text.h"

namespace quantc::library {
namespace {

constexpr const char* kProjectText = R"text({mark} for the target {target}.
#
#   cmake -S . -B build && cmake --build build --parallel && build/{prefix}-runner
#
# Or add_subdirectory() this folder, and link {prefix}::shared or {prefix}::static.
cmake_minimum_required(VERSION 3.18)
project(quantc_{prefix} LANGUAGES CXX)
find_package(Threads REQUIRED)
{machine_check}{setup}
{properties}
add_library(quantc_{prefix}_objects OBJECT {sources})
add_library(quantc_{prefix}_shared SHARED $<TARGET_OBJECTS:quantc_{prefix}_objects> src/{entry})
add_library(quantc_{prefix}_static STATIC $<TARGET_OBJECTS:quantc_{prefix}_objects>)
target_include_directories(quantc_{prefix}_objects PRIVATE src)
target_link_options(quantc_{prefix}_shared PRIVATE
  "-Wl,--version-script=${{CMAKE_CURRENT_SOURCE_DIR}}/src/{exports}" -Wl,-z,noexecstack -Wl,--as-needed)
foreach(kind shared static)
  add_library({prefix}::${{kind}} ALIAS quantc_{prefix}_${{kind}})
  set_target_properties(quantc_{prefix}_${{kind}} PROPERTIES OUTPUT_NAME {prefix})
  target_include_directories(quantc_{prefix}_${{kind}} INTERFACE .)
  target_link_libraries(quantc_{prefix}_${{kind}} PRIVATE {libraries}Threads::Threads)
endforeach()
add_library({prefix}::{prefix} ALIAS quantc_{prefix}_static)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  add_executable({prefix}-runner src/{runner})
  target_include_directories({prefix}-runner PRIVATE src)
  target_link_libraries({prefix}-runner PRIVATE $<LINK_ONLY:{prefix}::static>)
endif()

# The assembler includes these, which CMake cannot see.
set_source_files_properties(src/data.cpp PROPERTIES
  OBJECT_DEPENDS "${{CMAKE_CURRENT_SOURCE_DIR}}/src/{blob}")
set_source_files_properties(src/{runner} PROPERTIES
  OBJECT_DEPENDS "${{CMAKE_CURRENT_SOURCE_DIR}}/src/{checks}")
)text";

constexpr const char* kMachineCheckText = R"text(
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__{0}__ cstddef QUANTC_BUILDS_FOR_{0})
if(NOT QUANTC_BUILDS_FOR_{0})
  message(FATAL_ERROR "These sources need a 64-bit compiler for {0}. Build them on such a machine, "
                      "or start afresh with -DCMAKE_CXX_COMPILER={0}-linux-gnu-g++.")
endif()
)text";

}  // namespace

SourceFiles source_project(const LibrarySources& sources, const std::vector<Check>& checks) {
  std::vector<Unit> units = sources.units();
  std::vector<std::string> shared_sources;
  shared_sources.reserve(units.size());
  for (const Unit& unit : units) shared_sources.push_back("src/" + unit.source());
  units.insert(units.end(), {sources.entry_unit(), sources.runner_unit()});
  std::string properties;
  for (const Unit& unit : units) {
    properties +=
        fmt::format("set_source_files_properties(src/{} PROPERTIES COMPILE_FLAGS\n  \"{}\")\n",
                    unit.source(), join(unit.flags, " "));
  }
  const std::string& machine = sources.target().machine;
  using fmt::arg;
  SourceFiles files{{sources.prefix() + ".h", sources.header()}};
  files[kProjectFile] = fmt::format(
      fmt::runtime(kProjectText), arg("mark", kScriptMark), arg("target", sources.target().name),
      arg("prefix", sources.prefix()), arg("properties", properties),
      arg("machine_check",
          machine.empty() ? "" : fmt::format(fmt::runtime(kMachineCheckText), machine)),
      arg("setup", sources.rules().cmake_setup), arg("libraries", sources.cmake_libraries()),
      arg("sources", join(shared_sources, " ")), arg("entry", sources.entry_unit().source()),
      arg("runner", sources.runner_unit().source()), arg("exports", codegen::kExportsFile),
      arg("blob", codegen::kBlobFile), arg("checks", codegen::kChecksFile));
  for (const auto& [name, contents] : sources.files()) files["src/" + name] = contents;
  for (const auto& [name, contents] : sources.runner_files(checks)) files["src/" + name] = contents;
  return files;
}

}  // namespace quantc::library
