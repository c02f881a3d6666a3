#include "mri/volume_io/image_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mri/volume/limits.hpp"

namespace tracta::mri {

void set_sizes(ImageHeader& header, std::span<const std::int64_t, 3> space_axes,
               std::span<const std::int64_t> other_axes) {
  const auto positive = [](std::int64_t size) { return size > 0; };
  if (!std::ranges::all_of(space_axes, positive) || !std::ranges::all_of(other_axes, positive)) {
    throw damaged_file_error(header.path, "its header gives an axis a size of 0 or less");
  }
  // In doubles, which no header can overflow.
  double voxels = 1;
  double volumes = 1;
  for (const std::int64_t size : space_axes) voxels *= static_cast<double>(size);
  for (const std::int64_t size : other_axes) volumes *= static_cast<double>(size);
  if (std::cmp_greater(std::ranges::max(space_axes), kMaxAxisVoxels) || voxels > kMaxVolumeVoxels ||
      volumes > kMaxVolumes) {
    throw file_error(
        header.path,
        fmt::format("its header claims {} voxels in {} volumes, past the limits of {} voxels an axis, {} a "
                    "volume and {} volumes",
                    fmt::join(space_axes, " x "), volumes, kMaxAxisVoxels, kMaxVolumeVoxels, kMaxVolumes),
        "If that is true, crop the image; if not, export it again");
  }
  std::ranges::copy(space_axes, header.image.grid.size.begin());
  header.image.volumes = static_cast<std::size_t>(volumes);
}

}  // namespace tracta::mri
