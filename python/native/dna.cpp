#include "tracta/dna.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>

#include "dna/io/sequence_file.hpp"
#include "dna/pipeline/indexes.hpp"
#include "dna/pipeline/search_file.hpp"
#include "dna/search/options.hpp"
#include "dna/search/search.hpp"
#include "python/native/arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"

namespace tracta::python {
namespace {

// python/tracta/dna.py reads these two as bytes.
static_assert(sizeof(DnaHit) == 16 && offsetof(DnaHit, contig) == 8 && offsetof(DnaHit, mismatches) == 12 &&
              offsetof(DnaHit, reverse) == 13);
static_assert(sizeof(DnaReadResult) == 24 && offsetof(DnaReadResult, listed) == 8);

void build_index(const Path& reference, const Path& index, const std::string& kind,
                 std::uint64_t memory_bytes, bool force, const Execution& settings) {
  const DnaIndexOptions options{choice_of<DnaIndexKind>("kind", kind, std::array{"sa", "fm"}), memory_bytes};
  Outputs outputs(force);
  run_job(settings, [&](const Execution& execution) {
    dna::index_reference(reference, index, options, outputs, execution);
  });
  outputs.commit();
}

dna::MappedIndex open_index(const Path& path) {
  return result_of_job({}, [&](const Execution&) { return dna::MappedIndex(path); });
}

nb::list contigs_of(const dna::MappedIndex& file) {
  return file.use([](const DnaIndex& index) {
    nb::list contigs;
    for (const DnaContig& contig : index.contigs())
      contigs.append(nb::make_tuple(python_text(contig.name), contig.length));
    return contigs;
  });
}

void init_options(DnaSearchOptions* self, const OptionTexts& numbers, const std::string& strand,
                  const std::string& pam, bool best, bool count_only) {
  DnaSearchOptions options = options_of(dna::search_option_table(), numbers);
  options.forward_only = choice_of<bool>("strand", strand, std::array{"both", "forward"});
  options.pam = pam;
  options.best = best;
  options.count_only = count_only;
  dna::check_search_options(options);
  new (self) DnaSearchOptions(options);
}

/// The reads are views of a tuple's strings, which nothing can change meanwhile.
nb::tuple search_reads(const dna::MappedIndex& file, const std::vector<std::string_view>& reads,
                       const DnaSearchOptions& options, const Execution& settings) {
  DnaHits found = result_of_job(settings, [&](const Execution& execution) {
    std::ranges::for_each(reads, dna::check_typed_bases);
    return file.use([&](const DnaIndex& index) { return index.search(reads, options, execution); });
  });
  return nb::make_tuple(rows_from<std::uint8_t>(std::move(found.hits)),
                        rows_from<std::int64_t>(std::move(found.reads)));
}

nb::dict search_into(const dna::MappedIndex& file, const Path& reads, const Path& output,
                     const std::optional<Path>& unmapped, const DnaSearchOptions& options, bool force,
                     const Execution& settings) {
  if (output.empty()) throw UsageError("the output needs a name.");
  const dna::SearchJob job{
      .reads = reads, .options = options, .output = output, .unmapped = unmapped.value_or("")};
  dna::check_search_job(job);
  Outputs outputs(force);
  const dna::SearchSummary summary = result_of_job(
      settings, [&](const Execution& execution) { return dna::search_file(file, job, outputs, execution); });
  outputs.commit();
  nb::dict counts;
  for (const auto& [name, count] :
       {std::pair("reads", summary.reads), std::pair("no_hit", summary.no_hit),
        std::pair("one_hit", summary.one_hit), std::pair("several_hits", summary.several_hits),
        std::pair("hits", summary.hits)}) {
    counts[name] = count;
  }
  return counts;
}

}  // namespace

void bind_dna(nb::module_& module) {
  nb::class_<DnaSearchOptions>(module, "SearchOptions").def("__init__", init_options);
  nb::class_<dna::MappedIndex>(module, "Index")
      .def_static("of_file", open_index)
      .def("contigs", contigs_of)
      .def("search", search_reads)
      .def("search_into", search_into);
  module.def("build_index", build_index);
}

}  // namespace tracta::python
