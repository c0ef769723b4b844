#pragma once

#include <string>

#include "data/dataset.h"

namespace quantc::testing {

/// Pixels that follow a fixed formula, so that other tools can make the same image.
data::Image patterned_image(int height, int width, int channels, int variant = 0);

inline data::Image read_image(const std::filesystem::path& path) {
  return data::Sample{path, {}}.image();
}

std::string encode_png(const data::Image& image);
/// At the best quality, with an EXIF orientation unless that is 0.
std::string encode_jpeg(const data::Image& image, int orientation = 0);

/// One record of a RecordIO file, split wherever it holds the magic word.
std::string encode_record(const std::vector<float>& labels, std::string_view image);

}  // namespace quantc::testing
