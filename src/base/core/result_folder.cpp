#include "base/core/result_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/core/output_file.hpp"

namespace tracta {
namespace {

// A file, since NFS cannot lock a folder.
constexpr std::string_view kLockFile = ".tracta-lock";
constexpr std::string_view kJournalFile = ".tracta-journal";

// An exam and each of its shards have both.
constexpr std::string_view kExamTable = "frames.csv";
constexpr std::string_view kExamSource = "source.json";
constexpr std::string_view kCleanedSidecar = "dwi.json";

/// By its record, or where it has none, by the names that the first release gave its results.
bool holds_kind(const Path& folder, ResultKind kind, ResultKind wanted) {
  if (const std::optional<ResultRecord> record = read_record(folder / kRecordFile)) {
    const auto is_there = [&](const RecordedFile& file) { return is_taken(folder / file.name); };
    // A mask alone may come from a fit of any model, and so keeps none of them out.
    const bool is_mask = record->files.size() == 1 && record->files[0].name.starts_with("mask.");
    if (is_mask && (wanted == ResultKind::fods || wanted == ResultKind::kurtosis)) return false;
    return kind_of(*record) == kind && std::ranges::any_of(record->files, is_there);
  }
  if (wanted == ResultKind::whole_run && kind == ResultKind::maps && is_taken(folder / kRunFile))
    return false;
  if (kind == ResultKind::exam) return is_taken(folder / kExamTable) && is_taken(folder / kExamSource);
  if (kind != ResultKind::maps) return false;
  for (const std::string map : {"fa", "md", "tensor"}) {
    for (const char* suffix : {".nii.gz", ".nii", ".nrrd"}) {
      if (is_taken(folder / (map + suffix))) return true;
    }
  }
  return false;
}

/// Not so for one that another job holds, or held when it was killed.
bool is_subfolder_of_results(const Path& folder) {
  return std::ranges::count(kResultSubfolders, folder.filename().native()) > 0 &&
         link_target(folder) == folder && !is_taken(folder / kLockFile) && !is_taken(folder / kRecordFile);
}

std::vector<Path> all_names_in(const Path& folder) {
  std::vector<Path> names;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (!is_subfolder_of_results(entry.path())) {
      names.push_back(entry.path().filename());
      continue;
    }
    for (const auto& below : std::filesystem::directory_iterator(entry, unreadable))
      names.push_back(entry.path().filename() / below.path().filename());
  }
  return names;
}

}  // namespace

HeldFolder::HeldFolder(Path folder) : folder_(folder.empty() ? "." : std::move(folder)) {
  try {
    const bool is_locked = lock();
    if (is_taken(folder_ / kJournalFile)) undo_commit();
    if (is_locked) remove_scratch();
  } catch (...) {
    unlock();
    throw;
  }
}

HeldFolder::~HeldFolder() { unlock(); }

/// Returns false on a file system without locks.
bool HeldFolder::lock() {
  const Path file = folder_ / kLockFile;
  for (;;) {
    lock_ = ::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock_ < 0) throw system_error(folder_, "write in this folder", errno);
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return false;
      ::close(std::exchange(lock_, -1));
      throw file_error(folder_, "another job is writing its results into this folder",
                       "Wait for it to end, or choose another folder");
    }
    // The last holder may have removed the file between the two calls.
    struct stat held{}, named{};
    if (fstat(lock_, &held) != 0) throw system_error(file, "lock it", errno);
    if (stat(file.c_str(), &named) == 0 && named.st_ino == held.st_ino) return true;
    ::close(std::exchange(lock_, -1));
  }
}

void HeldFolder::unlock() {
  if (lock_ < 0) return;
  ::unlink((folder_ / kLockFile).c_str());
  ::close(std::exchange(lock_, -1));
}

void HeldFolder::begin_commit(const ResultRecord& journal, bool force_to_disk) const {
  const Path file = folder_ / kJournalFile;
  const std::string text = record_json(journal);
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) throw system_error(folder_, "write in this folder", errno);
  errno = ENOSPC;  // A short write sets none.
  const bool is_written = std::cmp_equal(::write(descriptor, text.data(), text.size()), text.size()) &&
                          (!force_to_disk || fsync(descriptor) == 0 || errno == EINVAL);
  const int cause = errno;
  if (::close(descriptor) != 0 || !is_written)
    throw system_error(folder_, "write in this folder", is_written ? errno : cause);
  if (force_to_disk) sync_folder(folder_);
}

void HeldFolder::end_commit() const {
  if (::unlink((folder_ / kJournalFile).c_str()) != 0 && errno != ENOENT)
    throw system_error(folder_, "write in this folder", errno);
}

