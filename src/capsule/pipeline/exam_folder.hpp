// Writes an exam's folder, and reads back the corrections that were saved in it.
#pragma once

#include "base/core/outputs.hpp"
#include "capsule/io/exam.hpp"

namespace tracta::capsule {

/// The barriers of `exam`, which was read from `folder`, by the ranges and corrections in its segments.json.
Segments read_saved_segments(const Path& folder, const Exam& exam, const Execution& execution);

/// Copies a file that is about to be replaced to a free name such as frames.edited-1.csv, and returns that.
Path keep_copy_of(const Path& file, Outputs& outputs);

/// Where `file` is a segments.json with a range or a correction that `options` lack, keeps a copy and warns.
void keep_lost_corrections(const Path& file, const BarrierOptions& options, Outputs& outputs,
                           const Execution& execution);

/// The same for a folder's segments.json, and for a frames.csv that was edited.
void keep_hand_work(const Path& folder, const BarrierOptions& options, Outputs& outputs,
                    const Execution& execution);

/// The files of a whole exam's folder. Make it before the long work, so that a refusal comes at once. A new
/// run claims the folder first. A correction does not, so its files count as the user's, and no run removes
/// them.
class ExamFiles {
 public:
  ExamFiles(Outputs& outputs, const Path& folder);

  void write(const Exam& exam, const Segments& segments, const picture::Video* video);

 private:
  OutputFile& frames_;
  OutputFile& segments_;
  OutputFile& report_;
  OutputFile& source_;
};

}  // namespace tracta::capsule
