#include "app/dna/info_dna.hpp"

#include <fmt/format.h>

#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "dna/pipeline/indexes.hpp"
#include "dna/pipeline/sequence_counts.hpp"

namespace tracta::app {
namespace {

constexpr std::size_t kContigsShown = 5;

void add_base_counts(InfoTable& info, std::uint64_t bases, std::uint64_t unknown) {
  info.add("bases", bases, "Bases", with_commas(bases));
  info.add("unknown_bases", unknown, "Unknown", fmt::format("{} N or the like", with_commas(unknown)));
}

void describe_dna_index(Session& session, InfoTable& info, const Path& path) {
  const DnaIndex index = dna::open_dna_index(path);
  index.verify(session.execution());
  add_index_info(info, index.info());
  Json lengths = Json::array();
  std::vector<std::string> shown;
  for (const DnaContig& contig : index.contigs()) {
    lengths.push_back({{"name", contig.name}, {"length", contig.length}});
    if (shown.size() < kContigsShown)
      shown.push_back(fmt::format("{} ({})", excerpt(contig.name), with_commas(contig.length)));
  }
  if (index.contigs().size() > shown.size()) shown.emplace_back("...");
  info.add("contig_list", std::move(lengths), "Names", fmt::format("{}", fmt::join(shown, ", ")));
}

void describe_sequences(Session& session, InfoTable& info, const Path& path) {
  const dna::SequenceCounts counts = dna::count_sequences(path, session.execution());
  const std::string format = counts.format == dna::SequenceFormat::fasta ? "FASTA" : "FASTQ";
  info.add("format", format, "Format", format + (counts.is_gzipped ? ", gzipped" : ""));
  info.add("records", counts.records, "Records", with_commas(counts.records));
  add_base_counts(info, counts.bases, counts.unknown_bases);
  if (counts.records == 0) return;
  const double mean = static_cast<double>(counts.bases) / static_cast<double>(counts.records);
  info.add(
      "length", {{"min", counts.shortest}, {"mean", mean}, {"max", counts.longest}}, "Lengths",
      fmt::format("{} to {}, mean {:.1f}", with_commas(counts.shortest), with_commas(counts.longest), mean));
}

/// Known by content. A name such as a.fq.gz counts too, so that a faulty file gets the right message.
bool holds_sequences(const Path& path) {
  return has_suffix(without_gz(path), "fa fasta fna fas fq fastq") || dna::is_sequence_file(path);
}

}  // namespace

const FileKind kDnaIndexKind{"a DNA index", dna::is_dna_index, describe_dna_index};
const FileKind kSequencesKind{"FASTA, FASTQ", holds_sequences, describe_sequences};

void add_index_info(InfoTable& info, const DnaIndexInfo& about) {
  const bool is_fm = about.kind == DnaIndexKind::fm;
  info.add("format", "DNA index", "Format", "DNA index");
  info.add("format_version", about.format_version, "Version", std::to_string(about.format_version));
  info.add("kind", is_fm ? "fm" : "sa", "Kind", is_fm ? "FM-index" : "suffix array");
  info.add("contigs", about.contigs, "Contigs", with_commas(about.contigs));
  add_base_counts(info, about.bases, about.unknown_bases);
  info.add("parts", about.parts, "Parts", with_commas(about.parts));
  info.add("bytes", about.bytes, "Size",
           fmt::format("{} bytes, {:.2f} a base", with_commas(about.bytes),
                       static_cast<double>(about.bytes) / static_cast<double>(about.bases)));
}

}  // namespace tracta::app
