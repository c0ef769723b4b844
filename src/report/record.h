#pragma once

#include "quantc/eval.h"
#include "support/files.h"

namespace quantc::report {

/// What --record names: a table with a row for each run, as CSV or Markdown.
class Record {
 public:
  /// An empty path records nothing. Ahead of any work, this refuses a file that could not take a
  /// row, or is one of the command's `other_files`.
  Record(std::filesystem::path path, const TakenFiles& other_files);

  /// `settings` is the JSON that `quantize` stored with the model, or empty.
  void add(const std::filesystem::path& model, const std::string& settings,
           const EvalResult& result, bool is_gated) const;

 private:
  std::filesystem::path path_;
};

}  // namespace quantc::report
