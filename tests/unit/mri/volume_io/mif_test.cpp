#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "base/io/byte_order.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/axis_order.hpp"
#include "mri/volume_io/image_file.hpp"
#include "support/scratch.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

/// Each sample is its own index in the header's axes, and is stored where the format's manual says.
RC_GTEST_PROP(MifFiles, AnyStridesKeepEachSampleAndThePhaseEncodingAtTheirPlace, ()) {
  std::mt19937 random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>())));
  std::array<std::size_t, 4> size{}, rank{0, 1, 2, 3};
  std::array<bool, 4> is_reversed{};
  std::shuffle(rank.begin(), rank.end(), random);
  std::vector<std::string> layout;
  for (std::size_t axis = 0; axis < 4; ++axis) {
    size[axis] = 1 + random() % 4;
    is_reversed[axis] = random() % 2 == 1;
    layout.push_back(fmt::format("{}{}", is_reversed[axis] ? '-' : '+', rank[axis]));
  }
  const std::size_t count = size[0] * size[1] * size[2] * size[3];
  const bool is_big_endian = random() % 2 == 1;
  std::string samples(2 * count, '\0');
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t place = 0;
    for (std::size_t axis = 0, rest = index; axis < 4; rest /= size[axis++]) {
      std::size_t stride = 1;
      for (std::size_t other = 0; other < 4; ++other) stride *= rank[other] < rank[axis] ? size[other] : 1;
      place += stride * (is_reversed[axis] ? size[axis] - 1 - rest % size[axis] : rest % size[axis]);
    }
    store_number(&samples[2 * place], static_cast<std::uint16_t>(index), is_big_endian);
  }

  const Mat3 turn = testing::rotation({1, 2, 3}, static_cast<double>(random() % 600) / 100);
  const Affine to_world{turn * Mat3{{{1.5, 0, 0}, {0, 2, 0}, {0, 0, 3}}}, {10, -20, 30}};
  const std::size_t phase_axis = random() % 3;
  std::string text = fmt::format("mrtrix image\ndim: {}\nvox: 1.5,2,3,nan\nlayout: {}\ndatatype: UInt16{}\n",
                                 fmt::join(size, ","), fmt::join(layout, ","), is_big_endian ? "BE" : "LE");
  for (std::size_t row = 0; row < 3; ++row)
    text += fmt::format("transform: {},{}\n", fmt::join(turn[row], ","), to_world.offset[row]);
  for (std::size_t volume = 0; volume < size[3]; ++volume)
    text +=
        fmt::format("pe_scheme: {}\n", fmt::join((volume == 0 ? 1.0 : -1.0) * kIdentity[phase_axis], ","));
  text += "file: . 1000\nEND\n";
  text.resize(1000);
  const testing::Scratch scratch;
  const ImageHeader header = read_image_header(scratch.write("a.mif", text + samples), {});
  const Image stored = read_image(header, {});
  RC_ASSERT(sample_count(stored) == count);

  for (const Image& image : {stored, reordered(stored, order_towards(stored.grid, kIdentity))}) {
    std::vector<double> values(count);
    read_samples(image, 0, values);
    const std::size_t voxels = image.grid.voxel_count();
    for (std::size_t at = 0; at < count; ++at) {
      const auto index = static_cast<std::size_t>(values[at]);
      const Vec3 meant = to_world * voxel_coordinates({{size[0], size[1], size[2]}}, index % voxels);
      RC_ASSERT(norm(image.grid.voxel_to_world * voxel_coordinates(image.grid, at % voxels) - meant) < 1e-9);
      RC_ASSERT(index / voxels == at / voxels);
    }
  }
  for (std::size_t volume = 0; volume < size[3]; ++volume) {
    const PhaseEncoding encoding = header.acquisition.phase_encodings.at(volume);
    const Vec3 along = encoding.sign * normalised(column(stored.grid.voxel_to_world.linear, encoding.axis));
    RC_ASSERT(dot(along, column(turn, phase_axis)) * (volume == 0 ? 1 : -1) > 0.999);
  }
}

}  // namespace
}  // namespace tracta::mri
