// Writes Fashion-MNIST (Zalando Research, MIT licence) as PNG files for the demo: calib/ from the
// training set, and test/ with test.txt and classes.txt from the test set.

#include <png.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr size_t kSide = 28;
constexpr size_t kImageHeader = 16;
constexpr size_t kLabelHeader = 8;
constexpr size_t kCalibrationImages = 256;
constexpr size_t kTestImages = 10'000;

std::vector<unsigned char> read_idx(const fs::path& path, size_t header, size_t size) {
  std::vector<unsigned char> bytes(header + size);
  gzFile file = gzopen(path.c_str(), "rb");
  const bool whole = file != nullptr && gzfread(bytes.data(), bytes.size(), 1, file) == 1;
  gzclose(file);
  if (!whole)
    throw std::runtime_error(path.string() + ": cannot read it; install dataset-fashion-mnist");
  return {bytes.begin() + static_cast<ptrdiff_t>(header), bytes.end()};
}

void write_images(const fs::path& source, size_t count, const fs::path& folder) {
  const auto pixels = read_idx(source, kImageHeader, count * kSide * kSide);
  fs::create_directories(folder);
  for (size_t i = 0; i < count; ++i) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = image.height = kSide;
    image.format = PNG_FORMAT_GRAY;
    const fs::path path = folder / (std::to_string(i) + ".png");
    if (png_image_write_to_file(&image, path.c_str(), 0, &pixels[i * kSide * kSide], 0, nullptr) ==
        0) {
      throw std::runtime_error(path.string() + ": " + image.message);
    }
  }
}

void write_text(const fs::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error(path.string() + ": cannot write it");
}

void unpack(const fs::path& source, const fs::path& target, size_t test_images) {
  write_images(source / "train-images-idx3-ubyte.gz", kCalibrationImages, target / "calib");
  write_images(source / "t10k-images-idx3-ubyte.gz", test_images, target / "test");
  const auto labels = read_idx(source / "t10k-labels-idx1-ubyte.gz", kLabelHeader, test_images);
  std::string list;
  for (size_t i = 0; i < labels.size(); ++i)
    list += "test/" + std::to_string(i) + ".png " + std::to_string(labels[i]) + '\n';
  write_text(target / "test.txt", list);
  write_text(
      target / "classes.txt",
      "T-shirt/top\nTrouser\nPullover\nDress\nCoat\nSandal\nShirt\nSneaker\nBag\nAnkle boot\n");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: unpack-fashion-mnist SOURCE_FOLDER TARGET_FOLDER [TEST_IMAGES]\n";
    return 2;
  }
  try {
    unpack(argv[1], argv[2], argc == 4 ? std::stoul(argv[3]) : kTestImages);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
