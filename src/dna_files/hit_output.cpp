#include "dna_files/hit_output.hpp"

#include <fmt/core.h>

#include <cstring>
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

void TextSink::write_header(std::string_view header) const {
  PendingText pending;
  pending.text().append(header);
  pending.end_run(*this);
  pending.write_to(*this);
}

void TextSink::write_ending() const {
  if (is_packed) write(bgzf_end());
}

void PendingText::end_run(const TextSink& sink) {
  if (sink.is_packed) pack(plain_.size());
}

void PendingText::write_to(const TextSink& sink) {
  if (sink.is_packed) pack(plain_.size() / kBgzfPlainBytes * kBgzfPlainBytes);
  TextBuffer& ready = sink.is_packed ? packed_ : plain_;
  if (ready.size() > 0) sink.write(ready.view());
  ready.clear();
}

void PendingText::pack(std::size_t bytes) {
  packer_.pack(plain_.view().substr(0, bytes), packed_);
  const std::size_t left = plain_.size() - bytes;
  std::memmove(plain_.data(), plain_.data() + bytes, left);
  plain_.end_at(plain_.data() + left);
}

}  // namespace tracta
