#include "data/dataset.h"

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <set>

#include "data/coco.h"
#include "data/list_file.h"
#include "data/masks.h"
#include "data/recordio.h"
#include "data/tensors/npy.h"
#include "data/ultralytics.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {
namespace {

struct Listing {
  std::vector<fs::path> files;  ///< Images and tensors only.
  std::vector<fs::path> folders;
};

constexpr std::array<std::string_view, 5> kClutter{"__MACOSX", "@eaDir", "$RECYCLE.BIN",
                                                   "System Volume Information", "lost+found"};

/// Whether it is a link to a folder that holds it.
bool leads_back(const fs::directory_entry& folder) {
  if (!folder.is_symlink()) return false;
  const fs::path target = fs::canonical(folder.path());
  const fs::path home = fs::canonical(folder.path().parent_path());
  return std::mismatch(target.begin(), target.end(), home.begin(), home.end()).first ==
         target.end();
}

/// Sorted, and without what operating systems and archivers leave behind.
Listing list_folder(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) fail_input("{}: cannot list it: {}", folder.string(), error.message());
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || std::ranges::count(kClutter, name) > 0) continue;
    if (entry.is_directory(error)) {
      if (!leads_back(entry)) listing.folders.push_back(entry.path());
    } else if (is_image_file(name) || is_tensor_file(name)) {
      listing.files.push_back(entry.path());
    }
  }
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.folders);
  return listing;
}

/// Adds all samples below `root`. `visited` stops links that lead back to a folder already read.
void add_tree(const fs::path& root, std::optional<int64_t> label, std::set<fs::path>& visited,
              std::vector<Sample>& samples) {
  for (std::deque<fs::path> pending{root}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    if (!visited.insert(fs::canonical(folder)).second) continue;
    const Listing listing = list_folder(folder);
    for (const fs::path& file : listing.files) samples.push_back({file, label});
    // Links come last, so that a second way to a folder does not change the order.
    for (auto next = listing.folders.rbegin(); next != listing.folders.rend(); ++next)
      fs::is_symlink(*next) ? pending.push_front(*next) : pending.push_back(*next);
  }
}

void read_folder(const fs::path& folder, Dataset& data) {
  std::vector<Sample>& samples = data.samples;
  std::set<fs::path> visited;
  const Listing top = list_folder(folder);
  if (!top.files.empty()) {
    return add_tree(folder, std::nullopt, visited, samples);
  }
  visited.insert(fs::canonical(folder));
  // All are claimed first, so that a link within one class cannot take another's images.
  std::vector<fs::path> classes;
  for (const fs::path& class_folder : top.folders) {
    if (visited.insert(fs::canonical(class_folder)).second) classes.push_back(class_folder);
  }
  for (size_t label = 0; label < classes.size(); ++label) {
    visited.erase(fs::canonical(classes[label]));
    add_tree(classes[label], label, visited, samples);
    if (const auto number = parse_number<uint32_t>(classes[label].filename().string()))
      data.folder_numbers.push_back(*number);
  }
  if (data.folder_numbers.size() != classes.size()) data.folder_numbers.clear();
}

}  // namespace

std::string Sample::name() const {
  if (row) return fmt::format("{}[{}]", path.string(), *row);
  return record ? fmt::format("{}, at byte {}", path.string(), *record) : path.string();
}

std::string Sample::bytes() const {
  if (!record) return read_file(path);
  return concerning(name(), [&] { return read_record(path, *record); });
}

Image Sample::image() const {
  const std::string encoded = bytes();
  return concerning(name(), [&] { return decode_image(encoded); });
}

Picture Sample::picture() const {
  const std::string encoded = bytes();
  return concerning(name(), [&] { return decode_picture(encoded); });
}

bool is_image_file(const fs::path& path) {
  constexpr std::array<std::string_view, 17> kExtensions{
      ".jpg", ".jpeg", ".jpe", ".jfif", ".png",  ".bmp",  ".gif",  ".ppm", ".pgm",
      ".pbm", ".pnm",  ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

std::vector<Sample> samples_below(const fs::path& folder) {
  std::set<fs::path> visited;
  std::vector<Sample> samples;
  add_tree(folder, std::nullopt, visited, samples);
  return samples;
}

Dataset Dataset::open(const fs::path& source, Use use, const DataOptions& options) {
  std::error_code error;
  if (!fs::exists(source, error))
    fail_input("{}: there is no such folder or file; check the path", source.string());
  Dataset data{source, {}};
  if (fs::is_directory(source)) {
    read_folder(source, data);
  } else if (extension_of(source) == ".json") {
    read_coco(use, options.images, data);
  } else if (is_yaml_file(source)) {
    read_ultralytics(use, data);
  } else if (is_record_file(source)) {
    data.samples = list_records(source);
  } else if (is_image_file(source) || is_tensor_file(source)) {
    data.samples = {{source, {}}};
  } else {
    data.samples = read_list_file(source);
  }
  if (data.samples.empty()) {
    fail_input(
        "{}: it holds no images; give a folder of images or .npy files, a list of `path label`, or "
        "a .rec file",
        source.string());
  }
  const auto odd = std::ranges::find_if(data.samples, [&](const Sample& sample) {
    return is_tensor_file(sample.path) != data.holds_tensors();
  });
  if (odd != data.samples.end()) {
    fail_input("{}: it mixes images and tensors, such as {} and {}; keep one kind", source.string(),
               data.samples[0].path.string(), odd->path.string());
  }
  if (use == Use::kMeasuring && !options.masks.empty()) attach_masks(options.masks, data);
  return data;
}

bool Dataset::holds_tensors() const { return is_tensor_file(samples.front().path); }

std::vector<fs::path> Dataset::files() const {
  std::vector<fs::path> paths = label_files;
  paths.push_back(source);
  for (const Sample& sample : samples) {
    if (sample.path != paths.back()) paths.push_back(sample.path);
    paths.insert(paths.end(), sample.more_paths.begin(), sample.more_paths.end());
  }
  return paths;
}

void Dataset::shuffle(uint64_t seed) {
  // std::shuffle differs between standard libraries.
  std::mt19937_64 random(seed);
  for (size_t i = samples.size(); i > 1; --i) std::swap(samples[i - 1], samples[random() % i]);
}

}  // namespace quantc::data
