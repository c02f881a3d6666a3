#include "base/core/outputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "base/core/file_swap.hpp"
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

Error earlier_result_error(const Path& file) {
  return file_error(file, "this result of another run already exists",
                    "Add --force to replace that run's results, or choose another folder with -o");
}

/// Replacing it would leave that folder with the files of two runs.
void refuse_link_to_other_results(const Path& link) {
  const Path target = link_target(link);
  if (id_of(target.parent_path() / ".") == id_of(link.parent_path() / ".")) return;
  const std::optional<ResultRecord> record = read_record(target.parent_path() / kRecordFile);
  if (record &&
      (target.filename() == kRecordFile || find_recorded(record->files, target.filename()) != nullptr)) {
    throw file_error(link, fmt::format("it is a link to {}, a result in another folder", target.string()),
                     "Remove the link, or choose another name with -o");
  }
}

/// Files written there would spoil other results.
void refuse_foreign_subfolder(const Path& subfolder) {
  if (link_target(subfolder) != subfolder)
    throw file_error(subfolder, "it is a link, where the results need a folder of their own",
                     "Remove the link, or choose another folder with -o");
  if (read_record(subfolder / kRecordFile))
    throw file_error(subfolder, "it holds the results of another command",
                     "Move it away, or choose another folder with -o");
}

/// md.nii.gz and "old" give md.old-1.nii.gz, or the next number that is free.
Path name_for_keeping(const Path& file, std::string_view word) {
  const std::string name = file.filename();
  const std::size_t dot = std::min(name.find('.'), name.size());
  for (int number = 1;; ++number) {
    Path kept =
        file.parent_path() / fmt::format("{}.{}-{}{}", name.substr(0, dot), word, number, name.substr(dot));
    if (!is_taken(kept)) return kept;
  }
}

}  // namespace

