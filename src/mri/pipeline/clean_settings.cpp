#include "mri/pipeline/clean_settings.hpp"

#include "base/core/option_table.hpp"
#include "base/core/text.hpp"

namespace tracta::mri {

StepChoice::StepChoice(const std::optional<std::string>& only, const std::optional<std::string>& skip)
    : is_only(only.has_value()) {
  if (only && skip) throw UsageError("give either --only or --skip, not both.");
  is_wanted.fill(!is_only);
  const std::string list = only.value_or(skip.value_or(""));
  for (const std::string_view name : words(list, ", "))
    is_wanted[parse_choice(is_only ? "--only" : "--skip", name, kCleanStepNames)] = is_only;
  if (is_only && words(list, ", ").empty()) throw UsageError("--only names no step.");
}

}  // namespace tracta::mri
