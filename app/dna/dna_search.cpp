#include <fmt/core.h>

#include "app/cli/option_parameters.hpp"
#include "app/cli/session.hpp"
#include "app/cli/shard_option.hpp"
#include "app/commands.hpp"
#include "base/core/text.hpp"
#include "dna/pipeline/hit_output.hpp"
#include "dna/pipeline/indexes.hpp"
#include "dna/pipeline/search_file.hpp"
#include "dna/search/options.hpp"
#include "dna/search/search.hpp"

namespace tracta::app {
namespace {

dna::SearchJob search_job_of(const Arguments& arguments) {
  if (arguments.given("READS") == arguments.given("--query"))
    throw UsageError("give either READS or --query, and not both. See `tracta dna search --help`.");
  DnaSearchOptions options = options_of(dna::search_option_table(), arguments);
  options.forward_only = arguments.choice<std::size_t>("--strand") == 1;
  options.pam = arguments.text("--pam");
  options.best = arguments.given("--best");
  options.count_only = arguments.given("--count");
  return {.reads = arguments.text("READS"),
          .queries = arguments.texts("--query"),
          .options = options,
          .shard = shard_of(arguments),
          .output = arguments.text("-o").empty() ? "-" : arguments.text("-o"),
          .print = print,
          .unmapped = arguments.text("--unmapped")};
}

void tell_of_search(Session& session, const dna::SearchSummary& summary) {
  session.summary().update({{"device", summary.device},
                            {"reads", summary.reads},
                            {"no_hit", summary.no_hit},
                            {"one_hit", summary.one_hit},
                            {"several_hits", summary.several_hits},
                            {"cut", summary.cut},
                            {"dropped", summary.dropped},
                            {"hits", summary.hits}});
  session.say(fmt::format("Searched {} on {}, and reported {}.", count_of(summary.reads, "read"),
                          summary.device, count_of(summary.hits, "hit")));
  const auto say_share = [&](std::string_view label, std::uint64_t reads) {
    const double percent = 100 * static_cast<double>(reads) / static_cast<double>(summary.reads);
    session.say(fmt::format("  {:<24}{:>13} ({:.2f}%)", label, with_commas(reads), percent));
  };
  if (summary.reads == 0) return;
  say_share("no hit:", summary.no_hit);
  say_share("one hit:", summary.one_hit);
  say_share("several hits:", summary.several_hits);
  if (session.arguments().given("--max-hits")) say_share("  cut by --max-hits:", summary.cut);
  if (session.arguments().given("--drop-over")) say_share("  over --drop-over:", summary.dropped);
}

void run_dna_search(Session& session) {
  const dna::SearchJob job = search_job_of(session.arguments());
  dna::check_search_job(job);
  if (is_standard_output(job.output) || is_standard_output(job.unmapped)) session.claim_standard_output();
  tell_of_search(session, session.timed("search", [&] {
    return dna::search_file(dna::MappedIndex(session.arguments().text("INDEX")), job, session.outputs(),
                            session.execution());
  }));
}

}  // namespace

Command dna_search_command() {
  return {
      "dna search", "Find every hit of reads, probes or guides",
      "tracta dna search genome.idx reads.fq.gz --mismatches 2 -o hits.bam",
      Parameters{{.name = "INDEX", .help = "What `tracta dna index` made", .required = true},
                 {.name = "READS", .help = "FASTA or FASTQ, plain or gzipped; - is standard input"},
                 {.name = "--query",
                  .value = "SEQ...",
                  .help = "Sequences to find, in place of READS",
                  .repeats = true},
                 {"-o", "OUT", "The hits: .sam, .bam, .bed or .tsv (default: SAM on standard output)"}} +
          parameters_of(dna::search_option_table()) +
          Parameters{{"--strand", "S", "The strands of the reference to search", "both", {"both", "forward"}},
                     {"--pam", "PATTERN", "IUPAC letters that must follow the hit, such as NGG"},
                     {"--best", "", "Keep only a read's hits with the fewest mismatches"},
                     {"--unmapped", "FILE",
                      "Also write the reads that have no hit or are dropped, in their own format"},
                     {"--count", "", "Write each read's name and number of hits, in place of the hits"},
                     shard_parameter("reads")},
      run_dna_search};
}

}  // namespace tracta::app
