#include "mri/pipeline/bundle_step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/checksum.hpp"
#include "base/math/algebra.hpp"
#include "mri/atlas_io/atlas_folder.hpp"
#include "mri/bundles/measure.hpp"
#include "mri/registration/registration.hpp"
#include "mri/report/bundle_section.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

std::uint32_t checksum_of_plan(const BundlePlan& plan) {
  std::uint32_t sum = 0;
  const auto add = [&](const auto& items) { sum = crc32_of(std::as_bytes(std::span(items)), sum); };
  const auto add_text = [&](const std::string& text) { add(std::span(text.c_str(), text.size() + 1)); };
  const auto add_image = [&](const Image& image) {
    add(std::span(&image.grid, 1));
    add(std::array{image.slope, image.intercept});
    add(std::span(static_cast<const std::byte*>(image.samples.get()),
                  sample_count(image) * sample_bytes(image.type)));
  };
  const Atlas& atlas = *plan.atlas;
  add_image(atlas.anisotropy);
  for (const auto& [name, fibres] : atlas.bundles) {
    add_text(name);
    add(fibres.points);
    add(fibres.offsets);
  }
  if (atlas.labels) add_image(*atlas.labels);
  for (const auto& [label, name] : atlas.label_names) add_text(fmt::format("{} {}", label, name));
  add_text(atlas.credit);
  for (const WantedBundle& wanted : plan.wanted) add_text(wanted.name);
  return sum;
}

/// The voxels of the mask that have a tensor, and their FA.
std::pair<Mask, Image> brain_and_fa(const BundleInput& input) {
  const Grid& grid = input.fa.grid;
  Mask brain = input.mask ? resampled(*input.mask, grid) : nonzero_mask(input.fa);
  const FloatImage fa(grid, 1);
  read_samples(input.fa, 0, fa.values);
  // A voxel of an ideal phantom may have no anisotropy at all.
  const Mask fitted = nonzero_mask(input.md);
  for (std::size_t voxel = 0; voxel < fa.values.size(); ++voxel) {
    if (fitted.inside[voxel] == 0 || !std::isfinite(fa.values[voxel])) brain.inside[voxel] = 0;
    if (brain.inside[voxel] == 0) fa.values[voxel] = 0;
  }
  return {std::move(brain), fa.image};
}

