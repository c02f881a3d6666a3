#include "mri/atlas_io/mat_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/io/byte_reader.hpp"
#include "base/io/compression.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// The atlas's larger file unpacks to 14 MB.
constexpr std::uint64_t kMostMatBytes = std::uint64_t{128} << 20;
constexpr std::uint32_t kLongestMatName = 256;

/// The code's digits are the byte order, a zero, the type, and 0 for numbers or 1 for text.
std::optional<SampleType> mat_sample_type(std::uint32_t code) {
  constexpr std::array kTypes{SampleType::float64, SampleType::float32, SampleType::int32,
                              SampleType::int16,   SampleType::uint16,  SampleType::uint8};
  if (code / 10 >= kTypes.size() || code % 10 > 1) return std::nullopt;
  return kTypes[code / 10];
}

}  // namespace

MatFile::MatFile(Path path, std::initializer_list<std::string_view> wanted) : path_(std::move(path)) {
  ByteReader input(gunzip(open_file(path_)));
  while (!input.peek(1).empty()) {
    std::array<std::uint32_t, 5> header{};
    for (std::uint32_t& number : header) number = input.take_number<std::uint32_t>(false);
    const auto [code, rows, columns, is_complex, name_bytes] = header;
    const std::optional<SampleType> type = mat_sample_type(code);
    if (!type || is_complex != 0 || name_bytes == 0 || name_bytes > kLongestMatName)
      throw error("it is not a little-endian MAT file of version 4 with real numbers");
    const std::string_view padded = input.take(name_bytes);
    const std::string name(padded.substr(0, padded.find('\0')));
    const std::uint64_t count = std::uint64_t{rows} * columns;
    if (count > kMostMatBytes || input.position() + count * sample_bytes(*type) > kMostMatBytes)
      throw error(fmt::format("it would unpack to more than {} MiB", kMostMatBytes >> 20));
    const std::size_t size = count * sample_bytes(*type);
    if (std::ranges::count(wanted, name) == 0) {
      input.skip(size);
    } else if (!matrices_.emplace(name, Stored{*type, std::string(input.take(size))}).second) {
      throw error(fmt::format("it has two matrices named {}", name));
    }
  }
}

const MatFile::Stored& MatFile::matrix(std::string_view name) const {
  const auto found = matrices_.find(name);
  if (found == matrices_.end()) throw error(fmt::format("it has no matrix named {}", name));
  return found->second;
}

std::vector<float> MatFile::numbers(std::string_view name, std::optional<std::size_t> count) const {
  const Stored& stored = matrix(name);
  const std::size_t held = stored.bytes.size() / sample_bytes(stored.type);
  if (count && held != *count)
    throw error(fmt::format("its matrix {} has {} values instead of {}", name, held, *count));
  std::vector<float> values(held);
  visit_sample_type(stored.type, [&]<class Number>(Number) {
    for (std::size_t i = 0; i < held; ++i) {
      const auto value = static_cast<double>(load_number<Number>(&stored.bytes[i * sizeof(Number)]));
      if (!(std::abs(value) <= std::numeric_limits<float>::max()))
        throw error(fmt::format("its matrix {} has a value that is not finite", name));
      values[i] = static_cast<float>(value);
    }
  });
  return values;
}

}  // namespace tracta::mri
