#include "app/mri/dti_run_steps.hpp"

#include <fmt/core.h>

#include "app/mri/dti_run_report.hpp"
#include "app/mri/gradient_verdict.hpp"
#include "app/mri/track_options.hpp"

namespace tracta::app {

Parameters study_parameters() {
  return Parameters{mask_parameter()} + method_parameters() + map_parameters() + tracking_parameters();
}

ScanPipeline::ScanPipeline(Session& session, const Path& folder)
    : session_(session),
      folder_(folder),
      fit_options_(fit_options(session)),
      track_options_(load_track_options(session)),
      map_files_(session, folder),
      tracks_(session.outputs().create(folder / "tracks.tck")),
      report_(session.outputs().create(folder / "report.html")) {
  fit_options_.maps = map_files_.maps();
  fit_options_.maps.insert(fit_options_.maps.end(), {Map::fa, Map::md, Map::rgb, Map::v1, Map::tensor});
}

FitResult ScanPipeline::run(Dwi dwi, mri::GradientTable table, const Path& scan, const FibreSink& observer) {
  fit_options_.mask = mask_for_scan(session_, dwi, scan);
  FitResult fit = fit_scan(session_, dwi, fit_options_);

  const mri::GradientCheck check = check_table(session_, fit.maps.at(Map::tensor), table.frame);
  const bool is_wrong = check.verdict == mri::GradientVerdict::wrong;
  const bool fix = is_wrong && session_.arguments().given("--fix-gradients");
  session_.summary()["gradient_check"]["fixed"] = fix;
  if (is_wrong) {
    warn(session_.execution(),
         fmt::format("{}: {} {}", table.file.string(), describe(check),
                     fix ? "The results use those axes."
                         : "Directions and fibres are wrong unless you add --fix-gradients."));
  } else if (check.chosen != check.given) {
    warn(session_.execution(), fmt::format("{}: {}", table.file.string(), describe(check)));
  } else {
    session_.say(describe(check));
  }
  if (fix) {
    dwi.gradients = table.gradients = mri::with_variant(table.gradients, check.ranking.front());
    write_fixed_table(table, dwi.image.grid);
    fit = {};
    fit = fit_scan(session_, dwi, fit_options_);
  }

  summarise_fit(session_, fit_options_, fit);
  map_files_.write(fit, fit_options_.mask, dwi.image.grid);
  mri::FibreSample sample;
  const TrackSummary tracking = track_into(session_, {fit.maps.at(Map::tensor), fit_options_.mask},
                                           track_options_, tracks_, [&](const FibreBatch& fibres) {
                                             sample.add(fibres);
                                             if (observer) observer(fibres);
                                           });
  write_report(session_, report_, scan, {dwi, fit_options_, fit, check, fix, tracking, sample});
  return fit;
}

void ScanPipeline::write_fixed_table(const mri::GradientTable& table, const Grid& grid) {
  // These two belong together, so the b-values carry any scaling and the vectors none.
  session_.outputs().create(folder_ / "fixed.bvec").write(mri::format_fsl_bvec({table.gradients}, grid));
  session_.outputs().create(folder_ / "fixed.bval").write(mri::format_fsl_bval(table.gradients));
  session_.say(
      fmt::format("Wrote the mended table to {} and fixed.bval.", (folder_ / "fixed.bvec").string()));
}

}  // namespace tracta::app
