#include "app/mri/dti_run_report.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "base/core/threads.hpp"

namespace tracta::app {
namespace {

std::string devices_used(const Session& session, const mri::ScanStudy& study) {
  const std::string &fit = study.fit.device, &tracking = study.tracking.device;
  const unsigned threads = thread_count(session.execution());
  return fmt::format(
      "{}, with {}",
      fit == tracking ? fit : fmt::format("{} for the fit and {} for the fibres", fit, tracking),
      count_of(threads, "thread"));
}

}  // namespace

void write_report(Session& session, OutputFile& file, const Path& scan, const mri::ScanStudy& study) {
  const mri::ScanReview review =
      session.timed("report", [&] { return mri::review_scan(study, session.execution()); });
  file.write(mri::scan_report_html(review, {.scan_name = scan.string(),
                                            .command = session.command_line(),
                                            .version = TRACTA_VERSION,
                                            .device = devices_used(session, study),
                                            .stage_seconds = session.stage_seconds(),
                                            .warnings = session.warnings()}));

  const plot::Finding verdict = plot::overall_verdict(review.findings, !session.warnings().empty());
  Json& summary = session.summary()["report"];
  summary = {{"verdict", plot::level_name(verdict.level)}, {"outlier_volumes", review.outlier_volumes}};
  for (const auto& [topic, level, headline, detail] : review.findings) {
    summary["checks"].push_back(
        {{"topic", topic}, {"level", plot::level_name(level)}, {"headline", headline}, {"detail", detail}});
  }
  session.say(fmt::format("Wrote {}. {} {}", file.destination().string(), verdict.headline, verdict.detail));
}

}  // namespace tracta::app
