#include "codegen/emit/description.h"

#include "quantc/version.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::codegen {
namespace {

Json write_signature(const Signature& signature) {
  Json list = Json::array();
  for (const auto& [name, type, dims, bounded, is_ranked] : signature) {
    Json names(type.shape.size(), nullptr);
    for (size_t i = 0; i < dims.size(); ++i) names[i] = dims[i].empty() ? Json() : Json(dims[i]);
    list.push_back(
        {{"name", name}, {"dtype", info(type.dtype).name}, {"shape", type.shape}, {"dims", names}});
    if (!bounded.empty()) list.back()["bounded"] = bounded;
    if (is_ranked) list.back()["ranked"] = true;
  }
  return list;
}

Signature read_signature(const Json& list) {
  Signature signature;
  for (const Json& entry : list) {
    const auto name = entry.at("dtype").get<std::string>();
    const auto dtypes = all_dtypes();
    const auto dtype = std::ranges::find(dtypes, name, &DTypeInfo::name);
    if (dtype == dtypes.end())
      fail_input("it uses the element type {}; upgrade quantc", quote(name));
    signature.push_back(
        {entry.at("name").get<std::string>(), {dtype->dtype, entry.at("shape").get<Shape>()}});
    std::vector<std::string>& dims = signature.back().dims;
    for (const Json& axis : entry.value("dims", Json::array()))
      dims.push_back(axis.is_null() ? "" : axis.get<std::string>());
    dims.resize(signature.back().type.shape.size());
    signature.back().bounded = entry.value("bounded", std::vector<size_t>());
    signature.back().is_ranked = entry.value("ranked", false);
  }
  return signature;
}

}  // namespace

std::string Description::to_json() const {
  return to_text(Json{{"inputs", write_signature(inputs)},
                      {"outputs", write_signature(outputs)},
                      {"target", target},
                      {"exact", exact},
                      {"preprocess", preprocess.empty() ? Json() : Json::parse(preprocess)},
                      {"settings", parse_json_or_null(settings)},
                      {"task", parse_json_or_null(task)},
                      {"quantc_version", version()},
                      {"model_sha256", model_sha256.empty() ? Json() : Json(model_sha256)}});
}

Description Description::from_json(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    return {read_signature(json.at("inputs")),
            read_signature(json.at("outputs")),
            json.at("target").get<std::string>(),
            json.at("exact").get<bool>(),
            json.at("preprocess").is_null() ? "" : to_text(json["preprocess"]),
            json.value("settings", Json()).is_null() ? "" : to_text(json["settings"]),
            json.value("task", Json()).is_null() ? "" : to_text(json["task"])};
  } catch (const Json::exception&) {
    fail_input("its description is damaged; compile the model again");
  }
}

}  // namespace quantc::codegen
