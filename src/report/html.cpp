#include "report/html.h"

#include "support/text.h"

namespace quantc::report {

std::string Html::escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool is_special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    result += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return result;
}

}  // namespace quantc::report
