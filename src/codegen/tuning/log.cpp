#include "codegen/tuning/log.h"

#include <fstream>

#include "data/text_file.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc {
namespace {

constexpr const char* kFormat = "quantc.tuning";
constexpr int kVersion = 1;

}  // namespace

TuningLog TuningLog::read(const std::filesystem::path& path) {
  const std::string text = read_text(path);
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

std::string processor_name() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos)
      fields.emplace(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
  }
  // Virtual machines hide the name, so the numbers are needed too.
  std::vector<std::string> parts;
  if (fields.contains("model name")) parts.push_back(fields["model name"]);
  for (const char* key : {"cpu family", "model", "CPU implementer", "CPU part"}) {
    if (fields.contains(key)) parts.push_back(fmt::format("{} {}", key, fields[key]));
  }
  return parts.empty() ? "unknown" : join(parts, ", ");
}

}  // namespace quantc
