#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantc::data {

/// What --labels names: a name to a line, a synset.txt, JSON, or a Python dict or list.
class ClassNames {
 public:
  /// An empty path gives no names.
  explicit ClassNames(std::filesystem::path path);

  /// One for each class, or none. Refuses a file that has another number of them.
  std::vector<std::string> for_classes(size_t classes) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;                 ///< Blank lines among them are empty.
  std::vector<std::string> names_without_hashes_;  ///< "#" or "#word" may be a name, or a comment.
};

}  // namespace quantc::data
