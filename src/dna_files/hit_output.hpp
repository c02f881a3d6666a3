// Where a search's text goes.
#pragma once

#include <functional>
#include <string_view>

#include "core/failure.hpp"
#include "io/bgzf.hpp"
#include "io/hit_formats.hpp"
#include "io/text_buffer.hpp"

namespace tracta {

bool has_gzip_extension(const Path& path);

/// By the extension, before any `.gz`. No path, a pipe or a device takes SAM. Throws UsageError for an
/// extension that is not known, or that counts cannot have.
HitFormat hit_format_of(const Path& output, bool counts);

struct TextSink {
  /// Empty where the text is not wanted.
  std::function<void(std::string_view)> write;
  /// In BGZF.
  bool is_packed = false;

  void write_header(std::string_view header) const;
  void write_ending() const;
};

/// One batch's text for one sink. It is made of runs, each of which starts a block of BGZF. So the packed
/// bytes depend neither on how runs are gathered into batches, nor on when the text is written.
class PendingText {
 public:
  TextBuffer& text() { return plain_; }
  std::size_t size() const { return plain_.size() + packed_.size(); }

  void end_run(const TextSink& sink);
  /// Keeps what does not fill a block, unless the run has ended.
  void write_to(const TextSink& sink);

 private:
  void pack(std::size_t bytes);

  TextBuffer plain_;
  TextBuffer packed_;
  BgzfPacker packer_;
};

}  // namespace tracta
