// What could hide a frame in a file of one zone a line, where a line that is passed over shifts all the rest.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracta/barriers.hpp"

namespace tracta::capsule {

/// As `parse_zone`, and also 2,0 from a spreadsheet with decimal commas.
std::optional<Zone> zone_in_cell(std::string_view cell);

/// Is told of each line in turn.
class ZoneListDoubts {
 public:
  /// For text above the first zone. False where it can only be a frame's value that is no zone.
  bool take_title(std::string_view text, std::size_t line);
  void take_empty_line() { ++empty_lines_; }
  void take_zone(std::size_t line);

  /// Each names its line.
  std::vector<std::string> warnings() const;

 private:
  bool has_header_ = false;
  std::string last_title_;
  std::string doubtful_title_;
  std::size_t zones_ = 0;
  /// Since the last zone.
  std::size_t empty_lines_ = 0;
  /// The line of the first zone after no empty line, after one, and after more, or 0. Not the very first
  /// zone.
  std::array<std::size_t, 3> first_after_{};
};

}  // namespace tracta::capsule
