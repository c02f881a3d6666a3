#include "mri/pipeline/clean_pipeline.hpp"

#include <fmt/core.h>

#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/clean_step.hpp"
#include "mri/report/methods_section.hpp"

namespace tracta::mri {
namespace {

Verdict judge_cleaned(const CleanedScan& clean, const CleanSettings& settings,
                      const std::function<Provenance()>& provenance, Job& job) {
  const Cleaned& cleaned = clean.cleaned;
  FitStep step = fit_in_mask(cleaned.scan, {.maps = {Map::fa, Map::md, Map::rgb}, .mask = cleaned.mask}, job);
  step.check = clean.look.check;
  const QualityChecks checks(step, is_automatic_mask(settings.mask), clean.damage(), job);
  const std::vector sections{checks.gradients,
                             clean.section(step.fit),
                             checks.motion,
                             checks.maps,
                             checks.tissue,
                             checks.volumes,
                             methods_section(cleaning_methods(cleaned.steps))};
  const std::string device = fmt::format("{}, with {}", device_name(Host(job.execution).backend),
                                         count_of(thread_count(job.execution), "thread"));
  return give_verdict(cleaned.scan.header.path.filename(), checks, sections, device, provenance, job);
}

}  // namespace

CleanPipeline::CleanPipeline(CleanSettings settings, const std::optional<Path>& folder, std::string suffix,
                             Job& job)
    : settings_(std::move(settings)), job_(job) {
  // Every voxel is cleaned whatever the mask, which only says where the brain is.
  if (!settings_.mask.image && lower_case(settings_.mask.text) == "none") settings_.mask = {"auto"};
  if (!folder) return;
  job.outputs->hold_folder(*folder);
  refuse_other_kind(*folder, ResultKind::cleaned_scan);
  job.outputs->claim_folder(*folder);
  files_.emplace(*job.outputs, *folder, std::move(suffix));
  if (!settings_.steps.is_only) verdict_files_.emplace(*job.outputs, *folder);
}

CleanResult CleanPipeline::run(Scan scan, std::optional<Scan> reversed,
                               const std::function<Provenance()>& provenance) {
  CleanedScan clean = clean_scan(std::move(scan), std::move(reversed), settings_, job_);
  CleanResult result{.summary = clean.summary};
  if (files_) result.summary.add(files_->write(clean.cleaned, job_));
  if (!settings_.steps.is_only) {
    const Verdict& verdict = result.verdict.emplace(judge_cleaned(clean, settings_, provenance, job_));
    result.summary.add(verdict.summary);
    if (verdict_files_) result.summary.add(verdict_files_->write(verdict));
  }
  result.cleaned = std::move(clean.cleaned);
  return result;
}

}  // namespace tracta::mri
