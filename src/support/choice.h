#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace quantc::inline support {

/// The entry of `table` whose `name` is `word`. Anything else is wrong usage of `option`.
template <class Table>
const auto& choose(const Table& table, std::string_view option, std::string_view word) {
  std::vector<std::string> names;
  for (const auto& entry : table) {
    if (entry.name == word) return entry;
    names.emplace_back(entry.name);
  }
  fail_usage("{} cannot be {}; choose from {}", option, quote(word), join(names, ", "));
}

/// Returns `word` if it is one of `words`.
inline std::string one_of(std::initializer_list<std::string_view> words, std::string_view option,
                          std::string_view word) {
  struct Entry {
    std::string_view name;
  };
  std::vector<Entry> table;
  for (const std::string_view name : words) table.push_back({name});
  return std::string(choose(table, option, word).name);
}

}  // namespace quantc::inline support
