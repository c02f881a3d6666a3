// The renames of a commit.
#pragma once

#include <string>
#include <vector>

#include "base/core/result_folder.hpp"

namespace tracta {

struct Move {
  /// As the user knows the file.
  Path name;
  Path from;
  Path to;
};

void make_move(const Move& move);

/// Every old file leaves before a new one arrives, so even a kill leaves the names with files of one run
/// only.
struct Swap {
  /// Where nothing is replaced, a power cut can lose nothing that was there.
  bool needs_disk() const { return !leaving.empty(); }
  void sync_folders() const;
  /// `folder` may be null. If even the way back fails, its journal stays for the next job to follow.
  void run(const HeldFolder* folder, const ResultRecord& journal) const;

  std::vector<Move> leaving;
  std::vector<Move> arriving;
  /// Old files that are removed once the new are safe.
  std::vector<Path> discarded;
  std::vector<std::string> warnings;
};

}  // namespace tracta
