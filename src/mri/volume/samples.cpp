#include "mri/volume/samples.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "base/core/memory.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/limits.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

template <class Value>
void convert_samples(const Image& image, std::size_t first, std::span<Value> values) {
  visit_sample_type(image.type, [&]<class Stored>(Stored) {
    const Stored* stored = static_cast<const Stored*>(image.samples.get()) + first;
    const double slope = image.slope;
    const double intercept = image.intercept;
    if (slope == 1 && intercept == 0) {
#pragma omp simd
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Value>(stored[i]);
      return;
    }
#pragma omp simd
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<Value>(slope * static_cast<double>(stored[i]) + intercept);
    }
  });
}

bool is_plain_float32(const Image& image) {
  return image.type == SampleType::float32 && image.slope == 1 && image.intercept == 0;
}

}  // namespace

std::size_t sample_bytes(SampleType type) {
  return visit_sample_type(type, [](auto zero) { return sizeof(zero); });
}

std::string_view sample_type_name(SampleType type) {
  constexpr std::array kNames{"uint8", "int8",   "uint16", "int16",   "uint32",
                              "int32", "uint64", "int64",  "float32", "float64"};
  return kNames.at(static_cast<std::size_t>(type));
}

void validate_image(const Image& image, std::size_t volumes, std::string_view role) {
  if (image.volumes != volumes)
    throw UsageError(fmt::format("{} needs {} volumes, not {}.", role, volumes, image.volumes));
  const std::size_t voxels = image.grid.voxel_count();
  if (!image.samples || voxels == 0 || voxels > kMaxVolumeVoxels ||
      !is_invertible(image.grid.voxel_to_world)) {
    throw UsageError(
        fmt::format("{} needs samples on an invertible grid of 1 to {} voxels.", role, kMaxVolumeVoxels));
  }
}

void read_samples(const Image& image, std::size_t first, std::span<float> values) {
  convert_samples(image, first, values);
}

void read_samples(const Image& image, std::size_t first, std::span<double> values) {
  convert_samples(image, first, values);
}

double scale_rounding(const Image& image) {
  const bool is_real = image.type == SampleType::float32 || image.type == SampleType::float64;
  return is_real || std::abs(image.slope) >= 1 ? 0 : std::abs(image.slope) / 2;
}

FloatImage::FloatImage(const Grid& grid, std::size_t volumes) : image{.grid = grid, .volumes = volumes} {
  const auto storage = allocate_zeroed<float>(sample_count(image));
  image.samples = storage;
  values = {storage.get(), sample_count(image)};
}

Image as_float32(const Image& image) {
  if (is_plain_float32(image)) return image;
  const FloatImage converted(image.grid, image.volumes);
  read_samples(image, 0, converted.values);
  return converted.image;
}

std::span<const float> float_samples(const Image& image) {
  if (!is_plain_float32(image)) throw std::logic_error("float_samples needs an unscaled float32 image");
  return {static_cast<const float*>(image.samples.get()), sample_count(image)};
}

}  // namespace tracta::mri
