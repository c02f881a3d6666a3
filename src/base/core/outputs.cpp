#include "base/core/outputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <list>
#include <set>
#include <utility>

#include "base/core/input_watch.hpp"
#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"

namespace tracta {
namespace {

namespace fs = std::filesystem;

/// The same under all of a file's names.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

bool is_same_name(const Path& a, const Path& b) {
  return a.filename() == b.filename() && id_of(a.parent_path() / ".") == id_of(b.parent_path() / ".");
}

Error replaces_input_error(const Path& destination) {
  return file_error(destination, "this output is also an input", "Choose another name with -o");
}

/// md.nii.gz gives md.old-1.nii.gz, or the next number that is free.
Path name_for_keeping(const Path& file) {
  const std::string name = file.filename();
  const std::size_t dot = std::min(name.find('.'), name.size());
  for (int number = 1;; ++number) {
    Path kept =
        file.parent_path() / fmt::format("{}.old-{}{}", name.substr(0, dot), number, name.substr(dot));
    if (!is_taken(kept)) return kept;
  }
}

struct Move {
  /// As the user knows the file.
  Path name;
  Path from;
  Path to;
};

void make_move(const Move& move) {
  if (std::rename(move.from.c_str(), move.to.c_str()) != 0) throw system_error(move.name, "rename it", errno);
}

/// The renames of a commit. Every old file leaves before a new one arrives, so even a kill leaves the names
/// with files of one run only.
struct Swap {
  std::vector<Move> leaving;
  std::vector<Move> arriving;
  /// Old files that are removed once the new are safe.
  std::vector<Path> discarded;
  std::vector<std::string> warnings;

  /// Where nothing is replaced, a power cut can lose nothing that was there.
  bool needs_disk() const { return !leaving.empty(); }

  void sync_folders() const {
    if (!needs_disk()) return;
    std::set<Path> folders;
    for (const Move& move : arriving) folders.insert(move.to.parent_path());
    for (const Path& folder : folders) sync_folder(folder);
  }

  /// `folder` may be null. If even the way back fails, its journal stays for the next job to follow.
  void run(const HeldFolder* folder, const ResultRecord& journal) const {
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
      for (; !made.empty(); made.pop_back())
        make_move({made.back()->name, made.back()->to, made.back()->from});
      if (has_moved) sync_folders();
      if (folder != nullptr) folder->end_commit();
      throw;
    }
  }
};

}  // namespace

class Outputs::State {
 public:
  explicit State(bool replace_existing) : replace_existing_(replace_existing) {}

  ~State() {
    files_.clear();
    folder_.reset();
    for (auto folder = new_folders_.rbegin(); folder != new_folders_.rend(); ++folder)
      ::rmdir(folder->c_str());
  }

 private:
  friend class Outputs;

  struct Entry {
    Entry(const Path& destination, bool is_in_folder, bool is_recorded)
        : file(destination, is_in_folder),
          old_id(file.is_direct() ? std::nullopt : id_of(destination)),
          is_in_folder(is_in_folder),
          is_recorded(is_recorded) {}

    OutputFile file;
    std::optional<FileId> old_id;
    bool is_in_folder;
    bool is_recorded;
  };

  /// Returns whether it is a new one.
  bool add_input(const struct stat& status) {
    const FileId id{status.st_dev, status.st_ino};
    for (const Entry& entry : files_) {
      if (entry.old_id == id) throw replaces_input_error(entry.file.destination());
    }
    return inputs_.insert(id).second;
  }

  bool is_input(const Path& path) const {
    const std::optional<FileId> id = id_of(path);
    return id && inputs_.contains(*id);
  }

  void refuse_if_taken(const Path& destination) const {
    if (is_stream(destination)) return;
    if (is_input(destination)) throw replaces_input_error(destination);
    if (std::error_code missing; fs::is_directory(destination, missing) || !destination.has_filename())
      throw system_error(destination, "create it", EISDIR);
    if (!replace_existing_ && is_taken(destination)) {
      throw file_error(destination, "it already exists",
                       "Add --force to replace it, or choose another name with -o");
    }
  }

  void make_folder(const Path& folder) {
    std::error_code error;
    if (folder.empty() || fs::is_directory(folder, error)) return;
    make_folder(folder.parent_path());
    if (fs::create_directory(folder, error)) new_folders_.push_back(folder);
    if (error) throw system_error(folder, "make this folder", error.value());
  }

  bool is_held(const Path& folder) const {
    return folder_ && id_of(folder.empty() ? "." : folder) == id_of(folder_->path());
  }

