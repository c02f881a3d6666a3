// A fibre file's properties as text, and the two that mark it as a shard of a run.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_reader.hpp"
#include "mri/tract_io/fibre_file.hpp"

namespace tracta::mri {

/// Its value is I/N.
inline constexpr std::string_view kShardProperty = "shard";
/// A fingerprint of the input and the settings, which the shards of one run share.
inline constexpr std::string_view kRunProperty = "run";

/// What the formats that have no place for properties call them.
inline constexpr std::string_view kPropertiesName = "tracta_properties";

/// Each as `key: value`, in valid UTF-8 and without a line end.
std::vector<std::string> property_lines(const FibreProperties& properties);

/// Passes over a line that is not `key: value`, and the keys that describe one .tck file and no copy of it.
void add_property_line(FibreProperties& properties, std::string_view line);

/// For a text file: a comment line for each, and the properties in such lines at its start, which stay
/// unread.
std::string property_comments(const FibreProperties& properties);
FibreProperties peek_property_comments(ByteReader& input);

/// Warns that what is measured on a shard is only part of its run.
void warn_if_shard(const Path& path, const FibreHeader& header, const Execution& execution);

/// The order in which to join the files: as given, but with each run's shards in their own order, where the
/// first of them stood. Refuses a run with a shard that is missing or repeated.
std::vector<std::size_t> joining_order(std::span<const Path> paths, std::span<const FibreHeader> headers);

/// For the header of shards that were joined.
void forget_shard(FibreHeader& header);

}  // namespace tracta::mri
