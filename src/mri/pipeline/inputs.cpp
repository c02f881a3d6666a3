#include "mri/pipeline/inputs.hpp"

#include <fmt/core.h>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/label_image.hpp"
#include "mri/volume_io/region_text.hpp"

namespace tracta::mri {
namespace {

Error unplaced_error(const Job& job, std::string_view other) {
  return file_error(
      job.unplaced_image,
      fmt::format("it does not say where it lies in the world, so it cannot be matched with {}", other),
      "Save it with the affine of the image on which it was made");
}

void refuse_point_outside(const Job& job, const Affine& to_voxels, const Vec3& point) {
  const Vec3 voxel = to_voxels * point;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A fibre's last step may cross the image's edge.
    if (voxel[axis] < -2 || voxel[axis] > static_cast<double>(job.unplaced_grid.size[axis]) + 1)
      throw unplaced_error(job, "fibres that lie outside it");
  }
}

}  // namespace

ImageHeader load_header(const Path& path, Job& job) {
  ImageHeader header = job.timed("read", [&] { return read_image_header(path, job.execution); });
  note_image(header, job);
  return header;
}

ImageHeader load_scan_header(const Path& path, std::optional<std::int64_t> series, Job& job) {
  return note_image(job.timed("read", [&] { return read_scan_header(path, series, job.execution); }), job);
}

ImageHeader note_image(const ImageHeader& header, Job& job) {
  (header.space.is_known() ? job.placed_image : job.unplaced_image) = header.path;
  if (!header.space.is_known()) job.unplaced_grid = header.image.grid;
  if (!job.placed_image.empty() && !job.unplaced_image.empty())
    throw unplaced_error(job, job.placed_image.string());
  if (header.dicom) {
    if (job.outputs != nullptr) job.outputs->protect_unnamed(header.dicom->path, std::string(kDicomName));
    job.inputs.push_back(header.dicom->path);
  }
  // A caller's array has a name, but no file.
  if (!header.storage.files.empty()) job.protect(header.path);
  for (const Path& file : header.storage.files) {
    if (file != header.path) job.protect(file);
  }
  return header;
}

void refuse_unplaced_image(const Job& job, const Box& fibres) {
  if (job.unplaced_image.empty() || !is_finite(fibres.low)) return;
  for (const Vec3& corner : {fibres.low, fibres.high})
    refuse_point_outside(job, inverse(job.unplaced_grid.voxel_to_world), corner);
}

FibreSource matched_with_images(FibreSource source, const Job& job) {
  return [source = std::move(source), &job](FibreBatch& batch) {
    const bool more = source(batch);
    if (!more || job.unplaced_image.empty()) return more;
    const Affine to_voxels = inverse(job.unplaced_grid.voxel_to_world);
    for (const Point& point : batch.points) refuse_point_outside(job, to_voxels, to_vec3(point));
    return true;
  };
}

Image load_image(const ImageHeader& header, const Job& job) {
  return job.timed("read", [&] { return read_image(header, job.execution); });
}

Image load_scalar_image(const ImageHeader& header, const Job& job) {
  if (header.image.volumes != 1) {
    throw file_error(header.path, fmt::format("it has {} volumes", header.image.volumes),
                     "Give an image of one number a voxel");
  }
  return load_image(header, job);
}

Region load_region(const RegionSource& source, Job& job) {
  const auto read = [&](const ImageHeader& header, std::optional<double> label) {
    return job.timed("read", [&] { return read_region_mask(header, label, job.execution); });
  };
  if (source.image) return read(note_image(*source.image, job), std::nullopt);
  const auto parsed = parse_region(source.text);
  if (const auto* shape = std::get_if<Region>(&parsed)) return *shape;
  const auto& [path, label] = std::get<ImageRegion>(parsed);
  check_region_file(path);
  return read(load_header(path, job), label);
}

std::vector<Region> load_regions(std::span<const RegionSource> sources, std::string_view option, Job& job) {
  std::vector<Region> regions;
  for (const RegionSource& source : sources) {
    const auto* mask =
        std::get_if<std::shared_ptr<const Mask>>(&regions.emplace_back(load_region(source, job)));
    if (mask != nullptr && count_inside(**mask) == 0) {
      warn(job.execution,
           fmt::format("{}: this region of {} has no voxel, so no fibre touches it.", source.text, option));
    }
  }
  return regions;
}

bool is_automatic_mask(const RegionSource& mask) { return !mask.image && lower_case(mask.text) == "auto"; }

std::shared_ptr<const Mask> load_mask(const RegionSource& mask, const Grid& grid, Job& job) {
  if (!mask.image && lower_case(mask.text) == "none") return nullptr;
  const Region region = load_region(mask, job);
  Mask on_grid = rasterised(region, grid);
  if (count_inside(on_grid) == 0) {
    throw file_error(mask.text, "this mask has no voxel within the image",
                     "Check that it is not empty, and that both lie in the same world space");
  }
  const auto* given = std::get_if<std::shared_ptr<const Mask>>(&region);
  return given != nullptr ? *given : std::make_shared<const Mask>(std::move(on_grid));
}

Mask mask_on_grid(const std::shared_ptr<const Mask>& mask, const Grid& grid) {
  return mask ? resampled(*mask, grid) : Mask{grid, std::vector<std::uint8_t>(grid.voxel_count(), 1)};
}

}  // namespace tracta::mri
