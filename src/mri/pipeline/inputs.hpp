// Loads images, regions and masks as users name them. Every message names the input at fault.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "mri/pipeline/job.hpp"
#include "mri/tracts/batches.hpp"
#include "mri/volume_io/image_header.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

ImageHeader load_header(const Path& path, Job& job);
/// The same where a diffusion scan may be given, which may also be DICOM. `series` chooses among several.
ImageHeader load_scan_header(const Path& path, std::optional<std::int64_t> series, Job& job);
/// For a header that was read before the job began: protects its files, and refuses to match an image that
/// does not say where it lies with one that does.
ImageHeader note_image(const ImageHeader& header, Job& job);
/// An image of the job that does not say where it lies serves only fibres that lie within it, as those do
/// that were tracked on it.
void refuse_unplaced_image(const Job& job, const Box& fibres);
/// The same for each batch. The job must outlive the source.
FibreSource matched_with_images(FibreSource source, const Job& job);
Image load_image(const ImageHeader& header, const Job& job);
/// Refuses an image of several volumes.
Image load_scalar_image(const ImageHeader& header, const Job& job);

struct RegionSource {
  /// One of kRegionForms, or else what messages call `image`.
  std::string text;
  std::optional<ImageHeader> image;
};

Region load_region(const RegionSource& source, Job& job);
/// Warns of one that is empty, as a region of `option`.
std::vector<Region> load_regions(std::span<const RegionSource> sources, std::string_view option, Job& job);

/// A mask is a region, "none", or "auto".
bool is_automatic_mask(const RegionSource& mask);
/// Null for "none". A mask from an image stays on its own grid. Refuses one that has no voxel in `grid`.
std::shared_ptr<const Mask> load_mask(const RegionSource& mask, const Grid& grid, Job& job);
/// The mask on that grid, where null stands for all of it.
Mask mask_on_grid(const std::shared_ptr<const Mask>& mask, const Grid& grid);

}  // namespace tracta::mri
