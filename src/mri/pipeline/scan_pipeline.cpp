#include "mri/pipeline/scan_pipeline.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "base/core/threads.hpp"

namespace tracta::mri {
namespace {

std::string devices_used(const ScanResult& result, const Execution& execution) {
  const std::string &fit = result.fit.fit.device, &tracking = result.track.tracking.device;
  return fmt::format(
      "{}, with {}",
      fit == tracking ? fit : fmt::format("{} for the fit and {} for the fibres", fit, tracking),
      count_of(thread_count(execution), "thread"));
}

}  // namespace

ScanPipeline::ScanPipeline(ScanSettings settings, const std::optional<Path>& folder, Job& job)
    : job_(job), fit_(std::move(settings.fit)), plan_(plan_tracking(settings.track, job)) {
  fit_.options.maps = settings.maps.maps;
  fit_.options.maps.insert(fit_.options.maps.end(), {Map::fa, Map::md, Map::rgb, Map::v1, Map::tensor});
  if (!folder) return;
  map_files_.emplace(*job.outputs, *folder, std::move(settings.maps), std::move(settings.format),
                     job.execution);
  tracks_ = &job.outputs->create(*folder / "tracks.tck");
  verdict_files_.emplace(*job.outputs, *folder);
}

ScanResult ScanPipeline::run(Scan scan, const std::function<Provenance()>& provenance,
                             const FibreSink& observer) {
  try_load_acquisition(scan);
  ScanResult result{fit_scan(std::move(scan), fit_, job_)};
  result.summary = result.fit.summary;
  if (map_files_) result.summary.add(map_files_->write(result.fit, job_));

  FibreSample sample;
  const auto watch = [&](const FibreBatch& fibres) {
    sample.add(fibres);
    if (observer) observer(fibres);
  };
  const TensorInput tensors{result.fit.fit.maps.at(Map::tensor), result.fit.options.mask};
  result.track = FibreTracker(tensors, job_).track(plan_, tracks_, watch, job_);
  result.summary.add(result.track.summary);

  add_report(result, sample, provenance);
  return result;
}

void ScanPipeline::add_report(ScanResult& result, const FibreSample& sample,
                              const std::function<Provenance()>& provenance) {
  const FitStep& step = result.fit;
  const QualityChecks checks(step, is_automatic_mask(fit_.mask), {}, job_);
  const std::vector sections{checks.gradients,
                             checks.maps,
                             fibres_section(result.track.tracking, sample.fibres(), checks.scale()),
                             checks.tissue,
                             checks.volumes,
                             checks.motion};
  result.verdict = give_verdict(step.scan.header.path.filename(), checks, sections,
                                devices_used(result, job_.execution), provenance, job_);
  result.summary.add(result.verdict.summary);
  if (verdict_files_) result.summary.add(verdict_files_->write(result.verdict));
}

}  // namespace tracta::mri
