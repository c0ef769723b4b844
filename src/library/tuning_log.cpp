#include "library/tuning_log.h"

#include "data/text_file.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::library {
namespace {

constexpr const char* kFormat = "quantc.tuning";
constexpr int kVersion = 1;

}  // namespace

TuningLog TuningLog::read(const std::filesystem::path& path) {
  const std::string text = data::read_text(path);
  return concerning(path.string(), [&] {
    try {
      const Json json = parse_json(text);
      if (!json.is_object() || json.value("format", Json()) != kFormat)
        fail_input("it is not a tuning log; give --tuning-log another file name");
      if (json.at("version") != kVersion)
        fail_input("its version {} is not known to this quantc; upgrade quantc",
                   to_text(json["version"]));
      return TuningLog{json.at("processors").get<std::map<std::string, Targets>>()};
    } catch (const Json::exception& error) {
      fail_input("it is not a valid tuning log; mend it, or delete it and --tune again ({})",
                 printable(error.what()));
    }
  });
}

std::string TuningLog::to_json() const {
  return to_text(Json{{"format", kFormat}, {"version", kVersion}, {"processors", processors}}, 2) +
         "\n";
}

}  // namespace quantc::library
