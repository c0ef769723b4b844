#include "data/masks.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::data {
namespace {

std::string name_of(const fs::path& path) {
  std::string stem = lower_case(path.stem().string());
  constexpr std::string_view kSuffix = "_mask";
  if (stem.ends_with(kSuffix)) stem.resize(stem.size() - kSuffix.size());
  return stem;
}

/// How many folders of the same names hold both, counted from the files up.
size_t shared_folders(fs::path a, fs::path b) {
  size_t count = 0;
  while ((a = a.parent_path()).has_filename() && a.filename() == (b = b.parent_path()).filename())
    ++count;
  return count;
}

}  // namespace

void attach_masks(const fs::path& folder, Dataset& data) {
  if (!fs::is_directory(folder))
    fail_input("--masks {}: there is no such folder; check the path", folder.string());
  std::map<std::string, std::vector<fs::path>> masks;
  for (const Sample& file : samples_below(folder)) {
    // Masks may lie among their images.
    if (extension_of(file.path) != ".jpg" && extension_of(file.path) != ".jpeg" &&
        is_image_file(file.path))
      masks[name_of(file.path)].push_back(file.path);
  }
  std::vector<Sample> masked;
  TakenFiles used;
  for (Sample sample : data.samples) {
    std::vector<fs::path> own = masks[lower_case(sample.path.stem().string())];
    std::erase_if(own, [&](const fs::path& mask) { return TakenFiles{mask}.holds(sample.path); });
    const auto nearness = [&](const fs::path& mask) { return shared_folders(mask, sample.path); };
    std::ranges::stable_sort(own, std::greater(), nearness);
    if (own.size() > 1 && nearness(own[0]) == nearness(own[1]))
      fail_input("{}: its mask may be {} or {}; keep one", sample.name(), own[0].string(),
                 own[1].string());
    if (own.empty()) continue;
    sample.label.reset();
    sample.boxes = nullptr;
    used.add(sample.mask = data.label_files.emplace_back(own[0]));
    masked.push_back(std::move(sample));
  }
  const auto is_mask = [&](const Sample& sample) { return used.holds(sample.path); };
  if (masked.empty())
    fail_input("{}: it has no PNG file with the name of an image, such as {}.png", folder.string(),
               printable(data.samples[0].path.stem().string()));
  if (const size_t left =
          data.samples.size() - masked.size() - std::ranges::count_if(data.samples, is_mask))
    log_warning("{}: leaving out {} with no mask", data.source.string(), counted(left, "image"));
  data.samples = std::move(masked);
}

DeepImage read_mask(const fs::path& path) {
  const std::string bytes = read_file(path);
  return concerning(path.string(), [&] {
    return std::visit(
        [](const auto& image) {
          DeepImage mask(image.height, image.width, 1);
          for (size_t i = 0; i < mask.pixels.size(); ++i) {
            const auto* pixel = &image.pixels[i * image.channels];
            if (image.channels >= 3 && (pixel[0] != pixel[1] || pixel[0] != pixel[2]))
              fail_input("it holds colours, not classes; save it as a grey or palette PNG");
            mask.pixels[i] = pixel[0];
          }
          return mask;
        },
        decode_picture(bytes, Levels::kAsStored));
  });
}

}  // namespace quantc::data
