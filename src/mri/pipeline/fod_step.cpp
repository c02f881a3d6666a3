#include "mri/pipeline/fod_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/math/statistics.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/response_file.hpp"

namespace tracta::mri {
namespace {

/// Runs `work`, and names the file of any input that it finds unfit.
template <class Work>
auto naming_inputs(const GradientTable& table, const Path& mask, const FodSettings& settings,
                   const Work& work) {
  try {
    return work();
  } catch (const UnfitInput& unfit) {
    using Kind = UnfitInput::Kind;
    Path file = unfit.kind == Kind::table ? table.file : mask;
    if (unfit.kind == Kind::directions) file = settings.directions_file.value_or("directions");
    if (unfit.kind == Kind::response)
      file = settings.response_files.empty() ? Path("responses") : settings.response_files.at(unfit.index);
    throw Error(fmt::format("{}: {}", file.string(), unfit.what()));
  }
}

/// A response of another protocol would give FODs of the wrong shape without a sign of it.
void refuse_other_b_values(const ResponseFile& file, const Path& path, std::span<const Shell> shells) {
  const std::vector<double>& stated = file.b_values;
  for (std::size_t row = 0; row < stated.size(); ++row) {
    const double b = shells[row].b;
    if (std::abs(stated[row] - b) <= 0.1 * b + kMaxUnweightedB) continue;
    throw file_error(
        path,
        fmt::format("the response is of a shell at b = {:g}, and the scan's is at b = {:g}", stated[row], b),
        "Give this protocol's response, or none");
  }
}

/// One volume without numbers would leave every voxel unfit.
void refuse_lost_volumes(const Scan& scan) {
  constexpr std::size_t kSampled = 1009;
  const Image& image = scan.image;
  if (image.type != SampleType::float32 && image.type != SampleType::float64) return;
  const std::size_t voxels = image.grid.voxel_count();
  std::vector<std::size_t> finite(image.volumes);
  for (std::size_t volume = 0; volume < image.volumes; ++volume) {
    for (std::size_t i = 0; i < kSampled; ++i) {
      float sample = 0;
      read_samples(image, volume * voxels + voxels * i / kSampled, std::span(&sample, 1));
      finite[volume] += std::isfinite(sample) ? 1 : 0;
    }
  }
  for (std::size_t volume = 0; volume < image.volumes; ++volume) {
    if (2 * finite[volume] >= std::ranges::max(finite) || !is_informative(scan.table.gradients[volume]))
      continue;
    throw file_error(scan.header.path,
                     fmt::format("most of its volume {}, counting from 0, is not finite", volume),
                     "Remove that volume from the scan and from its table");
  }
}

/// A response is in the units of the scan that it came from, and a single fibre's FOD then integrates to 1.
void warn_of_other_units(const FodStep& step, const Execution& execution) {
  constexpr double kMostRatio = 5;
  const std::size_t voxels = step.fit.fod.grid.voxel_count();
  std::vector<double> totals;
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    double total = float_samples(step.fit.fod)[voxel];
    if (total <= 0) continue;
    for (const Image& tissue : step.fit.tissues) total += float_samples(tissue)[voxel];
    totals.push_back(2 * std::sqrt(std::numbers::pi) * total);
  }
  if (totals.empty()) return;
  // Of the brighter voxels, since there may be no mask.
  const double integral = quantile_of(std::move(totals), 0.95);
  if (integral > 1 / kMostRatio && integral < kMostRatio) return;
  warn(execution, fmt::format("the FODs integrate to about {:.2g} rather than 1, so the responses are on "
                              "another scale than this scan, "
                              "and the cutoff of tracking will not suit them.",
                              integral));
}

}  // namespace

FodOptions load_fod_options(const GradientTable& table, const FodSettings& settings, Job& job) {
  FodOptions options = settings.options;
  if (!settings.response_files.empty()) options.responses.clear();
  std::vector<ResponseFile> files;
  for (const Path& path : settings.response_files) {
    job.protect(path);
    files.push_back(read_response(path));
    options.responses.push_back(files.back().response);
  }
  if (settings.directions_file) {
    job.protect(*settings.directions_file);
    options.directions = read_directions(*settings.directions_file);
  }
  const FodPlan plan = naming_inputs(table, {}, settings, [&] { return FodPlan(table.gradients, options); });
  options.method = plan.method;
  for (std::size_t index = 0; index < files.size(); ++index) {
    refuse_other_b_values(files[index], settings.response_files[index],
                          files[index].response.size() == 1 ? plan.shells : shells_of(table.gradients));
  }
  return options;
}