bool is_kept_copy(const Path& file) {
  const std::string name = file.filename();
  const std::string_view suffixes = std::string_view(name).substr(std::min(name.find('.'), name.size()));
  return suffixes.starts_with(".old-") || suffixes.starts_with(".edited-");
}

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
    Entry(const Path& destination, std::string name, bool is_recorded)
        : file(destination, !name.empty()),
          old_id(file.is_direct() ? std::nullopt : id_of(destination)),
          name(std::move(name)),
          is_recorded(is_recorded) {}

    OutputFile file;
    std::optional<FileId> old_id;
    /// As the record would have it. Empty outside the held folder.
    std::string name;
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

  bool is_earlier_result(const std::string& name) const {
    return earlier_ ? find_recorded(earlier_->files, name) != nullptr
                    : std::ranges::count(found_results_, name) > 0;
  }

  void refuse_if_taken(const Path& destination) const {
    if (is_stream(destination)) return;
    if (is_input(destination)) throw replaces_input_error(destination);
    if (std::error_code missing; fs::is_directory(destination, missing) || !destination.has_filename())
      throw system_error(destination, "create it", EISDIR);
    if (!replace_existing_ && is_taken(destination)) {
      if (is_earlier_result(name_in_folder(destination))) throw earlier_result_error(destination);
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

  /// Empty for a file that is neither in the held folder nor in one of its `kResultSubfolders`.
  std::string name_in_folder(const Path& file) const {
    const Path parent = file.parent_path();
    if (is_held(parent)) return file.filename();
    const bool is_below = is_claimed_ &&
                          std::ranges::count(kResultSubfolders, parent.filename().native()) > 0 &&
                          is_held(parent.parent_path());
    return is_below ? parent.filename() / file.filename() : "";
  }

  OutputFile& create(const Path& destination, bool is_recorded) {
    std::string name = name_in_folder(destination);
    if (Path(name).has_parent_path()) refuse_foreign_subfolder(destination.parent_path());
    refuse_if_taken(destination);
    if (!is_stream(destination)) refuse_link_to_other_results(destination);
    make_folder(destination.parent_path());
    const Path target = link_target(destination);
    for (const Entry& entry : files_) {
      if (entry.file.destination() == destination || is_same_name(entry.file.target_, target)) {
        throw file_error(destination, "two outputs have this name", "Give each its own");
      }
    }
    return files_.emplace_back(destination, std::move(name), is_recorded).file;
  }

  /// The files that this job has written in its folder.
  std::vector<RecordedFile> listing(bool recorded_only) const {
    std::vector<RecordedFile> files;
    for (const auto& [file, old_id, name, is_recorded] : files_) {
      if (!name.empty() && !file.is_direct() && (is_recorded || !recorded_only))
        files.push_back({name, file.size(), *file.checksum_});
    }
    std::ranges::sort(files, {}, &RecordedFile::name);
    return files;
  }

  /// Copies each file that the run is about to replace, and that may hold the user's work.
  void keep_edited_files(Swap& swap) {
    std::vector<std::pair<Path, std::string_view>> edited;
    for (const auto& [file, old_id, name, is_recorded] : files_) {
      if (name.empty() || !is_recorded || !old_id) continue;
      const Path& old = file.destination();
      const RecordedFile* listed = earlier_ ? find_recorded(earlier_->files, name) : nullptr;
      // A correction changes all of an exam's files, and its writer knows which of them to keep.
      // A rerun of a study replaces its scans' results without being forced to.
      const bool may_be_edited =
          listed == nullptr
              ? is_often_edited(old) || (earlier_ && kind_of(*earlier_) == ResultKind::whole_run)
              : kind_of(*earlier_) != ResultKind::exam && !has_bytes(old, listed->bytes, listed->crc32);
      if (may_be_edited && !has_bytes(old, file.size(), *file.checksum_))
        edited.emplace_back(old, listed == nullptr ? "is in no record, so it may hold your own work"
                                                   : "was changed since its run");
    }
    for (const auto& [old, reason] : edited) {
      OutputFile& copy = create(name_for_keeping(old, "edited"), false);
      // A private file's copy is private. Some file systems have no modes.
      std::error_code no_modes;
      fs::permissions(copy.temporary_, fs::status(old, no_modes).permissions(), no_modes);
      std::ifstream stream(old, std::ios::binary);
      std::string piece(std::size_t{256} << 10, '\0');
      while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0)
        copy.write(std::string_view(piece).substr(0, static_cast<std::size_t>(stream.gcount())));
      if (!stream.eof()) throw system_error(old, "keep a copy of it", errno);
      swap.warnings.push_back(fmt::format("{} {}. It is kept as {}.", old.string(), reason,
                                          copy.destination().filename().string()));
    }
  }

  /// Decides on the results that no new one replaces, and adds those that stay to the record. Only now are
  /// all the inputs known, which stay and need no --force.
  void retire_earlier_results(Swap& swap) {
    const Path& folder = folder_->path();
    const auto is_left_over = [&](const std::string& name) {
      const Path file = folder / name;
      const auto replaces_it = [&](const Entry& entry) {
        return entry.name == name || is_same_name(entry.file.target_, file);
      };
      if (!is_taken(file) || std::ranges::any_of(files_, replaces_it)) return false;
      if (!replace_existing_ && !is_input(file) && is_earlier_result(name)) throw earlier_result_error(file);
      return true;
    };
    std::vector<std::string> changed, added, renamed;
    const ResultRecord earlier_run = earlier_.value_or(ResultRecord{});
    for (const RecordedFile& earlier : earlier_run.files) {
      const Path file = folder / earlier.name;
      if (is_ours_ && !is_ours_(earlier.name) && find_recorded(record_.files, earlier.name) == nullptr) {
        record_.files.push_back(earlier);
        if (std::ranges::count(earlier_run.older, earlier.name) > 0) record_.older.push_back(earlier.name);
        continue;
      }
      if (!is_left_over(earlier.name)) continue;
      if (!is_input(file) && is_as_recorded(folder, earlier)) {
        swap.leaving.push_back({file, file, swap.discarded.emplace_back(hidden_name(file, "old", true))});
        continue;
      }
      if (!is_input(file)) changed.push_back(earlier.name);
      record_.files.push_back(earlier);
      record_.older.push_back(earlier.name);
    }
    for (const std::string& name : found_results_) {
      const Path file = folder / name;
      if ((earlier_ && is_earlier_result(name)) || !is_left_over(name)) continue;
      if (!earlier_ && !is_input(file) && link_target(file) == file) {
        swap.leaving.push_back({file, file, name_for_keeping(file, "old")});
        renamed.push_back(swap.leaving.back().to.filename());
        continue;
      }
      if (!is_input(file)) added.push_back(name);
      record_.older.push_back(name);
    }
    const auto tell = [&](std::string_view words, const std::vector<std::string>& names) {
      if (!names.empty())
        swap.warnings.push_back(fmt::format("{}: {} {}.", folder.string(), words, fmt::join(names, ", ")));
    };
    tell("these files are not of this run, but stay since someone has changed them:", changed);
    tell(kOlderFilesWarning, added);
    tell("it has no record of its earlier run, so that run's other results are kept as", renamed);
  }

  /// It takes the place of a link, whose target may be another folder's record.
  void write_record() {
    const Path name = folder_->path() / kRecordFile;
    const bool is_link = link_target(name) != name;
    OutputFile& file =
        files_.emplace_back(is_link ? hidden_name(name, "new", true) : name, std::string(kRecordFile), false)
            .file;
    if (is_link) file.destination_ = file.target_ = name;
    std::ranges::sort(record_.files, {}, &RecordedFile::name);
    if (is_ours_ && earlier_) {
      record_.command = earlier_->command;
      record_.inputs = earlier_->inputs;
    }
    file.write(record_json(record_));
  }

  /// A record of an addition alone would disown the rest of the folder.
  bool gets_record() const { return is_claimed_ && (!is_ours_ || earlier_); }

  Swap plan_swap() {
    Swap swap;
    if (is_claimed_) {
      record_.files = listing(true);
      retire_earlier_results(swap);
      keep_edited_files(swap);
      if (gets_record()) write_record();
    }
    for (const Entry& entry : files_) {
      const OutputFile& file = entry.file;
      if (file.is_direct()) continue;
      swap.arriving.push_back({file.destination(), file.temporary_, file.target_});
      if (!is_taken(file.target_)) continue;
      swap.discarded.push_back(hidden_name(file.target_, "old", !entry.name.empty()));
      swap.leaving.push_back({file.destination(), file.target_, swap.discarded.back()});
    }
    // The record arrives last and leaves first, so a folder that has one has its files.
    std::ranges::reverse(swap.leaving);
    return swap;
  }

  void commit(const Execution& execution) {
    check_watched_inputs();
    for (const Entry& entry : files_) refuse_if_taken(entry.file.destination());
    Swap swap = plan_swap();
    for (Entry& entry : files_) entry.file.close(swap.needs_disk());
    if (folder_) {
      ResultRecord journal{.files = listing(false)};
      for (const Move& move : swap.leaving) {
        if (std::string name = name_in_folder(move.name); !name.empty())
          journal.renamed.push_back({std::move(name), move.to.filename()});
      }
      swap.run(&*folder_, journal);
    } else if (swap.arriving.size() == 1) {
      // One rename is whole by itself, and its name is never empty.
      make_move(swap.arriving.front());
    } else {
      swap.run(nullptr, {});
    }

    for (Entry& entry : files_) entry.file.temporary_.clear();
    if (gets_record()) files_.pop_back();
    new_folders_.clear();
    try {
      swap.sync_folders();
    } catch (const Error& error) {
      swap.warnings.push_back(
          fmt::format("the results are in place, but a power cut may bring the old back. {}", error.what()));
    }
    for (const Path& file : swap.discarded) {
      ::unlink(file.c_str());
      // A subfolder goes with its last file.
      if (Path(name_in_folder(file)).has_parent_path()) ::rmdir(file.parent_path().c_str());
    }
    folder_.reset();
    for (const std::string& warning : swap.warnings) warn(execution, warning);
  }

  bool replace_existing_;
  std::string standard_output_use_;
  std::set<FileId> inputs_;
  /// As they were named, by rising length.
  std::set<std::pair<std::size_t, std::string>> input_paths_;
  std::map<Path, std::string> shown_names_;
  std::vector<Path> new_folders_;
  std::list<Entry> files_;

  std::optional<HeldFolder> folder_;
  /// Whether that folder gets `record_` in place of `earlier_`.
  bool is_claimed_ = false;
  ResultRecord record_{.command = "the Tracta library"};
  std::optional<ResultRecord> earlier_;
  /// Set for a job that adds to the earlier run.
  std::function<bool(std::string_view)> is_ours_;
  /// Files that look like results. Without a record they are an earlier run's, and otherwise the user's,
  /// unless it lists them.
  std::vector<std::string> found_results_;
};

