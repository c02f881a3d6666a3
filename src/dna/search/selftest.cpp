#include "dna/search/selftest.hpp"

#include <algorithm>
#include <map>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/core/threads.hpp"
#include "base/math/random.hpp"
#include "dna/search/search.hpp"

namespace tracta::dna {
namespace {

std::string random_letters(std::uint64_t key, std::size_t count) {
  std::string letters(count, 'A');
  for (std::size_t first = 0; first < count; first += 64) {
    const auto words = random_words(key, first);
    for (std::size_t at = 0; at < std::min<std::size_t>(64, count - first); ++at)
      letters[first + at] = "ACGT"[words[at / 16] >> at % 16 * 2 & 3];
  }
  return letters;
}

DnaIndex index_in_memory(std::string_view letters, DnaIndexKind kind, const Execution& execution) {
  DnaIndexBuilder builder({kind}, execution);
  builder.start_contig("test");
  builder.append(letters);
  const auto bytes = allocate_zeroed<std::byte>(6 * letters.size() + 4096);
  std::size_t size = 0;
  builder.finish([&](std::span<const std::byte> piece) {
    std::ranges::copy(piece, bytes.get() + size);
    size += piece.size();
  });
  return {{bytes, bytes.get()}, size, "test"};
}

/// A read is planted 40 times in random bases, with 0 to 4 substitutions and on each strand in turn. Returns
/// the number of searches that did not give just those places.
double planted_error(DnaIndexKind kind, const Execution& execution) {
  constexpr std::size_t kSpacing = 101;
  constexpr std::size_t kCopies = 40;
  const auto complement = [](char letter) { return "TGCA"[std::string_view("ACGT").find(letter)]; };
  std::string genome = random_letters(1, kCopies * kSpacing);
  std::vector<DnaHit> planted;
  const std::string read = random_letters(2, 28);
  for (std::size_t copy = 0; copy < kCopies; ++copy) {
    const DnaHit hit{copy * kSpacing, 0, static_cast<std::uint8_t>(copy / 8), copy % 2 != 0};
    std::string letters = read;
    for (std::size_t change = 0; change < hit.mismatches; ++change) {
      char& letter = letters[(copy + 5 * change) % letters.size()];
      letter = complement(letter);
    }
    if (hit.reverse)
      std::ranges::transform(std::string(letters.rbegin(), letters.rend()), letters.begin(), complement);
    genome.replace(hit.position, letters.size(), letters);
    planted.push_back(hit);
  }
  const DnaIndex index = index_in_memory(genome, kind, execution);
  double wrong = 0;
  for (unsigned mismatches = 0; mismatches <= kMaxMismatches; ++mismatches) {
    const DnaHits found = index.search(std::array{std::string_view(read)}, {mismatches}, execution);
    wrong += std::ranges::equal(found.hits, std::span(planted).first(8 * (mismatches + 1))) ? 0 : 1;
  }
  return wrong;
}

/// By size. Every device and both benchmarks of a kind share them, so that each is built once.
using TestIndexes = std::map<std::uint64_t, DnaIndex>;

struct TestReads {
  std::size_t count;
  std::size_t length;
  unsigned mismatches;
};

BenchmarkJob search_job(const DnaIndex& index, const TestReads& shape, const Execution& execution) {
  const auto letters = std::make_shared<std::string>(random_letters(4, shape.count * shape.length));
  std::vector<std::string_view> reads;
  for (std::size_t read = 0; read < shape.count; ++read) {
    const std::span own(letters->data() + read * shape.length, shape.length);
    if (read % 2 == 0)
      index.read_bases(0, random_words(5, read)[0] % (index.info().bases - shape.length), own);
    reads.emplace_back(own.data(), own.size());
  }
  return [index, shape, execution, letters, reads] {
    DnaSearch search(index, {shape.mismatches}, execution);
    const std::size_t batch_reads = std::min(search.batch_reads(), reads.size() / search.workers() + 1);
    std::atomic<std::uint64_t> done = 0;
    parallel_for(search.workers(), divided_upwards(reads.size(), batch_reads),
                 [&](std::size_t batch, unsigned worker) {
                   const auto rest = std::span(reads).subspan(batch * batch_reads);
                   search.search(worker, rest.first(std::min(batch_reads, rest.size())),
                                 [&](std::size_t, const DnaHits& piece) { done += piece.reads.size(); });
                 });
    return done.load();
  };
}

void add_benchmarks(DnaIndexKind kind, const std::string& name, std::vector<Benchmark>& benchmarks) {
  const auto indexes = std::make_shared<TestIndexes>();
  const auto add = [&](const std::string& work, TestReads shape) {
    const auto prepare = [=](std::uint64_t bases, const Execution& execution) {
      if (!indexes->contains(bases))
        indexes->emplace(bases,
                         index_in_memory(random_letters(3, bases), kind, {.cancel = execution.cancel}));
      const DnaIndex& index = indexes->at(bases);
      // A GPU needs millions of reads to be kept busy, and a core would take seconds over those.
      const bool is_on_gpu = DnaSearch(index, {}, execution).batch_reads() > 1 << 14;
      return search_job(index, {shape.count * (is_on_gpu ? 32 : 1), shape.length, shape.mismatches},
                        execution);
    };
    benchmarks.push_back(
        {name + ", resident: " + work, "bases", "reads", {1 << 20, 1 << 23, 1 << 26}, prepare});
  };
  add("exact reads of 100 bases, half with a hit", {1 << 18, 100, 0});
  add("guides of 20 bases, 3 mismatches", {1 << 8, 20, 3});
}

}  // namespace

SelfTests dna_selftests() {
  SelfTests selftests{
      "dna",
      {{"search a suffix array", 0, std::bind_front(planted_error, DnaIndexKind::suffix_array)},
       {"search an FM-index", 0, std::bind_front(planted_error, DnaIndexKind::fm)}}};
  add_benchmarks(DnaIndexKind::suffix_array, "Suffix array", selftests.benchmarks);
  add_benchmarks(DnaIndexKind::fm, "FM-index", selftests.benchmarks);
  return selftests;
}

}  // namespace tracta::dna
