#pragma once

#include <optional>

#include "library/sources.h"
#include "support/files.h"

namespace quantc::library {

/// Compiles a model's sources once, for as many forms as are asked for, or finds those in the
/// cache. Each function returns a file's bytes.
class LibraryBuilder {
 public:
  /// Both must outlive it.
  LibraryBuilder(const LibrarySources& sources, const LibrarySettings& settings)
      : sources_(sources), settings_(settings) {}

  /// A DLL holds its file's name.
  std::string shared_library(const std::string& dll = "");
  std::string static_library();
  /// For the DLL of that file name.
  std::string import_library(const std::string& dll) const;
  /// An executable, which needs no library of the model's.
  std::string runner(const std::vector<Check>& checks);

 private:
  using Arguments = std::vector<std::string>;
  Arguments with_libraries(Arguments own) const;
  /// With no `link` arguments, the result is an archive.
  std::string build(const std::optional<Unit>& own_unit, const SourceFiles& own_files,
                    const Arguments& link, const std::string& name = "");
  /// Returns the names of the objects.
  Arguments compile(const std::vector<Unit>& units, const SourceFiles& own_files);
  void compile(const Unit& unit) const;

  const LibrarySources& sources_;
  const LibrarySettings& settings_;
  std::optional<TemporaryDirectory> folder_;
};

struct BuiltLibrary {
  std::string binary;  ///< A shared library.
  std::string header;
};

BuiltLibrary build_library(const Graph& graph, const LibrarySettings& settings);

}  // namespace quantc::library
