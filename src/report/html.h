#pragma once

#include <fmt/core.h>

#include <string>
#include <type_traits>
#include <vector>

namespace quantc::report {

/// Text that is safe to put in a page. Only markup() makes it, so a name can never become a tag.
class Html {
 public:
  const std::string& text() const { return text_; }
  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  /// `format` is our own markup. Arguments are escaped, unless they are numbers or Html.
  template <size_t Size, class... Args>
  friend Html markup(const char (&format)[Size], const Args&... args);

 private:
  static std::string escaped(std::string_view text);

  template <class T>
  static auto safe(const T& value) {
    if constexpr (std::is_same_v<T, Html>) {
      return value.text_;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return escaped(value);
    }
  }

  std::string text_;
};

template <size_t Size, class... Args>
Html markup(const char (&format)[Size], const Args&... args) {
  Html html;
  html.text_ = fmt::format(fmt::runtime(format), Html::safe(args)...);
  return html;
}

}  // namespace quantc::report
