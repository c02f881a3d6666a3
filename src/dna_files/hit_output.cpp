#include "dna_files/hit_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "core/text.hpp"

namespace tracta {

bool has_gzip_extension(const Path& path) { return lower_case(path.extension().string()) == ".gz"; }

HitFormat hit_format_of(const Path& output, bool counts) {
  const std::string extension =
      lower_case((has_gzip_extension(output) ? output.stem() : output).extension().string());
  if (counts) {
    if (extension != ".sam" && extension != ".bam" && extension != ".bed") return HitFormat::counts;
    throw UsageError(
        fmt::format("{}: counts cannot be written as {}. Give the output a name that ends in .tsv.",
                    output.string(), extension));
  }
  if (extension == ".sam") return HitFormat::sam;
  if (extension == ".bam") return HitFormat::bam;
  if (extension == ".bed") return HitFormat::bed;
  if (extension == ".tsv") return HitFormat::tsv;
  if (std::error_code missing; output.empty() || std::filesystem::is_other(output, missing))
    return HitFormat::sam;
  throw UsageError(fmt::format("{}: its extension names no format for hits. Use .sam, .bam, .bed or .tsv.",
                               output.string()));
}

void TextSink::cut_blocks(PendingText& pending) {
  if (!is_packed_) return;
  const std::string_view text = pending.plain_.view();
  pending.taken_ = std::min(text.size(), kBgzfPlainBytes - left_over_.size());
  left_over_ += text.substr(0, pending.taken_);
  pending.first_block_.clear();
  if (left_over_.size() < kBgzfPlainBytes) return;
  std::swap(pending.first_block_, left_over_);
  const std::size_t end = text.size() - (text.size() - pending.taken_) % kBgzfPlainBytes;
  left_over_ = text.substr(end);
  pending.plain_.end_at(text.data() + end);
}

void TextSink::pack(PendingText& pending) const {
  if (!is_packed_) return;
  pending.packer_.pack(pending.first_block_, pending.packed_);
  pending.packer_.pack(pending.plain_.view().substr(pending.taken_), pending.packed_);
}

void TextSink::write(PendingText& pending) const {
  const TextBuffer& ready = is_packed_ ? pending.packed_ : pending.plain_;
  if (ready.size() > 0) put_(ready.view());
  pending.plain_.clear();
  pending.packed_.clear();
}

void TextSink::finish() const {
  if (!is_packed_) return;
  write_whole(left_over_);
  put_(bgzf_end());
}

void TextSink::write_whole(std::string_view text) const {
  if (text.empty()) return;
  TextBuffer packed;
  if (is_packed_) BgzfPacker().pack(text, packed);
  put_(is_packed_ ? packed.view() : text);
}

}  // namespace tracta
