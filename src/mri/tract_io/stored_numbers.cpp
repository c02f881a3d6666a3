#include "mri/tract_io/stored_numbers.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

float from_half(std::uint16_t half) {
  const std::uint32_t bits = half;
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  // The product moves the exponent from a bias of 15 to one of 127, subnormal numbers included.
  const float value = (bits & 0x7c00U) == 0x7c00U ? std::bit_cast<float>(magnitude | 0x7f800000U)
                                                  : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (bits & 0x8000U) != 0 ? -value : value;
}

template <class Real>
void decode_numbers(const char* bytes, const NumberFormat& format, std::span<Real> values) {
  if (format.form == NumberFormat::Form::half) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = from_half(load_number<std::uint16_t>(bytes + 2 * i));
    return;
  }
  visit_sample_type(format.type, [&]<class Stored>(Stored) {
    if (std::is_same_v<Stored, Real> && !format.big_endian) {
      std::memcpy(values.data(), bytes, values.size_bytes());
      return;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<Real>(load_number<Stored>(bytes + i * sizeof(Stored), format.big_endian));
    }
  });
}

double read_text_number(ByteReader& input) {
  const std::string_view word = input.word();
  if (word.empty()) throw early_end_error(input.path());
  if (const auto value = parse_number(word)) return *value;
  throw damaged_file_error(input.path(), fmt::format("{} stands where a number should", excerpt(word)));
}

template <class Stored>
Stored saturated(double value) {
  if constexpr (std::is_integral_v<Stored>) {
    using Limits = std::numeric_limits<Stored>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<Stored>(value);
}

}  // namespace

std::size_t NumberFormat::bytes() const { return form == Form::half ? 2 : sample_bytes(type); }

template <class Real>
void read_numbers(ByteReader& input, const NumberFormat& format, std::span<Real> values) {
  if (format.is_text()) {
    for (Real& value : values) {
      const double number = read_text_number(input);
      value = static_cast<Real>(format.form == NumberFormat::Form::text ? number : std::round(255 * number));
    }
  } else if (!values.empty()) {
    decode_numbers(&input.take(values.size() * format.bytes())[0], format, values);
  }
}

template void read_numbers(ByteReader&, const NumberFormat&, std::span<float>);
template void read_numbers(ByteReader&, const NumberFormat&, std::span<double>);

void skip_numbers(ByteReader& input, const NumberFormat& format, std::uint64_t count) {
  if (!format.is_text()) {
    if (count > std::numeric_limits<std::uint64_t>::max() / format.bytes())
      throw early_end_error(input.path());
    input.skip(count * format.bytes());
    return;
  }
  for (std::uint64_t i = 0; i < count; ++i) {
    if (input.word().empty()) throw early_end_error(input.path());
  }
}

void append_numbers(std::string& bytes, std::span<const double> values, SampleType type, bool big_endian) {
  visit_sample_type(type, [&]<class Stored>(Stored) {
    const std::size_t start = bytes.size();
    bytes.resize(start + values.size() * sizeof(Stored));
    for (std::size_t i = 0; i < values.size(); ++i) {
      store_number(&bytes[start + i * sizeof(Stored)], saturated<Stored>(values[i]), big_endian);
    }
  });
}

}  // namespace tracta::mri
