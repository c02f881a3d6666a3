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

/// The folder itself, or the one above it where it is among that one's `kResultSubfolders`.
Path results_holding(const Path& folder);

/// The files of a folder and of its `kResultSubfolders`, as a record would name them, without hidden ones.
std::vector<std::string> names_in_results(const Path& folder);

/// For a reader. Where a job was killed in mid-commit, puts the earlier results back and returns true.
/// Throws while a living job is in mid-commit.
bool restore_folder(const Path& folder);

/// Between the folder's name and those of the files.
inline constexpr std::string_view kOlderFilesWarning =
    "these files stay, but are older than this run and not of it:";

/// What `tracta run` made a scan's results from.
inline constexpr std::string_view kRunFile = "run.json";

enum class ResultKind : std::uint8_t {
  maps,
  exam,
  cleaned_scan,
  fods,
  kurtosis,
  whole_run,
  cohort,
  transform,
  atlas
};

ResultKind kind_of(const ResultRecord& record);

/// A run takes the place of its own kind only, even with --force. Hold the folder first.
void refuse_other_kind(const Path& folder, ResultKind kind);

/// Whether it has the name of a result that people correct by hand: a mask, or an exam's table.
bool is_often_edited(const Path& file);

/// Forces a folder's names to disk. An empty path is the current folder.
void sync_folder(const Path& folder);

}  // namespace tracta