FodJob load_fod_job(const ImageHeader& header, const GradientSource& gradients, const FodSettings& settings,
                    Job& job) {
  GradientTable table = load_gradients(header, gradients, job);
  check_b_values(table, job.execution);
  FodOptions options = load_fod_options(table, settings, job);
  return {{header, load_image(header, job), std::move(table), header.acquisition}, std::move(options)};
}

FodStep find_responses(FodJob input, const FodSettings& settings, Job& job) {
  // One shell alone can be deconvolved with a given response, but has no tensor to check its table by.
  const bool can_check = !why_undetermined(input.scan.table.gradients, INFINITY);
  return find_responses(check_scan(std::move(input.scan), settings.mask,
                                   can_check ? settings.table_check : TableCheck::skip, job),
                        std::move(input.options), settings, job);
}

FodStep find_responses(CheckedScan checked, FodOptions given, const FodSettings& settings, const Job& job) {
  FodStep step{.scan = std::move(checked.scan),
               .is_mended = checked.is_mended,
               .options = std::move(given),
               .summary = std::move(checked.summary)};
  FodOptions& options = step.options;
  options.mask = checked.mask;
  step.has_given_responses = !options.responses.empty();
  const FodPlan plan(step.scan.table.gradients, options);
  for (const Shell& shell : plan.shells) step.b_values.push_back(shell.b);
  if (options.method == FodMethod::csd && options.responses.size() > 1)
    warn(job.execution,
         "csd has one tissue, so only the first response is used. --method msmt takes the others too.");
  const Path mask_name =
      options.mask && !is_automatic_mask(settings.mask) ? Path(settings.mask.text) : step.scan.header.path;
  refuse_lost_volumes(step.scan);
  const FoundResponses found = job.timed("response", [&] {
    return naming_inputs(step.scan.table, mask_name, settings, [&] {
      return responses_for(step.scan.dwi(), options, job.execution, settings.small_mask);
    });
  });
  options.responses = found.responses;
  step.brain = found.brain;
  const std::vector<std::string> tissues = tissue_names(options.responses);
  auto& figures = step.summary.figures["fod"];
  figures = {{"method", kFodMethodNames.at(static_cast<std::size_t>(options.method))},
             {"shells", step.b_values},
             {"directions", plan.axes}};
  for (std::size_t tissue = 0; tissue < tissues.size(); ++tissue)
    figures["responses"][tissues[tissue]] = options.responses[tissue];
  if (!step.has_given_responses) {
    step.summary.lines.push_back(fmt::format(
        "Estimated the {} of {}{}.", tissues.size() > 1 ? "responses" : "response", fmt::join(tissues, ", "),
        step.brain ? " in the whole brain, since the mask holds only a part of it" : ""));
  }
  if (options.method == FodMethod::csd &&
      std::ranges::count_if(shells_of(step.scan.table.gradients),
                            [](const Shell& shell) { return shell.b > 0; }) > 1)
    step.summary.lines.emplace_back("The scan's other shells were left out; --method msmt takes them too.");
  // So many determine the harmonics up to degree 6.
  constexpr std::size_t kEnoughAxes = 28;
  if (plan.axes < kEnoughAxes)
    step.summary.lines.push_back(fmt::format(
        "With only {} distinct directions, fibres that cross at a narrow angle will not be told apart.",
        plan.axes));
  return step;
}

void deconvolve(FodStep& step, const Job& job) {
  step.fit = job.timed("fod", [&] { return fit_fods(step.scan.dwi(), step.options, job.execution); });
  const FodResult& fit = step.fit;
  if (fit.voxels_fitted == 0)
    throw file_error(step.scan.header.path, "every voxel of the mask has a sample that is not finite",
                     "Check the scan and the mask");
  if (step.has_given_responses) warn_of_other_units(step, job.execution);
  auto& [figures, lines] = step.summary;
  figures["device"] = fit.device;
  figures["fod"].update(
      {{"device", fit.device}, {"voxels_fitted", fit.voxels_fitted}, {"voxels_unfit", fit.voxels_unfit}});
  lines.push_back(fmt::format("Deconvolved {} at b = {} by {}, on {}.", count_of(fit.voxels_fitted, "voxel"),
                              fmt::join(step.b_values, ", "),
                              kFodMethodNames.at(static_cast<std::size_t>(fit.method)), fit.device));
  if (fit.voxels_unfit > 0) {
    lines.push_back(fmt::format("{} had a sample that is not finite, and {} set to 0.",
                                count_of(fit.voxels_unfit, "voxel"), fit.voxels_unfit == 1 ? "was" : "were"));
  }
}

}  // namespace tracta::mri
