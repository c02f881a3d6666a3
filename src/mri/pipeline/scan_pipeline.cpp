#include "mri/pipeline/scan_pipeline.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "mri/volume/brain_size.hpp"

namespace tracta::mri {
namespace {

/// The scan without the directions of the volumes that the fit left out.
Dwi as_fitted(const FitStep& step) {
  Dwi dwi = step.scan.dwi();
  for (Gradient& gradient : dwi.gradients) {
    if (gradient.b > step.options.max_b) gradient = {.b = gradient.b};
  }
  return dwi;
}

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
  report_ = &job.outputs->create(*folder / "report.html");
}

ScanResult ScanPipeline::run(Scan scan, const std::function<Provenance()>& provenance,
                             const FibreSink& observer) {
  ScanResult result{fit_scan(std::move(scan), fit_, job_)};
  result.summary = result.fit.summary;
  if (map_files_) result.summary.add(map_files_->write(result.fit, job_));

  FibreSample sample;
  const auto watch = [&](const FibreBatch& fibres) {
    sample.add(fibres);
    if (observer) observer(fibres);
  };
  const TensorInput tensors{result.fit.fit.maps.at(Map::tensor), result.fit.options.mask};
  result.track = TensorTracker(tensors, job_).track(plan_, tracks_, watch, job_);
  result.summary.add(result.track.summary);

  add_report(result, sample, provenance);
  return result;
}

void ScanPipeline::add_report(ScanResult& result, const FibreSample& sample,
                              const std::function<Provenance()>& provenance) {
  const FitStep& step = result.fit;
  const Dwi dwi = as_fitted(step);
  auto& figures = result.summary.figures["report"];
  const ScanReport report = job_.timed("report", [&] {
    const Mask mask = mask_on_grid(step.options.mask, dwi.image.grid);
    const ScanResiduals residuals = volume_residuals(dwi, mask, job_.execution);
    figures["outlier_volumes"] = outliers_of(residuals);
    const double scale = brain_scale(dwi.image.grid, step.options.mask.get());
    const std::vector sections{gradients_section(step.check), maps_section(dwi, mask, step.fit, scale),
                               fibres_section(result.track.tracking, sample.fibres(), scale),
                               tissue_section(step.fit), volumes_section(dwi, residuals)};
    return join_sections(sections, job_.execution);
  });

  Provenance made = provenance();
  for (std::string& warning : made.warnings) warning = job_.outputs->without_folders(warning);
  result.report_html = scan_report_html(step.scan.header.path.filename().string(), describe_scan(dwi), report,
                                        devices_used(result, job_.execution), made);
  const plot::Finding verdict = plot::overall_verdict(report.findings, !made.warnings.empty());
  figures["verdict"] = level_name(verdict.level);
  for (const auto& [topic, level, headline, detail] : report.findings) {
    figures["checks"].push_back(
        {{"topic", topic}, {"level", level_name(level)}, {"headline", headline}, {"detail", detail}});
  }
  if (report_ == nullptr) return;
  report_->write(result.report_html);
  result.summary.lines.push_back(
      fmt::format("Wrote {}. {} {}", report_->destination().string(), verdict.headline, verdict.detail));
}

}  // namespace tracta::mri
