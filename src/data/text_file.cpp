#include "data/text_file.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {

std::string read_text(const fs::path& path) {
  std::string text = read_file(path);
  const auto size = static_cast<int32_t>(std::min<size_t>(text.size(), INT32_MAX));
  int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  if (const char* encoding = ucnv_detectUnicodeSignature(text.data(), size, &mark, &status)) {
    const icu::UnicodeString decoded(&text[mark], size - mark, encoding);
    text.clear();
    decoded.toUTF8String(text);
  }
  if (text.find('\0') != std::string::npos)
    fail_input("{}: it is not a text file; save it as UTF-8", path.string());
  concerning(path.string(), [&] { refuse_lfs_pointer(text); });
  return text;
}

std::vector<std::string> read_lines(const fs::path& path) {
  const std::string text = read_text(path);
  std::vector<std::string> lines = split(text, text.find('\n') == std::string::npos ? '\r' : '\n');
  for (std::string& line : lines) line = std::string(trim(line));
  return lines;
}

}  // namespace quantc::data
