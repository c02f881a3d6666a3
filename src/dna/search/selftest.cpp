#include "dna/search/selftest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/core/threads.hpp"
#include "base/core/usable_memory.hpp"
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

struct TestReads {
  std::size_t count;
  std::size_t length;
  unsigned mismatches;
};

/// One number for each read, which changes with any of its hits and with their order.
void digest_hits(const DnaHits& piece, std::uint64_t* digests) {
  const DnaHit* hit = piece.hits.data();
  for (const DnaReadResult& read : piece.reads) {
    std::uint64_t digest = read.total;
    for (const DnaHit* const end = hit + read.listed; hit != end; ++hit)
      digest = digest * 0x9E37'79B9'7F4A'7C15 + 8 * hit->position + 2 * hit->mismatches + hit->reverse;
    *digests++ = digest;
  }
}

/// Every second read is from the reference.
BenchmarkJob search_job(const DnaIndex& index, const TestReads& shape, const Execution& execution) {
  const auto letters = std::make_shared<std::string>(random_letters(4, shape.count * shape.length));
  std::vector<std::string_view> reads;
  for (std::size_t read = 0; read < shape.count; ++read) {
    const std::span own(letters->data() + read * shape.length, shape.length);
    if (read % 2 == 0)
      index.read_bases(0, random_words(5, read)[0] % (index.info().bases - shape.length), own);
    reads.emplace_back(own.data(), own.size());
  }
  const DnaSearch usual(index, {shape.mismatches}, execution);
  const std::size_t batch_reads = std::min(usual.batch_reads(), reads.size() / usual.workers() + 1);
  return [index, shape, execution, letters, reads, batch_reads](BenchmarkOutput* output) {
    DnaSearch search(index, {shape.mismatches}, execution);
    std::vector<std::uint64_t> digests(output != nullptr ? reads.size() : 0);
    parallel_for(search.workers(), divided_upwards(reads.size(), batch_reads),
                 [&](std::size_t batch, unsigned worker) {
                   const auto rest = std::span(reads).subspan(batch * batch_reads);
                   search.search(worker, rest.first(std::min(batch_reads, rest.size())),
                                 [&](std::size_t first, const DnaHits& piece) {
                                   if (output != nullptr)
                                     digest_hits(piece, &digests[batch * batch_reads + first]);
                                 });
                 });
    for (const std::uint64_t digest : digests) append_exactly(*output, digest);
    return reads.size();
  };
}

void add_benchmarks(DnaIndexKind kind, const std::string& name, std::uint64_t bases,
                    std::vector<Benchmark>& benchmarks) {
  // Every device and both benchmarks of a kind share it, so that it is built once.
  const auto index = std::make_shared<std::optional<DnaIndex>>();
  const auto add = [&](const std::string& work, std::size_t length, unsigned mismatches,
                       std::vector<std::uint64_t> sizes) {
    const auto prepare = [=](std::uint64_t reads, const Execution& execution) {
      if (!*index) *index = index_in_memory(random_letters(3, bases), kind, {.cancel = execution.cancel});
      return search_job(**index, {reads, length, mismatches}, execution);
    };
    benchmarks.push_back({fmt::format("{} of {} Mbases, resident: {}", name, bases / 1'000'000, work),
                          "reads", "reads", std::move(sizes), prepare});
  };
  add("exact reads of 100 bases", 100, 0, {1 << 14, 1 << 18, 1 << 22});
  add("guides of 20 bases, 3 mismatches", 20, 3, {1 << 7, 1 << 10, 1 << 13});
}

}  // namespace

std::uint64_t benchmark_bases(std::uint64_t gpu_memory_bytes) {
  // Both kinds together take 7 bytes a base, and as much again while one is built.
  const std::uint64_t wanted =
      gpu_memory_bytes == 0 ? 1 << 26 : std::min<std::uint64_t>(1 << 29, gpu_memory_bytes / 12);
  return std::min(wanted, usable_memory_bytes() / 24);
}

SelfTests dna_selftests(std::uint64_t bases) {
  SelfTests selftests{
      "dna",
      {{"search a suffix array", 0, std::bind_front(planted_error, DnaIndexKind::suffix_array)},
       {"search an FM-index", 0, std::bind_front(planted_error, DnaIndexKind::fm)}}};
  add_benchmarks(DnaIndexKind::suffix_array, "Suffix array", bases, selftests.benchmarks);
  add_benchmarks(DnaIndexKind::fm, "FM-index", bases, selftests.benchmarks);
  return selftests;
}

}  // namespace tracta::dna
