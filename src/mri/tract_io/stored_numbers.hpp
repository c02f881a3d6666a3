// Arrays of numbers in files, read and written a stretch at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/io/byte_reader.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

struct NumberFormat {
  enum class Form {
    binary,
    /// IEEE half precision. The type is float32.
    half,
    text,
    /// Colours that are written from 0 to 1, and mean 0 to 255.
    text_fraction,
  };
  SampleType type = SampleType::float32;
  Form form = Form::binary;
  bool big_endian = false;

  bool is_text() const { return form == Form::text || form == Form::text_fraction; }
  /// Of one number that is not text.
  std::size_t bytes() const;
};

/// Throws where the data end first. `Real` is float or double.
template <class Real>
void read_numbers(ByteReader& input, const NumberFormat& format, std::span<Real> values);

void skip_numbers(ByteReader& input, const NumberFormat& format, std::uint64_t count);

/// Values past the range of an integer type become its nearest.
void append_numbers(std::string& bytes, std::span<const double> values, SampleType type, bool big_endian);

struct StoredArray {
  /// Gives the bytes from the array's first.
  std::function<std::unique_ptr<ByteSource>()> open;
  NumberFormat format;
  /// Numbers in a row.
  std::size_t width = 1;
  std::uint64_t rows = 0;
};

}  // namespace tracta::mri
