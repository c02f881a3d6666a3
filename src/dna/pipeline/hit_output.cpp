#include "dna/pipeline/hit_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"

namespace tracta::dna {
namespace {

constexpr std::string_view kFastaExtensions = ".fa .fasta .fna .fas";
constexpr std::string_view kFastqExtensions = ".fq .fastq";
constexpr std::string_view kOtherExtensions = ".sam .bam .cram .bed .tsv .csv .json .xlsx .bz2 .xz .zst .zip";

std::string format_extension(const Path& path) { return lower_case(without_gz(path).extension().string()); }

bool is_listed(std::string_view extension, std::string_view list) {
  return std::ranges::count(split(list, ' '), extension) > 0;
}

/// An extension that names no format promises nothing.
void check_extension(const Path& output, std::string_view content, std::string_view fitting) {
  const std::string extension = format_extension(output);
  const bool names_format = is_listed(extension, kFastaExtensions) ||
                            is_listed(extension, kFastqExtensions) || is_listed(extension, kOtherExtensions);
  if (!names_format || is_listed(extension, fitting)) return;
  throw UsageError(fmt::format("{}: {} cannot be written as {}. Give the file a name that ends in {}.",
                               output.string(), content, extension, split(fitting, ' ').front()));
}

}  // namespace

bool has_gzip_extension(const Path& path) { return lower_case(path.extension().string()) == ".gz"; }

void check_reads_extension(const Path& output, std::optional<SequenceFormat> format) {
  if (!format)
    return check_extension(output, "reads", fmt::format("{} {}", kFastqExtensions, kFastaExtensions));
  const bool is_fasta = format == SequenceFormat::fasta;
  check_extension(output, is_fasta ? "FASTA reads" : "FASTQ reads",
                  is_fasta ? kFastaExtensions : kFastqExtensions);
}

HitFormat hit_format_of(const Path& output, bool counts) {
  if (counts) {
    check_extension(output, "counts", ".tsv");
    return HitFormat::counts;
  }
  const std::string extension = format_extension(output);
  if (extension == ".bam" && has_gzip_extension(output))
    throw UsageError(fmt::format("{}: BAM is packed already. Leave out the .gz.", output.string()));
  if (extension == ".sam") return HitFormat::sam;
  if (extension == ".bam") return HitFormat::bam;
  if (extension == ".bed") return HitFormat::bed;
  if (extension == ".tsv") return HitFormat::tsv;
  if (is_stream(output)) return HitFormat::sam;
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

}  // namespace tracta::dna
