#include "data/text_file.h"

#include <iconv.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
namespace {

/// Empty if the bytes are not valid UTF-16.
std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* source = bytes.data();
  char* target = text.data();
  size_t source_left = bytes.size();
  size_t target_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    fail_system("this system cannot convert UTF-16; save the file as UTF-8");
  iconv(converter, &source, &source_left, &target, &target_left);
  iconv_close(converter);
  text.resize(source_left == 0 ? text.size() - target_left : 0);
  return text;
}

}  // namespace

std::string read_text(const fs::path& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text = read_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    text = from_utf16(std::move(text));
  if (text.find('\0') != std::string::npos)
    fail_input("{}: it is not a text file; save it as UTF-8", path.string());
  concerning(path.string(), [&] { refuse_lfs_pointer(text); });
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::vector<std::string> read_lines(const fs::path& path) {
  const std::string text = read_text(path);
  std::vector<std::string> lines = split(text, text.find('\n') == std::string::npos ? '\r' : '\n');
  for (std::string& line : lines) line = std::string(trim(line));
  return lines;
}

}  // namespace quantc
