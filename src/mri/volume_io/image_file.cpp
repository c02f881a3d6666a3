#include "mri/volume_io/image_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/io/byte_order.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "mri/volume_io/stored_samples.hpp"

namespace tracta::mri {
namespace {

/// Samples are swapped and reordered a piece at a time, while the piece is in the cache.
constexpr std::size_t kSamplePieceBytes = std::size_t{256} << 10;

/// `Word` is the unsigned type of a sample's size.
template <class Word>
void read_words(const ImageHeader& header, Word* samples, const Execution& execution) {
  const std::size_t voxels = header.image.grid.voxel_count();
  const std::size_t volumes = header.image.volumes;
  const auto source = open_stored_samples(header);
  Progress progress(execution, "Reading", voxels * volumes);
  const auto read_piece = [&](std::span<Word> piece) {
    source->read(std::as_writable_bytes(piece));
    if (header.storage.swap_bytes) std::ranges::transform(piece, piece.begin(), byte_swapped<Word>);
    progress.advance(piece.size());
  };

  // The file holds `run` voxels of each volume in turn, then the next `run`.
  std::size_t run = 1;
  for (std::size_t axis = 0; axis < header.storage.volume_axis; ++axis) run *= header.image.grid.size[axis];
  const std::size_t piece_words = kSamplePieceBytes / sizeof(Word);
  if (run == voxels || volumes == 1) {
    for (std::size_t first = 0; first < voxels * volumes; first += piece_words) {
      read_piece({samples + first, std::min(piece_words, voxels * volumes - first)});
    }
    return;
  }
  const std::size_t piece_voxels = std::max<std::size_t>(1, piece_words / (run * volumes)) * run;
  const auto piece = allocate_zeroed<Word>(piece_voxels * volumes);
  for (std::size_t first = 0; first < voxels; first += piece_voxels) {
    const std::size_t count = std::min(piece_voxels, voxels - first);
    read_piece({piece.get(), count * volumes});
    for (std::size_t volume = 0; volume < volumes; ++volume) {
      Word* const target = samples + volume * voxels + first;
      const Word* const stored = piece.get() + volume * run;
      if (run == 1) {
        for (std::size_t voxel = 0; voxel < count; ++voxel) target[voxel] = stored[voxel * volumes];
      } else {
        for (std::size_t voxel = 0; voxel < count; voxel += run)
          std::copy_n(stored + voxel * volumes, run, target + voxel);
      }
    }
  }
}

void reverse_volumes(const Image& image, void* samples) {
  const std::size_t bytes = image.grid.voxel_count() * sample_bytes(image.type);
  const auto volume = [&](std::size_t index) { return static_cast<std::byte*>(samples) + index * bytes; };
  for (std::size_t index = 0; index < image.volumes / 2; ++index)
    std::swap_ranges(volume(index), volume(index + 1), volume(image.volumes - 1 - index));
}

std::shared_ptr<const void> unpacked_image_samples(const ImageHeader& header, const Execution& execution) {
  const std::size_t size = sample_bytes(header.image.type);
  std::shared_ptr<void> samples = allocate_pages(sample_count(header.image) * size);
  if (size == 1) read_words(header, static_cast<std::uint8_t*>(samples.get()), execution);
  if (size == 2) read_words(header, static_cast<std::uint16_t*>(samples.get()), execution);
  if (size == 4) read_words(header, static_cast<std::uint32_t*>(samples.get()), execution);
  if (size == 8) read_words(header, static_cast<std::uint64_t*>(samples.get()), execution);
  if (header.storage.reverses_volumes) reverse_volumes(header.image, samples.get());
  return samples;
}

}  // namespace

ImageHeader read_image_header(const Path& path, const Execution& execution) {
  ImageHeader header = read_header_of_any_format(path, execution);
  if (!is_invertible(header.image.grid.voxel_to_world)) {
    throw file_error(path, "its voxel axes are zero, parallel or not finite",
                     "Correct the geometry in its header");
  }
  check_stored_size(header);
  return header;
}

Image read_image(const ImageHeader& header, const Execution& execution) {
  if (header.image.samples) return header.image;
  Image image = header.image;
  image.samples = map_stored_samples(header);
  try {
    if (!image.samples) image.samples = unpacked_image_samples(header, execution);
  } catch (const std::bad_alloc&) {
    throw file_error(header.path,
                     fmt::format("its {} MiB of samples do not fit in memory",
                                 sample_count(image) * sample_bytes(image.type) >> 20),
                     "Raise the limit on memory, or crop the image");
  }
  return image;
}

}  // namespace tracta::mri
