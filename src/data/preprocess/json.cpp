#include "support/json.h"

#include <cmath>

#include "data/image/resize.h"
#include "data/preprocess/preprocess.h"
#include "support/choice.h"

namespace quantc::data {
namespace {

constexpr int kVersion = 1;
constexpr int kLongestSide = 16384;

int read_integer(const Json& value) {
  const auto number = value.get<double>();
  if (number != std::trunc(number) || std::abs(number) > INT32_MAX)
    fail_input("{} is not a whole number", to_text(value));
  return static_cast<int>(number);
}

std::vector<double> read_numbers(const Json& value) {
  return value.is_array() ? value.get<std::vector<double>>() : std::vector{value.get<double>()};
}

ImageSize read_size(const Json& value) {
  if (!value.is_array()) return {read_integer(value), read_integer(value)};
  if (value.size() != 2) fail_input("it must be [height, width]");
  return {read_integer(value[0]), read_integer(value[1])};
}

void read_key(Preprocess& steps, const std::string& key, const Json& value) {
  if (key == "version") {
    if (value != kVersion) fail_input("{} is not known to this quantc; upgrade it", to_text(value));
  } else if (key == "fit") {
    value.get_to(steps.fit);
  } else if (key == "resize") {
    steps.resize = read_integer(value);
  } else if (key == "interpolation") {
    value.get_to(steps.interpolation);
  } else if (key == "crop") {
    steps.crop = read_size(value);
  } else if (key == "pad") {
    steps.pad = read_integer(value);
  } else if (key == "channel_order") {
    value.get_to(steps.channel_order);
  } else if (key == "scale") {
    value.get_to(steps.scale);
  } else if (key == "mean") {
    steps.mean = read_numbers(value);
  } else if (key == "std") {
    steps.std = read_numbers(value);
  } else if (key == "depth") {
    value.get_to(steps.depth);
  } else if (key == "layout") {
    value.get_to(steps.layout);
  } else {
    fail_input("there is no such key; check its spelling");
  }
}

}  // namespace

Preprocess Preprocess::from_json(const std::string& text) {
  return concerning(fmt::format("the metadata {}", kPreprocessKey), [&] {
    const Json json = parse_json_or_null(text);
    if (!json.is_object()) fail_input("it is not a JSON object; correct it, or give --preprocess");
    Preprocess steps;
    for (auto entry = json.begin(); entry != json.end(); ++entry) {
      try {
        concerning(quote(entry.key()), [&] { read_key(steps, entry.key(), entry.value()); });
      } catch (const Json::exception&) {
        fail_input("{} has a value of the wrong type", quote(entry.key()));
      }
    }
    try {
      steps.check();
    } catch (const Error& error) {
      fail_input("{}",
                 std::string_view(error.what()).substr(2));  // the key is the flag less its dashes
    }
    return steps;
  });
}

std::string Preprocess::to_json() const {
  Json json{{"version", kVersion}, {"fit", fit}};
  if (crop && fit == "crop" && resize > 0) json["resize"] = resize;
  json["interpolation"] = interpolation;
  if (crop) json["crop"] = {crop->height, crop->width};
  if (fit == "letterbox" || fit == "corner") json["pad"] = pad;
  json.update({{"channel_order", channel_order}, {"scale", scale}, {"mean", mean}, {"std", std}});
  if (!layout.empty()) json["layout"] = layout;
  if (!depth.empty()) json["depth"] = depth;
  return to_text(json);
}

void Preprocess::check() const {
  one_of({"crop", "stretch", "letterbox", "corner"}, "--fit", fit);
  choose(resize_filters(), "--interpolation", interpolation);
  one_of({"rgb", "bgr"}, "--channel-order", channel_order);
  if (!layout.empty()) one_of({"nchw", "nhwc"}, "--layout", layout);
  if (!depth.empty()) one_of({"scaled", "native"}, "--depth", depth);
  const auto check_range = [](std::string_view flag, int value, int least, int most) {
    if (value < least || value > most)
      fail_usage("{} cannot be {}; give {} to {}", flag, value, least, most);
  };
  check_range("--resize", resize, 0, kLongestSide);
  check_range("--pad", pad, 0, 255);
  if (crop) {
    for (const int side : {crop->height, crop->width}) check_range("--crop", side, 1, kLongestSide);
  }
  if (!std::isnormal(scale)) fail_usage("--scale must be a number other than 0");
  const auto check_channels = [](std::string_view flag, const std::vector<double>& values,
                                 bool divides) {
    if (values.size() != 1 && values.size() != 3 && values.size() != 4)
      fail_usage("{} takes one number, or one for each of three or four channels", flag);
    for (const double value : values) {
      if (!std::isfinite(value) || (divides && value == 0))
        fail_usage("{} cannot hold {}", flag, value);
    }
  };
  check_channels("--mean", mean, false);
  check_channels("--std", std, true);
}

}  // namespace quantc::data
