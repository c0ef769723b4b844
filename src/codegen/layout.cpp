#include "codegen/layout.h"

#include "ops/shape_rules.h"

namespace quantc {

kernels::Transposition Layouts::transposition(const Shape& shape, Form from, Form to) {
  const kernels::Transposition none{1, 1, extent_of(shape)};
  if ((from == Form::kPixels) == (to == Form::kPixels) || shape.size() < 3) return none;
  const int batch = extent_of(shape, 0, 1);
  const int channels = extent_of(shape, 1, 2);
  const int pixels = extent_of(shape, 2, shape.size());
  if (channels == 1 || pixels == 1) return none;
  return to == Form::kPixels ? kernels::Transposition{batch, channels, pixels}
                             : kernels::Transposition{batch, pixels, channels};
}

Plan::Buffer Layouts::define(const Value* value, Form form) {
  return held_[value][form] = plan_.add_activation(value->type.bytes());
}

Plan::Buffer Layouts::get(const Value* value, Form form) {
  if (value == nullptr) return {};
  auto& forms = held_[value];
  if (forms.empty() && value->constant() != nullptr)
    forms[Form::kPlain] = plan_.add_constant(value->constant()->bytes());
  if (forms.empty()) fail_internal("{} is read before it is computed", value->name());
  if (forms.contains(form)) return forms[form];

  const auto [from, source] = *forms.begin();
  const bool flips =
      value->dtype() == DType::kS8 && (from == Form::kPlain) != (form == Form::kPlain);
  const kernels::ConvertParams params{transposition(value->shape(), from, form), flips ? 128 : 0};
  if (!flips && params.shape.rows == 1) return forms[form] = source;
  const std::string name =
      fmt::format("convert<{}>", is_8bit(value->dtype()) ? "uint8_t" : "float");
  const Plan::Buffer converted = define(value, form);
  plan_.add_step(value->name(),
                 integer_kernel("convert.h", name, params,
                                task_count(value->type.count(), params.shape.runs())),
                 {source}, {converted});
  return converted;
}

}  // namespace quantc
