#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quantc::data {

/// What --labels names: a name to a line, a synset.txt, JSON, a Python dict or list, or an
/// Ultralytics YAML file.
class ClassNames {
 public:
  /// An empty path gives no names.
  explicit ClassNames(std::filesystem::path path);

  /// Those in JSON, or in a Python dict or list.
  static std::vector<std::string> in_literal(std::string_view text);

  size_t size() const { return names_.size(); }
  /// One for each class, or none. Refuses a file that has another number of them.
  std::vector<std::string> for_classes(size_t classes) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;                 ///< Blank lines among them are empty.
  std::vector<std::string> names_without_hashes_;  ///< "#" or "#word" may be a name, or a comment.
};

}  // namespace quantc::data
