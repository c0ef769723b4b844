#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/image/image.h"

namespace quantc::data {

struct Sample {
  std::filesystem::path path;
  std::optional<int64_t> label;
  std::optional<uint64_t> record = {};  ///< Where it starts, if `path` is a RecordIO file.
  std::optional<int64_t> row = {};      ///< If `path` holds a stack of samples.
  std::vector<std::filesystem::path> more_paths = {};  ///< For a model's further inputs.

  /// For messages.
  std::string name() const;
  std::string bytes() const;
  Image image() const;
  Picture picture() const;
};

/// The files of a data set. Nothing is decoded until a Feeder asks for it.
struct Dataset {
  std::filesystem::path source;
  std::vector<Sample> samples;  ///< Never empty; all images or all tensors; all labelled or none.
  /// What each label's sub-folder is called, if all have numbers for names.
  std::vector<int64_t> folder_numbers = {};
  /// The files that have had their warning. Copies share it.
  std::shared_ptr<std::set<std::string>> unreadable = std::make_shared<std::set<std::string>>();

  /// A folder, a list file, a RecordIO file, or a single image or tensor.
  static Dataset open(const std::filesystem::path& source);

  bool holds_tensors() const;
  bool is_labelled() const { return samples.front().label.has_value(); }
  /// All that it reads.
  std::vector<std::filesystem::path> files() const;
  /// The same order for the same seed, on every machine.
  void shuffle(uint64_t seed);
};

/// By its extension. It includes formats that we cannot decode, so that they get a warning.
bool is_image_file(const std::filesystem::path& path);

}  // namespace quantc::data
