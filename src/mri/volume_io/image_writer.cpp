#include "mri/volume_io/image_writer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/io/compression.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Pieces are cut at fixed places, so the number of threads changes no byte.
constexpr std::size_t kWrittenPieceSamples = std::size_t{128} << 10;

std::span<const std::byte> stored_bytes(const Image& image, std::size_t first, std::size_t count) {
  const std::size_t size = sample_bytes(image.type);
  return {static_cast<const std::byte*>(image.samples.get()) + first * size, count * size};
}

/// The samples from `first` on, counted with the axis of volumes fastest.
void interleave(const Image& image, std::size_t first, std::size_t count, std::vector<std::byte>& piece) {
  piece.resize(count * sample_bytes(image.type));
  visit_sample_type(image.type, [&]<class Sample>(Sample) {
    const auto* samples = static_cast<const Sample*>(image.samples.get());
    auto* out = reinterpret_cast<Sample*>(piece.data());
    const std::size_t voxels = image.grid.voxel_count();
    for (std::size_t start = 0; start < std::min(count, image.volumes); ++start) {
      const Sample* in = samples + (first + start) % image.volumes * voxels + (first + start) / image.volumes;
      for (std::size_t at = start; at < count; at += image.volumes) out[at] = *in++;
    }
  });
}

}  // namespace

Image without_scaling(const Image& image) {
  if (image.slope == 1 && image.intercept == 0) return image;
  const std::size_t count = sample_count(image);
  const auto doubles = allocate_zeroed<double>(count);
  const std::span<double> values(doubles.get(), count);
  read_samples(image, 0, values);
  const Image exact{image.grid, image.volumes, SampleType::float64, doubles};
  const auto fits_float = [](double value) {
    return !std::isfinite(value) ||
           (std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
  };
  return std::ranges::all_of(values, fits_float) ? as_float32(exact) : exact;
}

void write_gzipped_samples(OutputFile& file, std::string_view packed_header, const Image& image,
                           bool interleaved, const Execution& execution) {
  struct Slot {
    std::size_t first = 0;
    std::size_t count = 0;
    std::vector<std::byte> reordered;
    GzipPiece piece;
  };
  const std::size_t samples = sample_count(image);
  const auto workers = static_cast<unsigned>(
      std::min<std::size_t>(thread_count(execution), samples / kWrittenPieceSamples + 1));
  std::vector<Slot> slots(pipeline_slots(workers));
  GzipFrame frame;
  const auto put = [&](const GzipPiece& piece) {
    frame.account_for(piece);
    file.write(piece.bytes());
  };
  file.write(GzipFrame::opening());
  if (!packed_header.empty()) {
    slots[0].piece.pack(std::as_bytes(std::span(packed_header)));
    put(slots[0].piece);
  }

  Progress progress(execution, "Writing", samples);
  std::size_t next = 0;
  const auto claim = [&](std::size_t index) {
    slots[index].first = next;
    slots[index].count = std::min(kWrittenPieceSamples, samples - next);
    next += slots[index].count;
    return slots[index].count > 0;
  };
  const auto pack = [&](std::size_t index, unsigned) {
    Slot& slot = slots[index];
    if (interleaved) interleave(image, slot.first, slot.count, slot.reordered);
    slot.piece.pack(interleaved ? slot.reordered : stored_bytes(image, slot.first, slot.count));
  };
  const auto write = [&](std::size_t index) {
    put(slots[index].piece);
    progress.advance(slots[index].count);
    return true;
  };
  run_pipeline(workers, {claim, pack, write});
  file.write(frame.closing());
}

void write_plain_samples(OutputFile& file, const Image& image, const Execution& execution) {
  constexpr std::size_t kSamplesPerWrite = std::size_t{4} << 20;
  const std::size_t samples = sample_count(image);
  Progress progress(execution, "Writing", samples);
  for (std::size_t first = 0; first < samples; first += kSamplesPerWrite) {
    const std::size_t count = std::min(kSamplesPerWrite, samples - first);
    file.write(stored_bytes(image, first, count));
    progress.advance(count);
  }
}

void write_image(OutputFile& file, const Image& image, const Execution& execution, VolumeKind kind,
                 const ImageSpace& space) {
  check_image_extension(file.destination())
      .write(file, {.image = image, .kind = kind, .space = space}, execution);
}

}  // namespace tracta::mri
