#include "app/dna/info_dna.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/core/text.hpp"
#include "dna/pipeline/hit_output.hpp"
#include "dna/pipeline/indexes.hpp"
#include "dna/pipeline/sequence_counts.hpp"

namespace tracta::app {
namespace {

constexpr std::size_t kContigsShown = 5;

void add_base_counts(Facts& facts, std::uint64_t bases, std::uint64_t unknown) {
  facts.add("bases", bases, "Bases", with_commas(bases));
  facts.add("unknown_bases", unknown, "Unknown", fmt::format("{} N or the like", with_commas(unknown)));
}

void describe_dna_index(Session& session, Facts& facts, const Path& path) {
  const DnaIndex index = open_dna_index(path);
  index.verify(session.execution());
  add_index_facts(facts, index.info());
  Json lengths = Json::array();
  std::vector<std::string> shown;
  for (const DnaContig& contig : index.contigs()) {
    lengths.push_back({{"name", contig.name}, {"length", contig.length}});
    if (shown.size() < kContigsShown)
      shown.push_back(fmt::format("{} ({})", excerpt(contig.name), with_commas(contig.length)));
  }
  if (index.contigs().size() > shown.size()) shown.emplace_back("...");
  facts.add("contig_list", std::move(lengths), "Names", fmt::format("{}", fmt::join(shown, ", ")));
}

void describe_sequences(Session& session, Facts& facts, const Path& path) {
  const SequenceCounts counts = count_sequences(path, session.execution());
  const std::string format = counts.format == SequenceFormat::fasta ? "FASTA" : "FASTQ";
  facts.add("format", format, "Format", format + (counts.is_gzipped ? ", gzipped" : ""));
  facts.add("records", counts.records, "Records", with_commas(counts.records));
  add_base_counts(facts, counts.bases, counts.unknown_bases);
  if (counts.records == 0) return;
  const double mean = static_cast<double>(counts.bases) / static_cast<double>(counts.records);
  facts.add(
      "length", {{"min", counts.shortest}, {"mean", mean}, {"max", counts.longest}}, "Lengths",
      fmt::format("{} to {}, mean {:.1f}", with_commas(counts.shortest), with_commas(counts.longest), mean));
}

}  // namespace

bool is_dna_file(const Path& path) {
  constexpr std::array<std::string_view, 6> kExtensions{".fa", ".fasta", ".fna", ".fas", ".fq", ".fastq"};
  const Path unpacked = has_gzip_extension(path) ? path.stem() : path;
  return std::ranges::count(kExtensions, lower_case(unpacked.extension().string())) > 0 ||
         is_dna_index(path) || is_sequence_file(path);
}

void describe_dna_file(Session& session, Facts& facts, const Path& path) {
  is_dna_index(path) ? describe_dna_index(session, facts, path) : describe_sequences(session, facts, path);
}

void add_index_facts(Facts& facts, const DnaIndexInfo& info) {
  const bool is_fm = info.kind == DnaIndexKind::fm;
  facts.add("format", "DNA index", "Format", "DNA index");
  facts.add("format_version", info.format_version, "Version", std::to_string(info.format_version));
  facts.add("kind", is_fm ? "fm" : "sa", "Kind", is_fm ? "FM-index" : "suffix array");
  facts.add("contigs", info.contigs, "Contigs", with_commas(info.contigs));
  add_base_counts(facts, info.bases, info.unknown_bases);
  facts.add("parts", info.parts, "Parts", with_commas(info.parts));
  facts.add("bytes", info.bytes, "Size",
            fmt::format("{} bytes, {:.2f} a base", with_commas(info.bytes),
                        static_cast<double>(info.bytes) / static_cast<double>(info.bases)));
}

}  // namespace tracta::app
