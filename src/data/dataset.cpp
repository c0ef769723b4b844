#include "data/dataset.h"

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "data/list_file.h"
#include "data/npy.h"
#include "support/error.h"
#include "support/files.h"

namespace quantc {
namespace {

struct Listing {
  std::vector<fs::path> files;  ///< Images and tensors only.
  std::vector<fs::path> folders;
};

/// Sorted, and without what operating systems and archivers leave behind.
Listing list_folder(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) fail_input("{}: cannot list it: {}", folder.string(), error.message());
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || name == "__MACOSX") continue;
    if (entry.is_directory(error)) {
      listing.folders.push_back(entry.path());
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
  for (std::vector<fs::path> pending{root}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    if (!visited.insert(fs::canonical(folder)).second) continue;
    const Listing listing = list_folder(folder);
    for (const fs::path& file : listing.files) samples.push_back({file, label});
    pending.insert(pending.end(), listing.folders.rbegin(), listing.folders.rend());
  }
}

std::vector<Sample> read_folder(const fs::path& folder) {
  std::vector<Sample> samples;
  std::set<fs::path> visited;
  const Listing top = list_folder(folder);
  if (!top.files.empty()) {
    add_tree(folder, std::nullopt, visited, samples);
    return samples;
  }
  visited.insert(fs::canonical(folder));
  int64_t label = 0;
  for (const fs::path& class_folder : top.folders) {
    if (!visited.contains(fs::canonical(class_folder)))
      add_tree(class_folder, label++, visited, samples);
  }
  return samples;
}

}  // namespace

bool is_image_file(const fs::path& path) {
  constexpr std::array<std::string_view, 14> kExtensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png",
                                                         ".bmp",  ".gif",  ".ppm",  ".pgm",  ".tif",
                                                         ".tiff", ".webp", ".heic", ".avif"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

Dataset Dataset::open(const fs::path& source) {
  std::error_code error;
  if (!fs::exists(source, error))
    fail_input("{}: there is no such folder or file; check the path", source.string());
  Dataset data{source, {}};
  if (fs::is_directory(source)) {
    data.samples = read_folder(source);
  } else if (is_image_file(source) || is_tensor_file(source)) {
    data.samples = {{source, {}}};
  } else {
    data.samples = read_list_file(source);
  }
  if (data.samples.empty()) {
    fail_input(
        "{}: it holds no images; give a folder of JPEG, PNG or .npy files, or a list of `path "
        "label`",
        source.string());
  }
  const auto odd = std::ranges::find_if(data.samples, [&](const Sample& sample) {
    return is_tensor_file(sample.path) != data.holds_tensors();
  });
  if (odd != data.samples.end()) {
    fail_input("{}: it mixes images and tensors, such as {} and {}; keep one kind", source.string(),
               data.samples[0].path.string(), odd->path.string());
  }
  return data;
}

bool Dataset::holds_tensors() const { return is_tensor_file(samples.front().path); }

void Dataset::shuffle(uint64_t seed) {
  // std::shuffle differs between standard libraries.
  std::mt19937_64 random(seed);
  for (size_t i = samples.size(); i > 1; --i) std::swap(samples[i - 1], samples[random() % i]);
}

}  // namespace quantc
