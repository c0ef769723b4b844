#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/image/image.h"
#include "quantc/options.h"

namespace quantc::data {

struct TrueBox {
  double x;
  double y;
  double width;
  double height;
  uint32_t category;  ///< Its position in the data set's list.
  bool is_crowd = false;
};

/// What an image is known to hold.
struct TrueBoxes {
  std::vector<TrueBox> boxes = {};
  /// The image's size in the boxes' units: 1 for shares of it, and 0 if the data set does not say.
  double width = 0;
  double height = 0;
  uint32_t rank = 0;  ///< Among the images' ids, which break ties between scores.
};

struct Category {
  int64_t id;
  std::string name;  ///< May be empty.
  bool has_boxes = false;
  bool is_parent = false;  ///< Of others.
};

struct Sample {
  std::filesystem::path path;
  std::optional<int64_t> label;
  std::optional<uint64_t> record = {};  ///< Where it starts, if `path` is a RecordIO file.
  std::optional<int64_t> row = {};      ///< If `path` holds a stack of samples.
  std::vector<std::filesystem::path> more_paths = {};  ///< For a model's further inputs.
  std::shared_ptr<const TrueBoxes> boxes = {};
  std::filesystem::path mask = {};

  /// For messages.
  std::string name() const;
  std::string bytes() const;
  Image image() const;
  Picture picture() const;
};

/// Calibration takes a YAML file's `train` images, and reads no boxes or masks.
enum class Use { kCalibration, kMeasuring };

/// The files of a data set. Nothing is decoded until a Feeder asks for it.
struct Dataset {
  std::filesystem::path source;
  std::vector<Sample> samples;  ///< Never empty; all images or all tensors; all labelled or none.
  /// What each label's sub-folder is called, if all have numbers for names.
  std::vector<int64_t> folder_numbers = {};
  /// The files that have had their warning. Copies share it.
  std::shared_ptr<std::set<std::string>> unreadable = std::make_shared<std::set<std::string>>();

  std::vector<Category> categories = {};  ///< Of its boxes, in the order of their ids.
  bool has_own_ids = false;               ///< They need not count from 0.
  std::vector<std::filesystem::path> label_files = {};

  /// A folder, a list, RecordIO, COCO or Ultralytics file, or a single image or tensor.
  static Dataset open(const std::filesystem::path& source, Use use = Use::kCalibration,
                      const DataOptions& options = {});

  bool holds_tensors() const;
  bool is_labelled() const { return samples.front().label.has_value(); }
  bool has_boxes() const { return samples.front().boxes != nullptr; }
  bool has_masks() const { return !samples.front().mask.empty(); }
  /// All that it reads.
  std::vector<std::filesystem::path> files() const;
  /// The same order for the same seed, on every machine.
  void shuffle(uint64_t seed);
};

/// All images and tensors below `folder`, sorted.
std::vector<Sample> samples_below(const std::filesystem::path& folder);

/// By its extension. It includes formats that we cannot decode, so that they get a warning.
bool is_image_file(const std::filesystem::path& path);

}  // namespace quantc::data
