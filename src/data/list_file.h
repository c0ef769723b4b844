#pragma once

#include "data/dataset.h"

namespace quantc::data {

/// Reads lines of `path label`, or of paths alone. Paths are relative to the list.
std::vector<Sample> read_list_file(const std::filesystem::path& list);

}  // namespace quantc::data
