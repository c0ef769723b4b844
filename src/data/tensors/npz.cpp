#include "data/tensors/npz.h"

#include <zip.h>

#include <algorithm>

#include "data/tensors/npy.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {
namespace {

constexpr std::string_view kArraySuffix = ".npy";
constexpr uint64_t kMostArrayBytes = uint64_t{1} << 31;

}  // namespace

NpzFile::NpzFile(fs::path path)
    : path_(std::move(path)), archive_(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!fs::exists(path_)) fail_input("{}: there is no such file; check the path", path_.string());
  if (!archive_)
    fail_input("{}: it is not a .npz file, or it is cut short; save it again with numpy.savez",
               path_.string());
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* entry = zip_get_name(archive_.get(), i, 0);
    const std::string_view name = entry != nullptr ? entry : "";
    if (name.ends_with(kArraySuffix))
      keys_.emplace_back(name.substr(0, name.size() - kArraySuffix.size()));
  }
}

std::vector<std::string> NpzFile::keys_for(const std::vector<std::string>& ports) const {
  if (ports.size() == 1 && keys_.size() == 1) return keys_;
  const auto has = [&](const std::string& key) { return std::ranges::count(keys_, key) > 0; };
  std::vector<std::string> found;
  for (const std::string& port : ports) {
    found.push_back(has(port) ? port : fmt::format("arr_{}", found.size()));
    if (has(found.back())) continue;
    fail_input("{}: it has no array {}, only [{}]; name the arrays as the model does",
               path_.string(), quote(port), quote_all(keys_));
  }
  return found;
}

Shape NpzFile::shape(const std::string& key) const {
  return concerning(fmt::format("{}: array {}", path_.string(), quote(key)), [&] {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen(archive_.get(), (key + std::string(kArraySuffix)).c_str(), 0), zip_fclose);
    std::string start(kMostHeaderBytes, '\0');
    const zip_int64_t got = file ? zip_fread(file.get(), start.data(), start.size()) : -1;
    if (got < 0) fail_input("it is damaged; save the file again");
    return npy_shape(std::string_view(start).substr(0, got));
  });
}

Tensor NpzFile::read(const std::string& key) const {
  return concerning(fmt::format("{}: array {}", path_.string(), quote(key)), [&] {
    constexpr size_t kChunk = 1 << 20;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen(archive_.get(), (key + std::string(kArraySuffix)).c_str(), 0), zip_fclose);
    zip_stat_t stated{};
    zip_stat(archive_.get(), (key + std::string(kArraySuffix)).c_str(), 0, &stated);
    if (stated.size > kMostArrayBytes)
      fail_input("it is larger than the limit of {} bytes; save smaller feeds", kMostArrayBytes);
    // Read in chunks, since a damaged archive may claim any size.
    std::string bytes;
    for (zip_int64_t got = 1; got > 0;) {
      const size_t before = bytes.size();
      bytes.resize(before + kChunk);
      got = file ? zip_fread(file.get(), &bytes[before], kChunk) : -1;
      if (got < 0 || before + got > stated.size) fail_input("it is damaged; save the file again");
      bytes.resize(before + got);
    }
    return parse_npy(bytes);
  });
}

bool is_npz_file(const fs::path& path) { return extension_of(path) == ".npz"; }

}  // namespace quantc::data
