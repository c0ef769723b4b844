#include "data/recordio.h"

#include <cmath>
#include <fstream>

#include "support/bytes.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

namespace quantc::data {
namespace {

constexpr std::string_view kRecordMagic = "\x0a\x23\xd7\xce";

/// What precedes the image. A `label_count` above 0 says that so many floats follow.
struct RecordHeader {
  uint32_t label_count;
  float label;
  uint64_t ids[2];
};

/// A record is one part or several. The writer splits it wherever its bytes hold the magic word,
/// and leaves that word out.
class RecordFile {
 public:
  explicit RecordFile(const fs::path& path) : file_(path, std::ios::binary) {
    std::error_code error;
    size_ = fs::file_size(path, error);
    if (error || !file_) fail_input("cannot open it; check the path");
  }

  uint64_t size() const { return size_; }

  /// At most the first `wanted` bytes of the record at `offset`, which moves on to the next record.
  std::string read(uint64_t& offset, size_t wanted) {
    enum Part { kWhole, kFirst, kMiddle, kLast };
    std::string record;
    for (bool is_first = true;; is_first = false) {
      const std::string head = bytes_at(offset, 8);
      const auto word = value_at<uint32_t>(head, 4);
      const uint32_t part = word >> 29;
      const uint32_t length = word & ((1U << 29) - 1);
      if (!head.starts_with(kRecordMagic) || part > kLast || is_first != (part <= kFirst) ||
          offset + 8 + length > size_) {
        if (offset == 0) refuse_lfs_pointer(bytes_at(0, 64));
        fail_input("it is not a RecordIO file, or it is damaged or cut short at byte {}", offset);
      }
      if (!is_first && record.size() < wanted) record += kRecordMagic;
      if (record.size() < wanted)
        record += bytes_at(offset + 8, std::min<size_t>(length, wanted - record.size()));
      offset += 8 + (length + 3) / 4 * 4;
      if (part == kWhole || part == kLast) return record;
    }
  }

 private:
  /// Fewer at the file's end.
  std::string bytes_at(uint64_t offset, size_t count) {
    std::string bytes(count, '\0');
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(bytes.data(), static_cast<std::streamsize>(count));
    bytes.resize(file_.gcount());
    return bytes;
  }

  std::ifstream file_;
  uint64_t size_ = 0;
};

std::optional<int64_t> class_of(std::string_view record) {
  const auto header = value_at<RecordHeader>(record, 0);
  const float label =
      header.label_count == 0 ? header.label : value_at<float>(record, sizeof header);
  const bool is_class = label >= 0 && label < 0x1p24F && label == std::floor(label);
  return is_class ? std::optional(static_cast<int64_t>(label)) : std::nullopt;
}

}  // namespace

bool is_record_file(const fs::path& path) { return extension_of(path) == ".rec"; }

std::vector<Sample> list_records(const fs::path& path) {
  return concerning(path.string(), [&] {
    RecordFile file(path);
    std::vector<Sample> samples;
    bool has_classes = true;
    for (uint64_t offset = 0; offset < file.size();) {
      Sample& sample = samples.emplace_back(Sample{path, {}, offset});
      sample.label = class_of(file.read(offset, sizeof(RecordHeader) + sizeof(float)));
      has_classes = has_classes && sample.label;
    }
    if (has_classes) return samples;
    log_info("{}: its labels are not all class numbers, so none is used", path.string());
    for (Sample& sample : samples) sample.label.reset();
    return samples;
  });
}

std::string read_record(const fs::path& path, uint64_t offset) {
  std::string record = RecordFile(path).read(offset, SIZE_MAX);
  const uint64_t before_image =
      sizeof(RecordHeader) + sizeof(float) * value_at<RecordHeader>(record, 0).label_count;
  if (record.size() < before_image) fail_input("the record holds no image");
  return record.erase(0, before_image);
}

}  // namespace quantc::data
