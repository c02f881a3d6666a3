#include "base/core/file_swap.hpp"

#include <cerrno>
#include <cstdio>
#include <set>

namespace tracta {

void make_move(const Move& move) {
  if (std::rename(move.from.c_str(), move.to.c_str()) != 0) throw system_error(move.name, "rename it", errno);
}

void Swap::sync_folders() const {
  if (!needs_disk()) return;
  std::set<Path> folders;
  for (const Move& move : arriving) folders.insert(move.to.parent_path());
  for (const Path& folder : folders) sync_folder(folder);
}

void Swap::run(const HeldFolder* folder, const ResultRecord& journal) const {
  std::vector<const Move*> made;
  made.reserve(leaving.size() + arriving.size());
  try {
    if (folder != nullptr) folder->begin_commit(journal, needs_disk());
    for (const std::vector<Move>* moves : {&leaving, &arriving}) {
      for (const Move& move : *moves) {
        make_move(move);
        made.push_back(&move);
      }
      sync_folders();
    }
    if (folder != nullptr) folder->end_commit();
  } catch (...) {
    const bool has_moved = !made.empty();
    for (; !made.empty(); made.pop_back()) make_move({made.back()->name, made.back()->to, made.back()->from});
    if (has_moved) sync_folders();
    if (folder != nullptr) folder->end_commit();
    throw;
  }
}

}  // namespace tracta
