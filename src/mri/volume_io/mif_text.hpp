// The lines of an MRtrix image's header, before they are given a meaning.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "mri/volume_io/header_keys.hpp"

namespace tracta::mri {

inline constexpr std::string_view kMifMagic = "mrtrix image";

class MifText {
 public:
  MifText(const Path& path, bool gzipped);

  const Path& path() const { return path_; }
  const HeaderKeys& keys() const { return keys_; }
  /// The first byte at which samples may lie in the same file. Nothing for a header that has no END, as that
  /// of a .mih, or that an editor has moved by a byte order mark.
  std::optional<std::uint64_t> end() const { return end_; }

  /// Of a key that must have one value.
  std::string_view value(std::string_view name) const;
  /// A row for each of the key's lines.
  std::vector<std::vector<double>> rows(std::string_view name) const;

  /// `expected` completes "expected ...".
  Error bad_key(std::string_view name, std::string_view expected) const;

 private:
  Path path_;
  HeaderKeys keys_;
  std::optional<std::uint64_t> end_;
};

/// The items between commas or blanks.
std::vector<std::string_view> mif_items(std::string_view value);

}  // namespace tracta::mri
