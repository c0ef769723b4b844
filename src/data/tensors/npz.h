#pragma once

#include <filesystem>
#include <memory>

#include "ir/signature.h"
#include "ir/tensor.h"

struct zip;

namespace quantc::data {

/// NumPy's archive of named arrays, compressed or not. Complaints name the file.
class NpzFile {
 public:
  explicit NpzFile(std::filesystem::path path);

  /// The key that holds each of `ports`: its own name, or arr_N as numpy.savez calls unnamed
  /// arrays. A single array suits a single port whatever its name.
  std::vector<std::string> keys_for(const std::vector<std::string>& ports) const;
  Shape shape(const std::string& key) const;
  Tensor read(const std::string& key) const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> keys_;
};

bool is_npz_file(const std::filesystem::path& path);

}  // namespace quantc::data
