#include "support/json.h"

namespace quantc::inline support {
namespace {

/// Follows a text without building it. The library's own callback takes quadratic time.
class NestingCheck final : public Json::json_sax_t {
 public:
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool enter() {
    constexpr int kDeepest = 64;
    if (++depth_ > kDeepest) fail_input("its JSON nests deeper than the limit of {}", kDeepest);
    return true;
  }

  int depth_ = 0;
};

}  // namespace

Json parse_json(std::string_view text) {
  NestingCheck check;
  Json::sax_parse(text, &check, Json::input_format_t::json, true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
}

Json parse_json_or_null(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace quantc::inline support
