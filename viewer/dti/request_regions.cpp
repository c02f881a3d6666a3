#include "viewer/dti/request_regions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/math/algebra.hpp"
#include "mri/volume/regions.hpp"
#include "viewer/dti/scene_images.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

/// Far outside any image, and far inside the range of a float.
constexpr double kMaxMillimetres = 1e9;

/// By far more than any test of a point or a step rounds.
Box widened(const Box& box) {
  const Vec3 margin = 1e-9 * (norm(box.low) + norm(box.high)) * Vec3{1, 1, 1};
  return {box.low - margin, box.high + margin};
}

RequestRegion parse_shape(const nlohmann::json& region) {
  const bool is_sphere = region.contains("sphere");
  const nlohmann::json& list = member(region, is_sphere ? "sphere" : "box");
  if (!list.is_array() || list.size() != (is_sphere ? 4U : 6U))
    throw UsageError("a region is a sphere of four numbers, a box of six, or an image.");
  std::vector<double> at;
  for (const nlohmann::json& number : list)
    at.push_back(checked_number(number, "a region", -kMaxMillimetres, kMaxMillimetres));
  const Vec3 first{at[0], at[1], at[2]};
  const Vec3 reach{at[3], at[3], at[3]};
  const Box box = is_sphere ? Box{first - reach, first + reach} : Box{first, {at[3], at[4], at[5]}};
  const Region shape = is_sphere ? Region(Sphere{first, at[3]}) : Region(box);
  mri::validate_region(shape);
  return {shape, fmt::format("{}{}", is_sphere ? "" : "box:", fmt::join(at, ",")), widened(box)};
}

RequestRegion parse_mask(const nlohmann::json& region, const SceneImages& images,
                         const Execution& execution) {
  const auto found = images.mask(region, execution);
  return {found->mask, found->text, mri::box_around(found->cropped.grid)};
}

}  // namespace

RequestRegions parse_regions(const nlohmann::json& request, const SceneImages& images,
                             const Execution& execution) {
  const nlohmann::json& list = member(request, "regions");
  const auto is_mask = [](const nlohmann::json& region) { return region.contains("image"); };
  if (!list.is_array() || list.size() > kMaxRequestRegions ||
      std::cmp_greater(std::count_if(list.begin(), list.end(), is_mask), kMaxRequestMasks)) {
    throw UsageError(fmt::format("regions takes a list of up to {}, of which {} may be images.",
                                 kMaxRequestRegions, kMaxRequestMasks));
  }
  RequestRegions regions;
  for (const nlohmann::json& region : list) {
    const std::string& role = text_member(region, "role");
    if (role != "include" && role != "exclude" && (role != "seed" || regions.seed))
      throw UsageError("role takes include, exclude or, for one region, seed.");
    RequestRegion parsed = is_mask(region) ? parse_mask(region, images, execution) : parse_shape(region);
    if (role == "seed") {
      regions.seed = std::move(parsed);
    } else {
      (role == "include" ? regions.include : regions.exclude).push_back(std::move(parsed));
    }
  }
  return regions;
}

std::string RequestRegions::options(ShellWord shell_word) const {
  std::string words;
  const auto add = [&](std::string_view option, const RequestRegion& region) {
    // After '=' a negative coordinate cannot be taken for an option.
    words += fmt::format(" {}={}", option, shell_word(region.text));
  };
  if (seed) add("--seed-mask", *seed);
  for (const RequestRegion& region : include) add("--include", region);
  for (const RequestRegion& region : exclude) add("--exclude", region);
  return words;
}

std::vector<Region> regions_of(const std::vector<RequestRegion>& regions) {
  std::vector<Region> plain(regions.size());
  std::ranges::transform(regions, plain.begin(), &RequestRegion::region);
  return plain;
}

}  // namespace tracta::viewer
