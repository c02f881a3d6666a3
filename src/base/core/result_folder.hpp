// A folder of results has one writer at a time, and a journal by which a commit that was cut off is undone.
#pragma once

#include "base/core/result_record.hpp"

namespace tracta {

/// The sole right to replace a folder's results, which ends with the process however that ends.
class HeldFolder {
 public:
  /// Throws if another job holds it. Undoes the commit of a job that was killed, and removes its hidden
  /// files.
  explicit HeldFolder(Path folder);
  ~HeldFolder();
  HeldFolder(const HeldFolder&) = delete;
  HeldFolder& operator=(const HeldFolder&) = delete;

  const Path& path() const { return folder_; }

  /// Until `end_commit`, the folder's next user will undo what `journal` describes: first every one of its
  /// renames, then the arrival of its files.
  void begin_commit(const ResultRecord& journal, bool force_to_disk) const;
  void end_commit() const;

 private:
  bool lock();
  void unlock();
  void undo_commit() const;
  void remove_scratch() const;

  Path folder_;
  int lock_ = -1;
};

/// For a reader. Where a job was killed in mid-commit, puts the earlier results back and returns true.
/// Throws while a living job is in mid-commit.
bool restore_folder(const Path& folder);

/// Forces a folder's names to disk. An empty path is the current folder.
void sync_folder(const Path& folder);

}  // namespace tracta
