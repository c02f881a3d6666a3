// Where a search's text goes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/core/output_file.hpp"
#include "dna/io/bgzf.hpp"
#include "dna/io/hit_formats.hpp"
#include "dna/io/text_buffer.hpp"

namespace tracta::dna {

bool has_gzip_extension(const Path& path);

/// By the extension, before any `.gz`. Standard output, a pipe or a device takes SAM. Throws UsageError for
/// an extension that is not known, or that would mislead about counts.
HitFormat hit_format_of(const Path& output, bool counts);

/// Throws UsageError if the extension promises something else than reads, or than reads in this format.
void check_reads_extension(const Path& output, std::optional<SequenceFormat> format = {});

/// One batch's text on its way to one sink.
class PendingText {
 public:
  TextBuffer& text() { return plain_; }

 private:
  friend class TextSink;
  TextBuffer plain_;
  /// The block that earlier batches began, filled with the first `taken_` bytes of this one.
  std::string first_block_;
  std::size_t taken_ = 0;
  TextBuffer packed_;
  BgzfPacker packer_;
};

/// Writes text as it is, or as BGZF. Blocks are cut at fixed places in the whole text, so batches change no
/// byte. Each batch goes through `cut_blocks` in order, `pack` at any time, and `write` in order.
class TextSink {
 public:
  /// For text that is not wanted.
  TextSink() = default;
  TextSink(std::function<void(std::string_view)> put, bool is_packed)
      : put_(std::move(put)), is_packed_(is_packed) {}

  bool is_wanted() const { return put_ != nullptr; }
  bool is_packed() const { return is_packed_; }

  /// In blocks of its own.
  void write_header(std::string_view text) const { write_whole(text); }
  void cut_blocks(PendingText& pending);
  void pack(PendingText& pending) const;
  void write(PendingText& pending) const;
  void finish() const;

 private:
  void write_whole(std::string_view text) const;

  std::function<void(std::string_view)> put_;
  bool is_packed_ = false;
  /// Less than a block.
  std::string left_over_;
};

}  // namespace tracta::dna
