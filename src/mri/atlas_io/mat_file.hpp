// MATLAB's version 4 files, gzipped and little-endian, in which DSI Studio keeps everything.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

class MatFile {
 public:
  /// Keeps the matrices with these names, and passes over the others. Reads to the end, so that gzip's
  /// checksum is checked.
  MatFile(Path path, std::initializer_list<std::string_view> wanted);

  /// In the stored order, whatever their type. Refuses a matrix that is missing, that has another `count` of
  /// values, or one that is not finite.
  std::vector<float> numbers(std::string_view name, std::optional<std::size_t> count = {}) const;
  std::string_view bytes(std::string_view name) const { return matrix(name).bytes; }

  Error error(std::string_view cause) const { return damaged_file_error(path_, cause); }

 private:
  struct Stored {
    SampleType type;
    std::string bytes;
  };
  const Stored& matrix(std::string_view name) const;

  Path path_;
  std::map<std::string, Stored, std::less<>> matrices_;
};

}  // namespace tracta::mri
