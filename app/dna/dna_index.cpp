#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/dna/info_dna.hpp"
#include "base/core/text.hpp"
#include "dna/pipeline/indexes.hpp"

namespace tracta::app {
namespace {

/// Such as 8G, 500 MB or 1.5GiB. Every unit is a power of 1,024, as in Slurm and samtools.
std::uint64_t memory_bytes_of(const std::string& typed) {
  constexpr std::string_view kUnits = "kmgt";
  const std::string text = lower_case(trimmed(typed));
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = trimmed(std::string_view(text).substr(digits));
  const std::size_t power = unit.empty() ? std::string_view::npos : kUnits.find(unit[0]);
  const bool has_unit = power != std::string_view::npos &&
                        (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  const double bytes =
      has_unit ? parse_number(text.substr(0, digits)).value_or(0) * (1024ULL << 10 * power) : 0;
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::uint64_t>(bytes);
  throw UsageError(
      fmt::format("--memory takes a size with its unit, such as 8G or 500M, not {}.", excerpt(typed)));
}

void run_dna_index(Session& session) {
  const Arguments& arguments = session.arguments();
  const DnaIndexOptions options{
      arguments.choice<DnaIndexKind>("--kind"),
      arguments.given("--memory") ? memory_bytes_of(arguments.text("--memory")) : 0};
  const DnaIndexInfo about = session.timed("index", [&] {
    return dna::index_reference(arguments.text("REFERENCE"), arguments.text("-o"), options, session.outputs(),
                                session.execution());
  });
  InfoTable info(session);
  add_index_info(info, about);
  session.say(fmt::format("Indexed {} in {} into {}: {} of {}, in {}.", count_of(about.bases, "base"),
                          count_of(about.contigs, "contig"), arguments.text("-o"),
                          about.kind == DnaIndexKind::fm ? "an FM-index" : "a suffix array",
                          count_of(about.bytes, "byte"), count_of(about.parts, "part")));
}

}  // namespace

Command dna_index_command() {
  return {"dna index",
          "Index a reference genome",
          "tracta dna index genome.fa.gz -o genome.idx",
          {{.name = "REFERENCE", .help = "FASTA, plain or gzipped; - is standard input", .required = true},
           {.name = "-o", .value = "INDEX", .help = "The index, which is one file", .required = true},
           {"--kind", "KIND", "A suffix array is faster, and an FM-index smaller", "sa", {"sa", "fm"}},
           {"--memory", "SIZE",
            "The most to use, such as 8G (default: three quarters of the machine's or job's)"}},
          run_dna_index};
}

}  // namespace tracta::app
