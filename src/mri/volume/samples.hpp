// Reading and making the samples of an Image.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "tracta/image.hpp"

namespace tracta::mri {

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) visit_sample_type(SampleType type, Function&& function) {
  switch (type) {
    case SampleType::uint8:
      return function(std::uint8_t{});
    case SampleType::int8:
      return function(std::int8_t{});
    case SampleType::uint16:
      return function(std::uint16_t{});
    case SampleType::int16:
      return function(std::int16_t{});
    case SampleType::uint32:
      return function(std::uint32_t{});
    case SampleType::int32:
      return function(std::int32_t{});
    case SampleType::uint64:
      return function(std::uint64_t{});
    case SampleType::int64:
      return function(std::int64_t{});
    case SampleType::float64:
      return function(double{});
    case SampleType::float32:
      break;
  }
  return function(float{});
}

std::size_t sample_bytes(SampleType type);
std::string_view sample_type_name(SampleType type);

inline std::size_t sample_count(const Image& image) { return image.grid.voxel_count() * image.volumes; }

/// Throws UsageError unless the image has samples, that many volumes and a sound grid within the limits.
/// `role` names it, as in "a tensor image".
void validate_image(const Image& image, std::size_t volumes, std::string_view role);

/// The scaled values of the samples from index `first`, which counts on through the volumes.
void read_samples(const Image& image, std::size_t first, std::span<float> values);
void read_samples(const Image& image, std::size_t first, std::span<double> values);

/// How far a value may lie from the one that was saved, because a scale factor spread it over the stored
/// integers. It is 0 for an image without such a factor.
double scale_rounding(const Image& image);

/// A float32 image of zeros, with the only way to write to it.
struct FloatImage {
  FloatImage(const Grid& grid, std::size_t volumes);

  std::span<float> volume(std::size_t index) const {
    return values.subspan(index * image.grid.voxel_count(), image.grid.voxel_count());
  }

  Image image;
  std::span<float> values;
};

/// The same values as unscaled float32. An image that is so already is shared, not copied.
Image as_float32(const Image& image);

/// All samples of an unscaled float32 image.
std::span<const float> float_samples(const Image& image);

}  // namespace tracta::mri
