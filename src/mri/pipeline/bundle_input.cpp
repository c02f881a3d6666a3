#include "mri/pipeline/bundle_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/result_record.hpp"
#include "mri/pipeline/fod_input.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kGiveResultsCure =
    "Give what `tracta run` or `tracta dti run` made of one scan, with its default maps";

/// Whether the tensors' diffusivity along V1 is AD, as far as that exceeds MD.
bool agrees_with_maps(const Image& tensor, const BundleInput& input) {
  const std::size_t voxels = tensor.grid.voxel_count();
  const std::span<const float> d = float_samples(tensor), v1 = float_samples(input.v1),
                               ad = float_samples(input.ad), md = float_samples(input.md);
  std::size_t tried = 0, agreeing = 0;
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    if (!(ad[voxel] > 1.1F * md[voxel] && md[voxel] > 0)) continue;
    const auto at = [&](std::size_t component) { return d[component * voxels + voxel]; };
    const float x = v1[voxel], y = v1[voxels + voxel], z = v1[2 * voxels + voxel];
    const float along =
        at(0) * x * x + at(1) * y * y + at(2) * z * z + 2 * (at(3) * x * y + at(4) * x * z + at(5) * y * z);
    ++tried;
    agreeing += std::abs(along - ad[voxel]) < 0.05F * (ad[voxel] - md[voxel]) ? 1 : 0;
  }
  return 20 * agreeing >= 19 * tried;
}

/// No file says which --tensor-layout wrote it, but the other maps do.
Image tensors_of_maps(const ImageHeader& header, const BundleInput& input, const Job& job) {
  const Execution silent{.threads = job.execution.threads, .cancel = job.execution.cancel};
  for (std::size_t layout = 0; layout < kTensorLayoutNames.size(); ++layout) {
    Image tensor =
        job.timed("read", [&] { return read_tensors(header, static_cast<TensorLayout>(layout), silent); });
    if (agrees_with_maps(tensor, input)) return tensor;
  }
  throw file_error(header.path, "its tensors are not those of v1, ad and md, in any layout",
                   "Give the maps of one fit");
}

}  // namespace

BundleInput load_bundle_input(const MapFinder& find, const Path& place, const BundleOptions& options,
                              Job& job) {
  std::optional<Grid> grid;
  const auto needed = [&](std::string_view name) {
    const std::optional<ImageHeader> header = find(name);
    if (!header) throw file_error(place, fmt::format("it has no map {}", name), kGiveResultsCure);
    if (!grid) grid = header->image.grid;
    if (!same_grid(*grid, header->image.grid))
      throw file_error(header->path, "its grid is not that of fa", "Give the maps of one scan");
    return *header;
  };
  const auto scalar = [&](std::string_view name) { return as_float32(load_scalar_image(needed(name), job)); };
  BundleInput input{.fa = scalar("fa"), .md = scalar("md"), .ad = scalar("ad"), .rd = scalar("rd")};
  input.v1 = job.timed("read", [&] { return as_float32(read_vectors(needed("v1"), job.execution)); });
  input.tensor = tensors_of_maps(needed("tensor"), input, job);
  if (const auto mask = find("mask"))
    input.mask = std::make_shared<const Mask>(nonzero_mask(load_scalar_image(*mask, job)));
  if (find("mk") && find("ak") && find("rk")) {
    input.mk = scalar("mk");
    input.ak = scalar("ak");
    input.rk = scalar("rk");
  }
  if (options.algorithm != Algorithm::tensor) {
    if (!find("fod"))
      throw file_error(place, "it has no FODs for this algorithm",
                       "Give what `tracta run` made, or take the algorithm `tensor`");
    input.fod = load_fods(needed("fod"), {"none"}, job).fod;
  }
  return input;
}

BundleInput load_bundle_input(const Path& folder, const BundleOptions& options, Job& job) {
  refuse_unless_results_folder(folder);
  const ResultRecord record = read_record(folder / kRecordFile).value_or(ResultRecord{});
  const auto find = [&](std::string_view name) -> std::optional<ImageHeader> {
    const std::optional<Path> file = find_map_file(folder, name);
    if (!file) return std::nullopt;
    // A mask that the user has corrected, and given to the run, stays through it.
    if (name != "mask" && std::ranges::count(record.older, file->filename().string()) > 0) {
      throw file_error(*file, "it is not of the run that made the other maps in its folder",
                       "Move it away, or run the scan again");
    }
    return load_header(*file, job);
  };
  return load_bundle_input(find, folder, options, job);
}

void refuse_unless_results_folder(const Path& folder) {
  if (std::error_code missing; !is_directory(folder, missing))
    throw file_error(folder, "this is not a folder", kGiveResultsCure);
  if (!find_map_file(folder, "fa")) throw file_error(folder, "it has no map fa", kGiveResultsCure);
}

}  // namespace tracta::mri
