#include "mri/pipeline/run_pipeline.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "mri/pipeline/clean_step.hpp"
#include "mri/pipeline/kurtosis_step.hpp"
#include "mri/pipeline/run_fibres.hpp"
#include "mri/pipeline/run_stamp.hpp"
#include "mri/report/methods_section.hpp"

namespace tracta::mri {
namespace {

constexpr const char* kRunSuffix = "nii.gz";

/// Steps that also serve alone give their figures without a heading, or under one that another has too.
Summary filed_under(const char* key, Summary summary) {
  summary.figures = {{key, summary.figures.contains("fit") ? summary.figures["fit"] : summary.figures}};
  return summary;
}

BundleInput bundle_input_of(const FitStep& step, const std::optional<FodStep>& fods,
                            const std::optional<KurtosisResult>& kurtosis) {
  const auto& maps = step.fit.maps;
  BundleInput input{.mask = step.options.mask,
                    .fa = maps.at(Map::fa),
                    .md = maps.at(Map::md),
                    .ad = maps.at(Map::ad),
                    .rd = maps.at(Map::rd),
                    .v1 = maps.at(Map::v1),
                    .tensor = maps.at(Map::tensor)};
  if (fods) input.fod = fods->fit.fod;
  if (!kurtosis) return input;
  input.mk = kurtosis->mk;
  input.ak = kurtosis->ak;
  input.rk = kurtosis->rk;
  return input;
}

}  // namespace

RunPipeline::RunPipeline(const RunPlan& plan, Path folder, Job& job, const nlohmann::json& sources)
    : plan_(plan),
      folder_(std::move(folder)),
      job_(job),
      map_files_(*job.outputs, folder_, MapChoice(kDefaultMaps, "maps"), {kRunSuffix}, job.execution,
                 ResultKind::whole_run),
      tracks_(job.outputs->create(folder_ / "tracks.tck")),
      verdict_files_(*job.outputs, folder_) {
  write_run_stamp(*job.outputs, folder_, {plan.description(), sources});
  if (plan.settings.cleans) clean_files_.emplace(*job.outputs, folder_ / "clean", kRunSuffix);
  if (plan.bundles && plan.settings.finds_bundles) bundle_files_.emplace(*job.outputs, folder_);
}

RunResult RunPipeline::run(SeriesPair series, const std::function<Provenance()>& provenance) {
  const RunSettings& settings = plan_.settings;
  if (series.reversed && !settings.undistorts())
    throw UsageError("--reverse serves the step distortion, which is skipped.");
  const Path title = series.scan.header.path.filename();
  RunResult result{.summary = series.summary};
  FitOptions options{.max_b = settings.max_b, .maps = MapChoice(kDefaultMaps, "maps").maps};
  check_gradient_table(series.scan.table, settings.max_b > 0 ? settings.max_b : INFINITY, job_.execution);

  std::optional<CleanedScan> clean;
  std::vector<Method> methods;
  if (settings.cleans) {
    clean = clean_scan(std::move(series.scan), std::move(series.reversed), settings.clean, job_);
    result.summary.add(clean->summary);
    result.summary.add(clean_files_->write(clean->cleaned, job_));
    result.motion = clean->cleaned.motion;
    options.mask = clean->cleaned.mask;
    result.fit = fit_in_mask(clean->cleaned.scan, options, job_);
    result.fit.check = clean->look.check;
    methods = cleaning_methods(clean->cleaned.steps);
  } else {
    result.fit =
        fit_scan(std::move(series.scan), {options, settings.clean.mask, settings.clean.table_check}, job_);
  }
  const FitStep& fit = result.fit;
  result.summary.add(fit.summary);
  result.summary.add(map_files_.write(fit, job_));
  methods.push_back(method_of(Analysis::tensors));

  const std::optional<KurtosisResult> kurtosis = add_kurtosis(result);
  if (kurtosis) methods.push_back(method_of(Analysis::kurtosis));
  const std::optional<FodStep> fods = add_fods(result);
  if (fods)
    methods.push_back(method_of(fods->fit.method == FodMethod::msmt ? Analysis::msmt : Analysis::csd));

  WholeBrainFibres fibres(fit, fods ? &fods->fit.fod : nullptr, settings.seeds, tracks_, job_);
  result.summary.add(fibres.tracking().summary);
  if (fods) result.summary.add(filed_under("weights", fibres.weigh(fods->fit.fod)));
  methods.push_back(method_of(fods ? Analysis::weighed_fibres : Analysis::tensor_fibres));

  Section of_bundles, of_connectome;
  if (plan_.bundles) {
    const BundleStep& bundles =
        result.bundles.emplace(find_bundles(bundle_input_of(fit, fods, kurtosis), *plan_.bundles, job_));
    result.summary.add(bundles.summary);
    of_bundles = bundles.section;
    if (bundle_files_) result.summary.add(bundle_files_->write(bundles, job_));
    if (bundle_files_ && bundles.is_registered) methods.push_back(method_of(Analysis::bundles));
    if (settings.connects && bundles.labels && fods) {
      result.summary.add(
          filed_under("connectome", fibres.connect(*bundles.labels, plan_.bundles->atlas->label_names)));
      of_connectome = fibres.connectome_section();
      methods.push_back(method_of(Analysis::connectome));
    }
  }

  const QualityChecks checks(fit, is_automatic_mask(settings.clean.mask),
                             clean ? clean->damage() : KnownDamage{}, job_);
  const std::vector sections{
      checks.gradients,        of_bundles,    clean ? clean->section(fit.fit) : Section{},
      checks.motion,           checks.maps,   fibres.section(checks.scale()),
      of_connectome,           checks.tissue, checks.volumes,
      methods_section(methods)};
  const std::string devices = fmt::format("{} for the tensors and {} for the rest, with {}", fit.fit.device,
                                          device_name(Host(job_.execution).backend),
                                          count_of(thread_count(job_.execution), "thread"));
  result.verdict = give_verdict(title, checks, sections, devices, provenance, job_);
  result.summary.add(result.verdict.summary);
  result.summary.add(verdict_files_.write(result.verdict));
  result.fit.scan.image.samples.reset();
  return result;
}

std::optional<KurtosisResult> RunPipeline::add_kurtosis(RunResult& result) {
  const Scan& scan = result.fit.scan;
  if (!allows_kurtosis(scan.table.gradients)) return std::nullopt;
  const KurtosisStep step = fit_kurtosis_scan({scan, result.fit.options.mask}, 0, job_);
  result.summary.add(filed_under("kurtosis", step.summary));
  ModelFiles files(*job_.outputs, folder_, ResultKind::whole_run, kRunSuffix);
  // Its FA, MD and tensor have the names of the tensor fit's.
  for (const auto& [name, map] : std::span(kKurtosisMaps).first(4))
    files.write(std::string(name), step.fit.*map, scan.header, job_);
  result.summary.add(files.summary());
  return KurtosisResult{.mk = step.fit.mk, .ak = step.fit.ak, .rk = step.fit.rk};
}

std::optional<FodStep> RunPipeline::add_fods(RunResult& result) {
  const Scan& scan = result.fit.scan;
  const FodSettings settings{.mask = plan_.settings.clean.mask, .small_mask = SmallMask::served_by_brain};
  std::optional<FodStep> step;
  try {
    step = find_responses({scan, result.fit.options.mask}, load_fod_options(scan.table, settings, job_),
                          settings, job_);
  } catch (const Error& error) {
    throw_if_cancelled(job_.execution);
    warn(job_.execution,
         fmt::format("there are no FODs, weights or connectome, and the fibres follow tensors. {}",
                     error.what()));
    return std::nullopt;
  }
  deconvolve(*step, job_);
  result.summary.add(step->summary);
  const FodChoice choice(std::nullopt, "maps");
  FodFiles files(*job_.outputs, folder_, choice.without("mask"), kRunSuffix, ResultKind::whole_run);
  result.summary.add(files.write(*step, job_));
  return step;
}

}  // namespace tracta::mri
