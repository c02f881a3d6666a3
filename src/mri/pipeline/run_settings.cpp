#include "mri/pipeline/run_settings.hpp"

#include <fmt/core.h>

#include <array>

#include "base/core/text.hpp"

namespace tracta::mri {

void RunSettings::skip(std::string_view list) {
  std::vector<std::string_view> names(kCleanStepNames.begin(), kCleanStepNames.end());
  names.insert(names.end(), {"clean", "bundles", "connectome", "cohort"});
  const std::array parts{&cleans, &finds_bundles, &connects, &joins_cohort};
  for (const std::string_view name : words(list, ", ")) {
    const std::size_t index = parse_choice("--skip", name, names);
    (index < kCleanStepNames.size() ? clean.steps.is_wanted[index]
                                    : *parts.at(index - kCleanStepNames.size())) = false;
  }
}

RunPlan::RunPlan(RunSettings chosen, Job& job) : settings(std::move(chosen)) {
  if (!settings.finds_bundles && !settings.bundles.empty())
    throw UsageError("give either --bundles or --skip bundles, not both.");
  if (!settings.cleans && (settings.clean.phase_encoding || settings.clean.readout_seconds))
    throw UsageError("--phase-encode and --readout serve the cleaning, which is skipped.");
  if (!settings.clean.mask.image && lower_case(settings.clean.mask.text) == "none")
    throw UsageError("--mask takes the brain here, so give auto or a file.");
  const bool has_atlas = settings.atlas || !settings.bundles.empty() || has_default_atlas();
  if (!has_atlas || (!settings.finds_bundles && !settings.connects)) return;
  bundles = plan_bundles(settings.atlas, settings.bundles, job);
  // The labels still need the registration.
  if (!settings.finds_bundles) bundles->wanted.clear();
  if (!settings.finds_bundles && !bundles->atlas->labels) bundles.reset();
}

nlohmann::json RunPlan::description() const {
  using Json = nlohmann::json;
  const CleanSettings& clean = settings.clean;
  Json skipped = Json::array();
  for (std::size_t step = 0; step < kCleanStepNames.size(); ++step) {
    if (!settings.cleans || !clean.steps.is_wanted[step]) skipped.push_back(kCleanStepNames[step]);
  }
  if (!settings.cleans) skipped.push_back("clean");
  if (!settings.finds_bundles) skipped.push_back("bundles");
  if (!settings.connects) skipped.push_back("connectome");
  return {{"version", TRACTA_VERSION},
          {"skip", skipped},
          {"seeds", settings.seeds},
          {"bmax", fmt::format("{}", settings.max_b)},
          {"fix_gradients", clean.table_check != TableCheck::skip},
          {"finds_reversed", clean.finds_reversed},
          {"phase_encode", clean.phase_encoding ? Json(*clean.phase_encoding) : Json()},
          {"readout", clean.readout_seconds ? Json(*clean.readout_seconds) : Json()},
          {"slice_axis", clean.slice_axis ? Json(*clean.slice_axis) : Json()},
          {"atlas", bundles ? Json(bundles->checksum) : Json()}};
}

Summary RunPlan::advice() const {
  if (bundles || !settings.finds_bundles) return {};
  return {
      {{"atlas", nullptr}},
      {"There is no atlas, so no tract was named and no connectome made. `tracta atlas install` adds one."}};
}

}  // namespace tracta::mri
