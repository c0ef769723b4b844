#pragma once

#include <string>
#include <vector>

#include "quantc/eval.h"
#include "support/json.h"

// Pieces that several commands' reports share.

namespace quantc::report {

/// Rows of cells, printed in aligned columns.
class Table {
 public:
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// Adds a cell to the last row.
  void extend(std::string cell) { rows_.back().push_back(std::move(cell)); }
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

/// "25.6 MB".
std::string size_text(size_t bytes);
std::string text_of(const TensorInfo& tensor);
std::string text_of(const EngineInfo& engine);
void add_tensors(Table& table, const std::string& heading, const std::vector<TensorInfo>& tensors);
/// Lists at most `most_nodes` of the float nodes.
void add_coverage(Table& table, const Coverage& coverage, size_t most_nodes);
/// What follows its percentage.
const char* agreement_text(const EvalResult& result);
void add_evaluation(Table& table, const EvalResult& result);
/// The flags that leave the first few `layers` in float, quoted for a shell.
std::string keep_float_line(const std::vector<LayerError>& layers);

Json json_of(const EvalResult& result);
Json json_of(const TensorInfo& tensor);
Json json_of(const std::vector<TensorInfo>& tensors);
Json json_of(const EngineInfo& engine);
Json json_of(const Coverage& coverage);
/// Null for empty text.
Json parsed_or_null(const std::string& text);

}  // namespace quantc::report
