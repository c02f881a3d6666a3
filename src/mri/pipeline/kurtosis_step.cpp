#include "mri/pipeline/kurtosis_step.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/kurtosis/design.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::mri {
namespace {

/// Below this the signal of tissue barely departs from one exponential.
constexpr double kLeastTopShell = 1400;

void refuse_table_without_kurtosis(const GradientTable& table, double given_max_b) {
  const auto cause = why_no_kurtosis(table.gradients, kurtosis_b_limit(table.gradients, given_max_b));
  if (!cause) return;
  const auto refusal = [&](std::string_view where, const std::string& why, std::string_view cure) {
    return file_error(table.file,
                      fmt::format("the gradient table cannot determine kurtosis{}: {}", where, why), cure);
  };
  if (const auto of_all = why_no_kurtosis(table.gradients, INFINITY))
    throw refusal("", *of_all, "Give a scan that has them, or fit tensors with `tracta dti fit`");
  if (given_max_b != 0) throw refusal(" within --bmax", *cause, "Raise --bmax");
  throw refusal(
      " up to b=3000", *cause,
      "Higher shells bias kurtosis in living tissue; --bmax takes them all the same, as fixed tissue needs");
}

Summary kurtosis_summary(const KurtosisStep& step, double max_b, const Execution& execution) {
  const KurtosisResult& fit = step.fit;
  const std::vector<Gradient>& gradients = step.scan.table.gradients;
  std::vector<double> used;
  std::vector<double> left_out;
  for (const Shell& shell : shells_of(gradients))
    (gradients[shell.volumes.front()].b <= max_b ? used : left_out).push_back(shell.b);
  if (used.back() < kLeastTopShell) {
    warn(execution, fmt::format("{}: the highest shell is at b={}, so the kurtosis will be noisy. It is best "
                                "measured with a shell at b=2000 to 3000.",
                                step.scan.table.file.string(), used.back()));
  }
  Summary summary;
  auto& [figures, lines] = summary;
  figures["device"] = fit.device;
  figures["fit"] = {{"device", fit.device},
                    {"shells", used},
                    {"shells_left_out", left_out},
                    {"volumes_used", fit.volumes_used},
                    {"voxels_fitted", fit.voxels_fitted},
                    {"voxels_unfit", fit.voxels_unfit},
                    {"voxels_not_positive", fit.voxels_not_positive}};
  lines.push_back(fmt::format("Fitted kurtosis in {} to {} volumes up to b = {}, on {}.",
                              count_of(fit.voxels_fitted, "voxel"), fit.volumes_used, used.back(),
                              fit.device));
  if (!left_out.empty())
    lines.push_back(
        fmt::format("The shells from b = {} up were left out; --bmax inf takes them too.", left_out.front()));
  if (fit.voxels_unfit > 0)
    lines.push_back(fmt::format("The maps are 0 in {} with too few usable samples.",
                                count_of(fit.voxels_unfit, "voxel")));
  if (fit.voxels_not_positive > 0) {
    lines.push_back(
        fmt::format("MK, AK and RK are 0 in {} whose tensor has an eigenvalue that is not positive.",
                    count_of(fit.voxels_not_positive, "voxel")));
  }
  return summary;
}

}  // namespace

KurtosisStep fit_kurtosis_scan(const ImageHeader& header, const GradientSource& gradients,
                               const KurtosisSettings& settings, Job& job) {
  GradientTable table = load_gradients(header, gradients, job);
  check_gradient_table(table, INFINITY, job.execution);
  refuse_table_without_kurtosis(table, settings.options.max_b);
  return fit_kurtosis_scan(check_scan({header, load_image(header, job), std::move(table), header.acquisition},
                                      settings.mask, settings.table_check, job),
                           settings.options.max_b, job);
}

bool allows_kurtosis(std::span<const Gradient> gradients) {
  const double max_b = kurtosis_b_limit(gradients, 0);
  return !why_no_kurtosis(gradients, max_b) &&
         std::ranges::any_of(shells_of(gradients), [&](const Shell& shell) {
           return shell.b >= kLeastTopShell && gradients[shell.volumes.front()].b <= max_b;
         });
}

KurtosisStep fit_kurtosis_scan(CheckedScan checked, double max_b, const Job& job) {
  KurtosisStep step{
      .scan = std::move(checked.scan), .is_mended = checked.is_mended, .summary = checked.summary};
  const KurtosisOptions options{kurtosis_b_limit(step.scan.table.gradients, max_b), checked.mask};
  step.fit = job.timed("fit", [&] { return fit_kurtosis(step.scan.dwi(), options, job.execution); });
  step.scan.image = {};
  step.summary.add(kurtosis_summary(step, options.max_b, job.execution));
  return step;
}

KurtosisFiles::KurtosisFiles(Outputs& outputs, const Path& folder, const std::string& suffix)
    : files_(outputs, folder, ResultKind::kurtosis, suffix), folder_(folder) {
  for (const auto& [name, map] : kKurtosisMaps) files_.expect(std::string(name));
}

Summary KurtosisFiles::write(const KurtosisStep& step, const Job& job) {
  const ImageHeader& scan = step.scan.header;
  std::vector<std::string_view> names;
  for (const auto& [name, map] : kKurtosisMaps) {
    names.push_back(name);
    if (map != &KurtosisResult::tensor) files_.write(std::string(name), step.fit.*map, scan, job);
  }
  job.timed("write", [&] {
    write_tensors(files_.expect("tensor"), step.fit.tensor, TensorLayout::mrtrix, job.execution, scan.space);
  });
  Summary summary{.lines = {fmt::format("Wrote {} to {}.", fmt::join(names, ", "), folder_.string())}};
  if (step.is_mended) summary.add(files_.write_mended_table(step.scan));
  return summary;
}

}  // namespace tracta::mri