/// Empty for a scan that cannot be registered at all, such as one of two slices or of zeros.
std::optional<Transform> atlas_to_scan(const Atlas& atlas, const Image& fa, const Execution& execution) {
  try {
    return inverted(register_to_template(fa, atlas.anisotropy, execution).transform);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::pair<std::string, Image>> measured_maps(const BundleInput& input) {
  std::vector<std::pair<std::string, Image>> maps{
      {"fa", input.fa}, {"md", input.md}, {"ad", input.ad}, {"rd", input.rd}};
  for (const auto& [name, map] : {std::pair{"mk", input.mk}, {"ak", input.ak}, {"rk", input.rk}}) {
    if (map) maps.emplace_back(name, *map);
  }
  return maps;
}

std::vector<Bundle> search_bundles(const BundleInput& input, const BundlePlan& plan, const PlacedAtlas& atlas,
                                   const AtlasFit& fit, const Host& host) {
  std::vector<MapSampler> maps;
  for (const auto& [name, map] : measured_maps(input)) maps.emplace_back(map);
  std::optional<BundleSearch> search;
  if (fit.verdict == AtlasVerdict::fits && !plan.wanted.empty())
    search.emplace(atlas, plan.options.algorithm == Algorithm::tensor ? input.tensor : input.fod.value(),
                   plan.options, host);
  std::vector<Bundle> bundles(plan.wanted.size());
  Progress progress(host.execution, "Finding bundles", bundles.size());
  host.for_each(bundles.size(), [&](std::size_t index, unsigned) {
    bundles[index] = find_bundle(plan.wanted[index], atlas, search ? &*search : nullptr, maps, host.alone());
    progress.advance(1);
  });
  return bundles;
}

Summary summary_of_bundles(const BundleStep& step, const AtlasFit& fit) {
  using Json = nlohmann::ordered_json;
  Summary summary;
  summary.figures["registration"] = {{"is_registered", step.is_registered},
                                     {"atlas_angle_deg", fit.angle_deg ? Json(*fit.angle_deg) : Json()},
                                     {"atlas_size_ratio", fit.size_ratio ? Json(*fit.size_ratio) : Json()}};
  for (const std::string_view status : kBundleStatusNames) summary.figures["bundles"][status] = Json::array();
  summary.figures["bundles"]["cut_short"] = Json::array();
  for (const Bundle& bundle : *step.bundles) {
    summary.figures["bundles"][status_name(bundle.status)].push_back(bundle.name);
    if (bundle.is_cut_short()) summary.figures["bundles"]["cut_short"].push_back(bundle.name);
  }
  for (const Check& check : step.section.checks) {
    if (fit.verdict == AtlasVerdict::fits)
      summary.lines.push_back(fmt::format("{}. {}", check.headline, check.detail));
  }
  return summary;
}

}  // namespace

bool has_default_atlas() {
  try {
    return holds_atlas(default_atlas_folder());
  } catch (const Error&) {
    return false;
  }
}

BundlePlan plan_bundles(const std::optional<Path>& atlas_folder, std::span<const std::string> names,
                        Job& job) {
  BundlePlan plan{.folder = atlas_folder ? *atlas_folder : default_atlas_folder()};
  protect_atlas(plan, job);
  job.timed("read", [&] {
    plan.atlas = std::make_shared<const Atlas>(read_atlas(plan.folder, job.execution));
    plan.wanted = choose_bundles(*plan.atlas, names);
    plan.checksum = checksum_of_plan(plan);
  });
  return plan;
}

void protect_atlas(const BundlePlan& plan, Job& job) { job.protect(plan.folder); }

BundleStep find_bundles(const BundleInput& input, const BundlePlan& plan, const Job& job) {
  const Atlas& atlas = *plan.atlas;
  const Host host(job.execution);
  BundleScene scene{.credit = atlas.credit};
  std::tie(scene.brain, scene.fa) = brain_and_fa(input);
  std::vector<Bundle> bundles;
  bundles.reserve(plan.wanted.size());
  for (const WantedBundle& wanted : plan.wanted) bundles.push_back({wanted.name});
  BundleStep step{.grid = input.fa.grid};
  for (const auto& [name, map] : measured_maps(input)) step.maps.push_back(name);

  if (const auto transform =
          job.timed("register", [&] { return atlas_to_scan(atlas, scene.fa, job.execution); })) {
    const Transform& to_scan = *transform;
    job.timed("bundles", [&] {
      const PlacedAtlas placed(atlas, to_scan, scene.brain, host);
      scene.fit = judge_atlas_fit(placed, scene.fa, as_float32(input.v1));
      scene.carried_template = carry_image(to_scan, atlas.anisotropy, host);
      if (!scene.fit.is_registered()) return;
      bundles = search_bundles(input, plan, placed, scene.fit, host);
      if (atlas.labels && scene.fit.verdict == AtlasVerdict::fits)
        step.labels = carry_labels(to_scan, *atlas.labels, host);
    });
  }

  const AtlasFit fit = scene.fit;
  step.is_registered = fit.is_registered();
  scene.bundles = step.bundles = std::make_shared<const std::vector<Bundle>>(std::move(bundles));
  scene.maps = step.maps;
  step.section = bundle_section(std::move(scene));
  step.summary = summary_of_bundles(step, fit);
  if (const Check& check = step.section.checks.front(); fit.verdict != AtlasVerdict::fits)
    warn(job.execution, fmt::format("{} {}. {}", kNoBundlesWarning, check.headline, check.detail));
  return step;
}

}  // namespace tracta::mri
