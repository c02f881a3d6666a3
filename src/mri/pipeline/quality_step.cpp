#include "mri/pipeline/quality_step.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mri/dwi/gradients.hpp"
#include "mri/report/mask_finding.hpp"
#include "mri/report/scan_findings.hpp"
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

double highest_b(std::span<const Gradient> gradients) {
  double highest = 0;
  for (const Gradient& gradient : gradients)
    highest = std::max(highest, is_informative(gradient) ? gradient.b : 0);
  return highest;
}

std::string_view status_of(plot::Level level) {
  return std::array{"usable", "unchecked", "care", "unusable"}[static_cast<std::size_t>(level)];
}

nlohmann::ordered_json quality_of(const ScanReport& report, const plot::Finding& verdict,
                                  std::span<const std::string> warnings) {
  using Json = nlohmann::ordered_json;
  Json quality{{"verdict", verdict.level == plot::Level::unknown ? "usable" : status_of(verdict.level)},
               {"notice", "Tracta is for research, not diagnosis."}};
  for (const Check& check : report.checks) {
    for (const Measure& measure : check.measures) {
      Json thresholds = Json::object();
      const auto& [care_below, care_above, unusable_below, unusable_above] = measure.limits;
      for (const auto& [name, limit] : {std::pair{"care_below", care_below},
                                        {"care_above", care_above},
                                        {"unusable_below", unusable_below},
                                        {"unusable_above", unusable_above}}) {
        if (limit) thresholds[name] = to_figures(*limit, 4);
      }
      quality["checks"][measure.name] = {
          {"topic", check.topic},
          {"status", status_of(measure.level())},
          {"figure", measure.figure ? Json(to_figures(*measure.figure, 6)) : Json()},
          {"unit", measure.unit},
          {"threshold", thresholds}};
    }
    quality["findings"].push_back({{"topic", check.topic},
                                   {"status", status_of(check.level)},
                                   {"headline", check.headline},
                                   {"detail", check.detail}});
  }
  quality["warnings"] = std::vector(warnings.begin(), warnings.end());
  return quality;
}

}  // namespace

QualityChecks::QualityChecks(const FitStep& step, bool has_automatic_mask, const KnownDamage& known,
                             const Job& job)
    : dwi_(as_fitted(step)),
      mask_(mask_on_grid(step.options.mask, dwi_.image.grid)),
      scale_(brain_scale(dwi_.image.grid, step.options.mask.get())) {
  const Execution on_cpu{.device = job.execution.device == "reference" ? "reference" : "cpu",
                         .threads = job.execution.threads,
                         .cancel = job.execution.cancel};
  const Host host(on_cpu);
  job.timed("quality", [&] {
    // A user's mask may be one small region, or the whole grid, and neither shows what befell the head.
    const auto brain =
        has_automatic_mask ? step.options.mask : std::make_shared<const Mask>(brain_mask(dwi_, on_cpu));
    const FitResult of_brain = has_automatic_mask ? step.fit
                                                  : fit_tensors(dwi_,
                                                                {.method = step.options.method,
                                                                 .max_b = step.options.max_b,
                                                                 .maps = {Map::fa, Map::md},
                                                                 .mask = brain},
                                                                on_cpu);
    const double head_scale = brain_scale(brain->grid, brain.get());

    if (known.motion == nullptr) surveyed_ = survey_motion(dwi_, *brain, host);

    gradients = gradients_section(step.check);
    const std::array<std::function<void()>, 3> parts{
        [&] {
          residuals_ = volume_residuals(dwi_, mask_, {.threads = 1, .cancel = on_cpu.cancel});
          volumes = volumes_section(dwi_, residuals_);
        },
        [&] {
          tissue = tissue_section(step.fit, of_brain, highest_b(dwi_.gradients), head_scale);
          tissue.checks.push_back(known.noise ? *known.noise
                                              : noise_finding(signal_to_noise(dwi_, *brain, host.alone())));
        },
        [&] {
          maps = maps_section(
              dwi_, mask_, step.fit,
              mask_finding(mask_, has_automatic_mask, field_of_view(dwi_.image), step.fit, scale_));
        }};
    host.for_each(parts.size(), [&](std::size_t part, unsigned) { parts[part](); });
    motion = known.motion != nullptr ? motion_section(*known.motion, Damage::was_corrected, head_scale)
                                     : motion_section(surveyed_, Damage::remains, head_scale);
  });
}

Verdict give_verdict(const std::string& title, const QualityChecks& checks, std::span<const Section> sections,
                     std::string_view devices, const std::function<Provenance()>& provenance,
                     const Job& job) {
  const ScanReport report = job.timed("report", [&] { return join_sections(sections, job.execution); });
  Provenance made = provenance();
  for (std::string& warning : made.warnings) warning = job.outputs->without_folders(warning);
  const plot::Finding overall = plot::overall_verdict(report.findings(), !made.warnings.empty());
  Verdict verdict{scan_report_html(title, describe_scan(checks.dwi()), report, devices, made),
                  quality_of(report, overall, made.warnings)
                          .dump(2, ' ', false, nlohmann::json::error_handler_t::replace) +
                      "\n",
                  fmt::format("{} {}", overall.headline, overall.detail)};
  auto& figures = verdict.summary.figures["report"];
  figures["outlier_volumes"] = outliers_of(checks.residuals());
  figures["verdict"] = level_name(overall.level);
  for (const Check& check : report.checks) {
    figures["checks"].push_back({{"topic", check.topic},
                                 {"level", level_name(check.level)},
                                 {"headline", check.headline},
                                 {"detail", check.detail}});
  }
  if (std::ranges::any_of(report.checks, [](const Check& check) {
        return check.detail.find("dwi clean") != std::string::npos;
      }))
    verdict.words += " `tracta dwi clean` corrects motion, eddy currents and dropout.";
  return verdict;
}

VerdictFiles::VerdictFiles(Outputs& outputs, const Path& folder)
    : report_(outputs.create(folder / "report.html")), quality_(outputs.create(folder / "quality.json")) {}

Summary VerdictFiles::write(const Verdict& verdict) const {
  report_.write(verdict.report_html);
  quality_.write(verdict.quality_json);
  return {.lines = {fmt::format("Wrote {}. {}", report_.destination().string(), verdict.words)}};
}

}  // namespace tracta::mri
