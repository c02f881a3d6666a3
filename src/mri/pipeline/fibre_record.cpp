#include "mri/pipeline/fibre_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/checksum.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

template <class Values>
std::uint32_t with_values(std::uint32_t checksum, const Values& values) {
  return crc32_of(std::as_bytes(std::span(values)), checksum);
}

/// A shape as the commands take it.
std::string region_record(const Region& region) {
  if (const auto* sphere = std::get_if<Sphere>(&region))
    return fmt::format("{},{}", fmt::join(sphere->centre, ","), sphere->radius);
  if (const auto* box = std::get_if<Box>(&region))
    return fmt::format("box:{},{}", fmt::join(box->low, ","), fmt::join(box->high, ","));
  if (const auto* plane = std::get_if<Plane>(&region))
    return fmt::format("plane:{}={}", "xyz"[plane->axis], plane -> position);
  const Mask& mask = *std::get<std::shared_ptr<const Mask>>(region);
  return fmt::format("a mask of {} voxels, CRC-32 {:08x}", count_inside(mask), with_values(0, mask.inside));
}

template <class Options>
FibreHeader header_with(std::string method, OptionTable<Options> table, const Options& options,
                        const Grid& grid) {
  FibreHeader header{.grid = grid,
                     .properties = {{"tracta_version", TRACTA_VERSION}, {"method", std::move(method)}}};
  for (const Option<Options>& option : table) {
    if (std::string text = option.text(options); !text.empty())
      header.properties.emplace_back(option.name, std::move(text));
  }
  return header;
}

}  // namespace

FibreHeader tracking_header(const TrackOptions& options, const Grid& grid, const Mask* mask,
                            std::uint32_t input) {
  FibreHeader header = options.algorithm == Algorithm::tensor
                           ? header_with("tensor", track_option_table(), options, grid)
                           : header_with("fod", fod_track_option_table(), FodTrackOptions(options), grid);
  auto& properties = header.properties;
  // MRtrix3 looks for the step under this name.
  std::ranges::find(properties, "step", &std::pair<std::string, std::string>::first)->first = "step_size";
  if (options.seeds == 0) properties.emplace_back("seeds", std::to_string(seed_count(options)));
  if (options.seed_region) properties.emplace_back("seed_mask", region_record(*options.seed_region));
  if (!options.seed_points.empty()) {
    properties.emplace_back("seed_points", fmt::format("{}, CRC-32 {:08x}", options.seed_points.size(),
                                                       with_values(0, options.seed_points)));
  }
  for (const Region& region : options.include) properties.emplace_back("include", region_record(region));
  for (const Region& region : options.exclude) properties.emplace_back("exclude", region_record(region));
  if (options.shard.count == 1) return header;

  std::uint32_t run = mask != nullptr ? with_values(input, mask->inside) : input;
  for (const auto& [key, value] : properties) run = with_values(with_values(run, key), value);
  properties.emplace_back(kRunProperty, fmt::format("{:08x}", run));
  properties.emplace_back(kShardProperty, fmt::format("{}/{}", options.shard.index, options.shard.count));
  return header;
}

FibreHeader flow_header(const FlowOptions& options, const Grid& grid) {
  return header_with(options.both_ways ? "flow, both ways" : "flow", flow_option_table(), options, grid);
}

std::uint32_t input_checksum(const Image& image, std::span<const Gradient> gradients) {
  constexpr std::size_t kSampled = 4093;
  std::vector<float> values(kSampled);
  for (std::size_t i = 0; i < kSampled; ++i)
    read_samples(image, sample_count(image) * i / kSampled, std::span(&values[i], 1));
  return with_values(with_values(0, values), gradients);
}

}  // namespace tracta::mri