Outputs::Outputs(bool replace_existing) : state_(std::make_unique<State>(replace_existing)) {}

Outputs::~Outputs() = default;

void Outputs::set_command(std::string command) { state_->record_.command = std::move(command); }

void Outputs::protect(const Path& input) {
  if (input == "-") protect_standard_input();
  struct stat status{};
  const bool is_there = stat(input.c_str(), &status) == 0;
  // The job may have read some of it already, so it cannot go on with what is put back.
  if (const Path folder = results_holding(S_ISDIR(status.st_mode) ? input : input.parent_path());
      restore_folder(folder)) {
    throw file_error(folder.empty() ? "." : folder,
                     "a job was killed while it replaced these results, and the earlier ones are now back",
                     "Run that job again, or this one to use the earlier results");
  }
  if (input.has_parent_path()) state_->input_paths_.emplace(input.native().size(), input);
  if (!is_there || !state_->add_input(status)) return;
  note_input(input, status);
  state_->record_.inputs.push_back({shown_name(input), S_ISREG(status.st_mode)
                                                           ? std::optional<std::uint64_t>(status.st_size)
                                                           : std::nullopt});
}

void Outputs::protect_unnamed(const Path& input, std::string shown_name) {
  state_->shown_names_[input] = std::move(shown_name);
  protect(input);
}

std::string Outputs::shown_name(const Path& path) const {
  const auto named = state_->shown_names_.find(path);
  return named != state_->shown_names_.end() ? named->second : last_part(path).string();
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
  state.earlier_ = read_record(folder / kRecordFile);
  if (!state.earlier_) state.refuse_if_taken(folder / kRecordFile);
  if (find_results) state.found_results_ = find_results();
}

void Outputs::extend_folder(const Path& folder, std::function<bool(std::string_view name)> is_ours) {
  claim_folder(folder, [&] {
    std::vector<std::string> names = names_in_results(folder);
    std::erase_if(names, std::not_fn(is_ours));
    return names;
  });
  state_->is_ours_ = std::move(is_ours);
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
    replace_all(text, path->second, shown_name(path->second));
  return text;
}

std::vector<Path> Outputs::destinations() const {
  std::vector<Path> paths;
  paths.reserve(state_->files_.size());
  for (const State::Entry& entry : state_->files_) paths.push_back(entry.file.destination());
  return paths;
}

}  // namespace tracta