/// It may itself be cut off at any point, and run again.
void HeldFolder::undo_commit() const {
  // Nothing is renamed before the journal is whole.
  const ResultRecord journal = read_record(folder_ / kJournalFile).value_or(ResultRecord{});
  const auto place_of = [&](const RenamedFile& file) {
    return link_target(folder_ / file.name).parent_path() / file.new_name;
  };
  // New files arrive only once all the old have left. Before that, one that looks new is an old one's twin.
  if (std::ranges::all_of(journal.renamed, is_taken, place_of)) {
    for (const RecordedFile& file : journal.files) {
      if (is_as_recorded(folder_, file) && ::unlink((folder_ / file.name).c_str()) != 0)
        throw system_error(folder_ / file.name, "remove it", errno);
    }
  }
  for (const RenamedFile& file : journal.renamed) {
    const Path name = folder_ / file.name;
    const Path target = link_target(name);
    // A link's target is outside the folder, so only a job's own hidden file may take its place.
    const bool may_return =
        target == name ? !is_taken(name) : file.new_name.starts_with(kResultFolderScratch);
    if (!may_return || !is_taken(place_of(file))) continue;
    if (std::rename(place_of(file).c_str(), target.c_str()) != 0)
      throw system_error(name, "put the earlier file back", errno);
    if (target != name || Path(file.name).has_parent_path()) sync_folder(target.parent_path());
  }
  sync_folder(folder_);
  end_commit();
}

void HeldFolder::remove_scratch() const {
  for (const Path& name : all_names_in(folder_)) {
    if (name.filename().native().starts_with(kResultFolderScratch)) ::unlink((folder_ / name).c_str());
  }
}

Path results_holding(const Path& folder) {
  return is_subfolder_of_results(folder) && is_taken(folder.parent_path() / kJournalFile)
             ? folder.parent_path()
             : folder;
}

std::vector<std::string> names_in_results(const Path& folder) {
  std::vector<std::string> names;
  for (const Path& name : all_names_in(folder)) {
    if (!name.filename().native().starts_with('.')) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

bool restore_folder(const Path& folder) {
  if (!is_taken(folder / kJournalFile)) return false;
  const HeldFolder held(folder);
  return true;
}

ResultKind kind_of(const ResultRecord& record) {
  if (find_recorded(record.files, kCleanedSidecar) != nullptr) return ResultKind::cleaned_scan;
  if (find_recorded(record.files, kRunFile) != nullptr) return ResultKind::whole_run;
  if (find_recorded(record.files, "quality.csv") != nullptr) return ResultKind::cohort;
  const auto has_image = [&](std::string_view stem) {
    return std::ranges::any_of(record.files,
                               [&](const RecordedFile& file) { return file.name.starts_with(stem); });
  };
  if (std::ranges::any_of(std::array{"fod.", "peaks.", "gm.", "csf.", "response_wm."}, has_image))
    return ResultKind::fods;
  if (has_image("warp.")) return ResultKind::transform;
  if (has_image("template.")) return ResultKind::atlas;
  if (has_image("kurtosis.")) return ResultKind::kurtosis;
  return find_recorded(record.files, kExamSource) != nullptr ? ResultKind::exam : ResultKind::maps;
}

void refuse_other_kind(const Path& folder, ResultKind kind) {
  constexpr std::array kHeld{"the maps of a scan",
                             "a capsule exam",
                             "a cleaned scan",
                             "FODs",
                             "kurtosis maps",
                             "the results of `tracta run` for one scan",
                             "the tables of a cohort",
                             "a registration",
                             "an atlas"};
  constexpr std::array kNew{"the maps of a scan do",
                            "an exam does",
                            "a cleaned scan does",
                            "FODs do",
                            "kurtosis maps do",
                            "the results of `tracta run` for one scan do",
                            "the tables of a cohort do",
                            "a registration does",
                            "an atlas does"};
  for (std::size_t other = 0; other < kHeld.size(); ++other) {
    if (static_cast<ResultKind>(other) == kind || !holds_kind(folder, static_cast<ResultKind>(other), kind))
      continue;
    throw file_error(
        folder.empty() ? "." : folder,
        fmt::format("it holds {}, which {} not replace", kHeld[other], kNew[static_cast<std::size_t>(kind)]),
        "Choose another folder");
  }
}

bool is_often_edited(const Path& file) {
  return file.filename() == kExamTable || file.filename().native().starts_with("mask.");
}

void sync_folder(const Path& folder) {
  const Path named = folder.empty() ? "." : folder;
  const int descriptor = ::open(named.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int cause = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  // A folder that may not be listed cannot be forced, and some file systems cannot force any.
  if (cause != 0 && cause != EACCES && cause != EINVAL) throw system_error(named, "force it to disk", cause);
}

}  // namespace tracta