  OutputFile& create(const Path& destination, bool is_recorded) {
    refuse_if_taken(destination);
    make_folder(destination.parent_path());
    const Path target = link_target(destination);
    for (const Entry& entry : files_) {
      if (entry.file.destination() == destination || is_same_name(entry.file.target_, target)) {
        throw file_error(destination, "two outputs have this name", "Give each its own");
      }
    }
    return files_.emplace_back(destination, is_held(destination.parent_path()), is_recorded).file;
  }

  /// The files that this job has written in its folder.
  std::vector<RecordedFile> listing(bool recorded_only) const {
    std::vector<RecordedFile> files;
    for (const auto& [file, old_id, is_in_folder, is_recorded] : files_) {
      if (is_in_folder && !file.is_direct() && (is_recorded || !recorded_only))
        files.push_back({file.destination().filename(), file.size(), *file.checksum_});
    }
    std::ranges::sort(files, {}, &RecordedFile::name);
    return files;
  }

  void retire_earlier_results(Swap& swap) const {
    const auto is_stale = [&](const Path& file) {
      const auto replaces_it = [&](const Entry& entry) {
        return (entry.is_in_folder && entry.file.destination().filename() == file.filename()) ||
               is_same_name(entry.file.target_, file);
      };
      return is_taken(file) && !is_input(file) && std::ranges::none_of(files_, replaces_it);
    };
    std::vector<std::string> changed, renamed;
    for (const RecordedFile& earlier : earlier_files_) {
      const Path file = folder_->path() / earlier.name;
      if (!is_stale(file)) continue;
      if (is_as_recorded(folder_->path(), earlier)) {
        swap.leaving.push_back({file, file, swap.discarded.emplace_back(hidden_name(file, "old", true))});
      } else {
        changed.push_back(earlier.name);
      }
    }
    for (const std::string& name : unrecorded_results_) {
      const Path file = folder_->path() / name;
      if (!is_stale(file) || link_target(file) != file) continue;
      swap.leaving.push_back({file, file, name_for_keeping(file)});
      renamed.push_back(swap.leaving.back().to.filename());
    }
    if (!changed.empty()) {
      swap.warnings.push_back(
          fmt::format("{}: these files are not of this run, but stay since someone has changed them: {}.",
                      folder_->path().string(), fmt::join(changed, ", ")));
    }
    if (!renamed.empty()) {
      swap.warnings.push_back(
          fmt::format("{}: it has no record of its earlier run, so that run's other results are kept as {}.",
                      folder_->path().string(), fmt::join(renamed, ", ")));
    }
  }

  Swap plan_swap() const {
    Swap swap;
    for (const Entry& entry : files_) {
      const OutputFile& file = entry.file;
      if (file.is_direct()) continue;
      swap.arriving.push_back({file.destination(), file.temporary_, file.target_});
      if (!is_taken(file.target_)) continue;
      swap.discarded.push_back(hidden_name(file.target_, "old", entry.is_in_folder));
      swap.leaving.push_back({file.destination(), file.target_, swap.discarded.back()});
    }
    // The record arrives last and leaves first, so a folder that has one has its files.
    std::ranges::reverse(swap.leaving);
    if (folder_) retire_earlier_results(swap);
    return swap;
  }

  void commit(const Execution& execution) {
    check_watched_inputs();
    for (const Entry& entry : files_) refuse_if_taken(entry.file.destination());
    if (is_claimed_) {
      record_.files = listing(true);
      files_.emplace_back(folder_->path() / kRecordFile, true, false).file.write(record_json(record_));
    }
    Swap swap = plan_swap();
    for (Entry& entry : files_) entry.file.close(swap.needs_disk());
    if (folder_) {
      ResultRecord journal{.files = listing(false)};
      for (const Move& move : swap.leaving) {
        if (is_held(move.name.parent_path()))
          journal.renamed.push_back({move.name.filename(), move.to.filename()});
      }
      swap.run(&*folder_, journal);
    } else if (swap.arriving.size() == 1) {
      // One rename is whole by itself, and its name is never empty.
      make_move(swap.arriving.front());
    } else {
      swap.run(nullptr, {});
    }

    for (Entry& entry : files_) entry.file.temporary_.clear();
    if (is_claimed_) files_.pop_back();
    new_folders_.clear();
    try {
      swap.sync_folders();
    } catch (const Error& error) {
      swap.warnings.push_back(
          fmt::format("the results are in place, but a power cut may bring the old back. {}", error.what()));
    }
    for (const Path& file : swap.discarded) ::unlink(file.c_str());
    folder_.reset();
    for (const std::string& warning : swap.warnings) warn(execution, warning);
  }

