#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "base/io/compression.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "support/scratch.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

using testing::Scratch;

template <class Value>
Value any_between(Value low, Value end) {
  return *rc::gen::resize(100, rc::gen::inRange(low, end));
}

Grid random_grid() {
  const auto number = [] { return any_between(-300, 300) / 100.0; };
  const Mat3 sides{{{*rc::gen::element(-1.25, 2.0), 0, 0}, {0, 0.5, 0}, {0, 0, 3}}};
  return {
      {any_between(1UL, 6UL), any_between(1UL, 6UL), any_between(1UL, 6UL)},
      {testing::rotation({number(), number(), 1}, number()) * sides, {10 * number(), number(), number()}}};
}

RC_GTEST_PROP(ImageFiles, ComeBackAsWritten, ()) {
  Image image{random_grid(), any_between(1UL, 8UL), static_cast<SampleType>(any_between(0, 10))};
  const std::size_t size = sample_count(image) * sample_bytes(image.type);
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>(
      *rc::gen::container<std::vector<std::uint8_t>>(size, rc::gen::arbitrary<std::uint8_t>()));
  image.samples = {bytes, bytes->data()};
  const Scratch scratch;
  const Path path = scratch / *rc::gen::element("a.nii", "a.NII.GZ", "a.nrrd", "a.mif", "a.mif.gz");
  Outputs outputs(false);
  write_image(outputs.create(path), image, {});
  outputs.commit();

  const Execution strict{.on_warning = [](std::string_view message) { RC_FAIL(std::string(message)); }};
  const Image back = read_image(read_image_header(path, strict), strict);
  RC_ASSERT(same_grid(back.grid, image.grid) && back.volumes == image.volumes && back.type == image.type);
  RC_ASSERT(std::equal(bytes->begin(), bytes->end(), static_cast<const std::uint8_t*>(back.samples.get())));
}

RC_GTEST_PROP(TensorFiles, ComeBackInWorldAxesFromEveryLayout, ()) {
  const Image tensors = testing::image_of<6>(
      random_grid(), [](const Vec3& p) { return testing::tensor_along(p + Vec3{1, 2, 3}); });
  const auto layout = static_cast<TensorLayout>(any_between(0UL, kTensorLayoutNames.size()));
  const Scratch scratch;
  const Path path = scratch / *rc::gen::element("t.nii", "t.nrrd");
  Outputs outputs(false);
  write_tensors(outputs.create(path), tensors, layout, {});
  outputs.commit();
  const Image back = read_tensors(read_image_header(path, {}), layout, {});
  RC_ASSERT(std::ranges::equal(float_samples(back), float_samples(tensors),
                               [](float a, float b) { return std::abs(a - b) < 2e-9; }));
}

std::string gzipped(std::string_view plain, std::size_t piece_bytes) {
  const auto text = [](std::span<const std::byte> bytes) {
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  GzipFrame frame;
  GzipPiece piece;
  std::string packed = text(GzipFrame::opening());
  for (std::size_t at = 0; at < plain.size(); at += piece_bytes) {
    piece.pack(std::as_bytes(std::span(plain.substr(at, piece_bytes))));
    frame.account_for(piece);
    packed += text(piece.bytes());
  }
  return packed + text(frame.closing());
}

TEST(Gzip, ReadsEveryMemberAndNoticesAnyCutOrDamage) {
  std::mt19937 random(5);
  std::string noise(300'000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  const std::string zeros(100'000, '\0');
  const std::string packed = gzipped(noise, 70'001) + gzipped("", 1) + gzipped(zeros, 4096);
  const Scratch scratch;
  const auto unpack = [&](std::string_view bytes) {
    return gunzip(open_file(scratch.write("a.gz", bytes)))->read_text(1'000'000);
  };
  EXPECT_TRUE(unpack(packed) == noise + zeros);
  EXPECT_TRUE(unpack(packed + std::string(100, '\0')) == noise + zeros);
  for (const std::size_t kept : {std::size_t{5}, packed.size() / 2, packed.size() - 9, packed.size() - 1}) {
    EXPECT_THROW(unpack(packed.substr(0, kept)), Error) << kept;
  }
  std::string damaged = packed;
  damaged[1000] ^= 1;
  EXPECT_THROW(unpack(damaged), Error);
}

}  // namespace
}  // namespace tracta::mri
