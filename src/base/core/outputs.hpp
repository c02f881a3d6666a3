// Outputs that appear whole or not at all. docs/outputs.md says what users can rely on.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/core/output_file.hpp"
#include "tracta/execution.hpp"

namespace tracta {

/// All the outputs of one job. None takes its name until all are complete.
class Outputs {
 public:
  explicit Outputs(bool replace_existing);
  /// Without a commit, removes every file and folder that it made.
  ~Outputs();
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  /// What a folder's record gives as the command or call. It should name no folder, which may be a patient's.
  void set_command(std::string command);

  /// Names a file or a folder that the job reads, which no output may replace and a record lists. `-` is
  /// standard input. Throws if it lies among results that a killed job has left half replaced.
  void protect(const Path& input);
  /// The same for one whose own name may be a patient's too. Records and reports call it `shown_name`.
  void protect_unnamed(const Path& input, std::string shown_name);
  /// The same for the file that standard input may come from, which is listed nowhere.
  void protect_standard_input();

  /// Standard output takes one thing only, so a second claim throws UsageError. `use` names that thing.
  void claim_standard_output(std::string use);

  /// Makes the folder, and keeps every other job from holding it until the commit. A job holds one at most,
  /// before it creates a file there. The folder's record stays as it is, so this suits a correction.
  void hold_folder(const Path& folder);

  /// Holds the folder for a new run, which gets a record and takes the place of the earlier run's results.
  /// Where the folder has no record, `find_results` names the files in it that look like an earlier run's.
  /// Those that are not replaced get another name, since nothing proves that they are Tracta's.
  void claim_folder(const Path& folder, const std::function<std::vector<std::string>()>& find_results = {});

  /// Holds a folder of results to add to them. Of its files, only those whose names pass `is_ours`, such as
  /// "bundles/A.tck", and those that are created again, give way. Its record keeps its command.
  void extend_folder(const Path& folder, std::function<bool(std::string_view name)> is_ours);

  /// Makes the file and any folders above it. Call it before the long work, so that an existing
  /// output or a read-only folder is refused at once.
  OutputFile& create(const Path& destination);
  /// For a copy of the user's own work. It stays out of the record, so no later run removes it.
  OutputFile& create_unrecorded(const Path& destination);

  /// Gives all the files their names, or throws and changes none. It refuses results that were made from an
  /// input that has changed. `execution` is warned of earlier files that stay.
  void commit(const Execution& execution = {});

  /// Of the files that were created, and so not of the record.
  std::vector<Path> destinations() const;

  /// What a record or a report may say of a path: its last part, or the name that stands for it.
  std::string shown_name(const Path& path) const;

  /// The text with each input's path cut down to its last part. A report is made for mailing, and a folder's
  /// name may be a patient's.
  std::string without_folders(std::string text) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Whether it has the name under which a commit keeps an earlier or an edited file, such as md.old-1.nii.gz.
bool is_kept_copy(const Path& file);

}  // namespace tracta