  bool replace_existing_;
  std::string standard_output_use_;
  std::set<FileId> inputs_;
  /// As they were named, by rising length.
  std::set<std::pair<std::size_t, std::string>> input_paths_;
  std::vector<Path> new_folders_;
  std::list<Entry> files_;

  std::optional<HeldFolder> folder_;
  /// Whether that folder gets `record_`, and loses one of the two lists.
  bool is_claimed_ = false;
  ResultRecord record_{.command = "the Tracta library"};
  std::vector<RecordedFile> earlier_files_;
  std::vector<std::string> unrecorded_results_;
};

Outputs::Outputs(bool replace_existing) : state_(std::make_unique<State>(replace_existing)) {}

Outputs::~Outputs() = default;

void Outputs::set_command(std::string command) { state_->record_.command = std::move(command); }

void Outputs::protect(const Path& input) {
  if (input == "-") protect_standard_input();
  struct stat status{};
  const bool is_there = stat(input.c_str(), &status) == 0;
  // The job may have read some of it already, so it cannot go on with what is put back.
  if (const Path folder = S_ISDIR(status.st_mode) ? input : input.parent_path(); restore_folder(folder)) {
    throw file_error(folder.empty() ? "." : folder,
                     "a job was killed while it replaced these results, and the earlier ones are now back",
                     "Run that job again, or this one to use the earlier results");
  }
  if (input.has_parent_path()) state_->input_paths_.emplace(input.native().size(), input);
  if (!is_there || !state_->add_input(status)) return;
  note_input(input, status);
  state_->record_.inputs.push_back({last_part(input), S_ISREG(status.st_mode)
                                                          ? std::optional<std::uint64_t>(status.st_size)
                                                          : std::nullopt});
}

void Outputs::protect_standard_input() {
  if (struct stat status{}; fstat(STDIN_FILENO, &status) == 0) state_->add_input(status);
}

void Outputs::claim_standard_output(std::string use) {
  if (!state_->standard_output_use_.empty()) {
    throw UsageError(fmt::format("{} and {} would both go to standard output. Send {} to a file.",
                                 state_->standard_output_use_, use, use));
  }
  state_->standard_output_use_ = std::move(use);
}

void Outputs::hold_folder(const Path& folder) {
  if (is_standard_output(folder)) {
    throw UsageError(fmt::format(
        "{} is standard output, which cannot take a folder of results. Name a folder.", folder.string()));
  }
  if (state_->is_held(folder)) return;
  if (state_->folder_) throw std::logic_error("a job holds one folder");
  state_->make_folder(folder);
  state_->folder_.emplace(folder);
  for (const State::Entry& entry : state_->files_) {
    if (entry.is_recorded && state_->is_held(entry.file.destination().parent_path()))
      throw std::logic_error("a folder must be held before its files are created");
  }
}

void Outputs::claim_folder(const Path& folder,
                           const std::function<std::vector<std::string>()>& find_results) {
  hold_folder(folder);
  State& state = *state_;
  state.is_claimed_ = true;
  if (std::optional<ResultRecord> earlier = read_record(folder / kRecordFile)) {
    state.earlier_files_ = std::move(earlier->files);
  } else {
    state.refuse_if_taken(folder / kRecordFile);
    if (find_results) state.unrecorded_results_ = find_results();
  }
  if (state.replace_existing_) return;
  const auto refuse_if_there = [&](const std::string& name) {
    if (!is_taken(folder / name)) return;
    throw file_error(folder / name, "this result of another run already exists",
                     "Add --force to replace that run's results, or choose another folder with -o");
  };
  for (const RecordedFile& file : state.earlier_files_) refuse_if_there(file.name);
  std::ranges::for_each(state.unrecorded_results_, refuse_if_there);
}

OutputFile& Outputs::create(const Path& destination) {
  if (is_standard_output(destination))
    claim_standard_output(fmt::format("the output '{}'", destination.string()));
  return state_->create(destination, true);
}

OutputFile& Outputs::create_unrecorded(const Path& destination) { return state_->create(destination, false); }

void Outputs::commit(const Execution& execution) { state_->commit(execution); }

std::string Outputs::without_folders(std::string text) const {
  // The longest first, since one path may be the end of another.
  for (auto path = state_->input_paths_.rbegin(); path != state_->input_paths_.rend(); ++path)
    replace_all(text, path->second, last_part(path->second).native());
  return text;
}

std::vector<Path> Outputs::destinations() const {
  std::vector<Path> paths;
  paths.reserve(state_->files_.size());
  for (const State::Entry& entry : state_->files_) paths.push_back(entry.file.destination());
  return paths;
}

}  // namespace tracta
