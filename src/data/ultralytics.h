#pragma once

#include "data/dataset.h"

namespace quantc::data {

bool is_yaml_file(const std::filesystem::path& path);

/// Fills in a data set whose source is an Ultralytics YAML file. Its `download` is never run.
void read_ultralytics(Use use, Dataset& data);

/// Such a file's `names`.
std::vector<std::string> ultralytics_names(const std::filesystem::path& path);

}  // namespace quantc::data
