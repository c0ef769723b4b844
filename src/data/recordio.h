#pragma once

#include <string>

#include "data/dataset.h"

// MXNet's RecordIO files of images, as im2rec writes them.

namespace quantc::data {

bool is_record_file(const std::filesystem::path& path);

/// Reads only the records' headers. The class is a record's label, or the first of its labels;
/// unless all are class numbers, the samples have none.
std::vector<Sample> list_records(const std::filesystem::path& path);

/// The encoded image of the record that starts at `offset`.
std::string read_record(const std::filesystem::path& path, uint64_t offset);

}  // namespace quantc::data
