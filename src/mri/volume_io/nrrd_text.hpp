// The lines of a NRRD header, before they are given a meaning.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

class NrrdText {
 public:
  explicit NrrdText(const Path& path);

  /// A `name: value` line. Letter case and blanks in the name do not matter.
  std::optional<std::string_view> field(std::string_view name) const;
  std::string_view required_field(std::string_view name) const;
  /// The `key:=value` lines, with the keys in lower case.
  const std::map<std::string, std::string, std::less<>>& pairs() const { return pairs_; }
  /// The names under `data file: LIST`.
  const std::vector<std::string>& listed_files() const { return listed_files_; }
  /// Where attached data begin.
  std::uint64_t size() const { return size_; }
  const Path& path() const { return path_; }

  std::vector<std::int64_t> integers(std::string_view name) const;
  /// Each `(x,y,z)` of a field, and nothing for each `none`.
  std::vector<std::optional<Vec3>> vectors(std::string_view name) const;

  /// `expected` completes "expected ...".
  Error bad_field(std::string_view name, std::string_view expected) const;

 private:
  void add_line(std::string_view line);

  Path path_;
  std::map<std::string, std::string, std::less<>> fields_;
  std::map<std::string, std::string, std::less<>> pairs_;
  std::vector<std::string> listed_files_;
  bool in_list_ = false;
  std::uint64_t size_ = 0;
};

}  // namespace tracta::mri
