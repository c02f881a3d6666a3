#include "dna/search/search.hpp"

#include "dna/genomes.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

/// From the contigs laid end to end, so that some cross an end, an N or a cut between parts.
Letters awkward_reads(Dice& dice, const Letters& contigs, std::size_t count) {
  std::string all;
  for (const std::string& contig : contigs) all += contig;
  Letters reads{"", "N", "NNN", dice.letters(1 + dice.below(4))};
  while (reads.size() < count) {
    constexpr std::size_t kLongest[] = {12, 24, 40, 70, 130, 1300};
    const std::size_t length = std::min(all.size(), 5 + dice.below(kLongest[dice.below(6)]));
    const std::size_t last = all.size() - length;
    std::string read = all.substr(dice.below(8) == 0 ? last * dice.below(2) : dice.below(last + 1), length);
    if (dice.below(2) == 0) std::ranges::replace(read, 'N', 'A');
    read = dice.changed(read, dice.below(5), "ACGTACGTN");
    reads.push_back(dice.below(2) == 0 ? read : reverse_complement(read));
  }
  return reads;
}

DnaSearchOptions any_options(Dice& dice) {
  const auto sometimes = [&] { return dice.below(6) == 0; };
  return {.mismatches = static_cast<unsigned>(dice.below(4)),
          .forward_only = sometimes(),
          .pam = sometimes() ? dice.letters(1 + dice.below(3), "ACGTRYSWKMBDHVNNN") : "",
          .best = sometimes(),
          .max_hits = sometimes() ? 1 + dice.below(5) : 0,
          .drop_over = sometimes() ? 1 + dice.below(20) : 0,
          .count_only = dice.below(12) == 0};
}

/// Also checks that the pieces come in order, and that only a last read takes one far past its bound.
DnaHits search_in_pieces(const DnaIndex& index, const Letters& reads, const DnaSearchOptions& options,
                         const Execution& execution, const dna::SearchTuning& tuning) {
  dna::DnaSearch search(index, options, execution, {}, tuning);
  DnaHits all;
  search.search(search.workers() - 1, std::vector<std::string_view>(reads.begin(), reads.end()),
                [&](std::size_t first_read, const DnaHits& piece) {
                  EXPECT_EQ(first_read, all.reads.size());
                  EXPECT_LE(piece.hits.size() - piece.reads.back().listed, 2 * tuning.piece_hits);
                  all.reads.insert(all.reads.end(), piece.reads.begin(), piece.reads.end());
                  all.hits.insert(all.hits.end(), piece.hits.begin(), piece.hits.end());
                });
  return all;
}

using DnaSearchTest = OnEveryDevice;

TEST_P(DnaSearchTest, HitsEqualAScan) {
  std::size_t hits = 0;
  for (std::uint64_t seed = 0; seed < 80 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Letters contigs{dice.letters(1) + awkward_letters(dice, dice.below(seed % 8 == 0 ? 12 : 2500))};
    while (dice.below(3) > 0) contigs.push_back(awkward_letters(dice, dice.below(2) * dice.below(300)));
    const Letters reads = awkward_reads(dice, contigs, 24);
    const DnaSearchOptions options = any_options(dice);
    const DnaHits expected = scan(contigs, reads, options);
    hits += expected.hits.size();
    for (const DnaIndexKind kind : kBothKinds) {
      const DnaIndex index =
          open_index(index_bytes(contigs, kind, seed % 2 == 0 ? 1 << 20 : 200 + dice.below(900)));
      const dna::SearchTuning tuning{.piece_hits = seed % 3 == 0 ? 40U : 100'000U};
      expect_same(search_in_pieces(index, reads, options, execution(), tuning), expected);
    }
  }
  EXPECT_GT(hits, 20'000U);
}

// Large enough for the plans that guides get in a genome, and for buckets that must be bisected.
TEST_P(DnaSearchTest, ShortReadsInRepeatsEqualAScan) {
  Dice dice(1);
  const std::string repeat = dice.letters(120);
  std::string genome;
  while (genome.size() < 60'000)
    genome += dice.letters(dice.below(300)) + dice.changed(repeat, dice.below(12));
  Letters reads;
  for (const std::size_t length : {9, 14, 20, 23, 31, 32, 33, 50, 64, 100})
    reads.push_back(dice.changed(repeat.substr(dice.below(20), length), length % 2));
  for (unsigned mismatches = 0; mismatches <= 3; ++mismatches) {
    const DnaHits expected = scan({genome}, reads, {.mismatches = mismatches});
    for (const DnaIndexKind kind : kBothKinds)
      expect_same(search(open_index(index_bytes({genome}, kind)), reads, {mismatches}, execution(3)),
                  expected);
  }
}

// Each of these options changes how far a read is searched, and so what the others see.
TEST_P(DnaSearchTest, StoppingEarlyLosesNoHit) {
  Dice dice(8);
  const std::string repeat = dice.letters(60);
  std::string genome;
  while (genome.size() < 5000) genome += dice.letters(dice.below(30)) + dice.changed(repeat, dice.below(6));
  Letters reads = awkward_reads(dice, {genome}, 20);
  for (std::size_t changes = 0; changes < 4; ++changes)
    reads.push_back(dice.changed(repeat.substr(9, 22), changes));
  for (const DnaSearchOptions& options : std::vector<DnaSearchOptions>{
           {.mismatches = 3, .best = true},
           {.mismatches = 3, .best = true, .drop_over = 4},
           {.mismatches = 3, .pam = "RR", .best = true, .max_hits = 2, .drop_over = 9},
           {.mismatches = 2, .pam = "Y", .drop_over = 3}}) {
    const DnaHits expected = scan({genome}, reads, options);
    for (const DnaIndexKind kind : kBothKinds) {
      const DnaIndex index = open_index(index_bytes({genome}, kind, 2000));
      expect_same(search_in_pieces(index, reads, options, execution(), {.piece_hits = 30}), expected);
    }
  }
}

TEST_P(DnaSearchTest, LongReadsSpanManyParts) {
  Dice dice(2);
  const std::string copy = dice.letters(12'000);
  const Letters contigs{copy + dice.letters(100), dice.changed(copy, 2)};
  const Letters reads{copy, reverse_complement(dice.changed(copy.substr(7, 10'000), 1, "N")),
                      dice.changed(copy, 9)};
  const DnaHits expected = scan(contigs, reads, {.mismatches = 3});
  EXPECT_EQ(expected.hits.size(), 4U);
  for (const DnaIndexKind kind : kBothKinds)
    expect_same(search(open_index(index_bytes(contigs, kind, 3000)), reads, {3}, execution()), expected);
}

// Rows come in twelves here, so a sample of every twelfth row would leave eleven copies without any.
TEST_P(DnaSearchTest, TwelveCopiesOfAContigAreAllLocated) {
  const Letters contigs(12, Dice(3).letters(9000));
  const Letters reads{contigs[0].substr(8900, 40)};
  expect_same(search(open_index(index_bytes(contigs, DnaIndexKind::fm)), reads, {}, execution()),
              scan(contigs, reads, {}));
}

TEST_P(DnaSearchTest, AReadWithAMillionHitsOverflowsNothing) {
  constexpr std::size_t kBases = 1'100'000;
  const std::string genome = Dice(4).letters(kBases);
  const Letters reads{genome.substr(500, 30), "C", genome.substr(900, 30)};
  for (const DnaIndexKind kind : kBothKinds) {
    const DnaHits found = search_in_pieces(open_index(index_bytes({genome}, kind)), reads,
                                           {.mismatches = 1, .forward_only = true}, execution(), {});
    ASSERT_EQ(found.hits.size(), kBases + 2);
    EXPECT_EQ(found.hits.front(), DnaHit{500});
    EXPECT_EQ(found.hits.back(), DnaHit{900});
    // First every C, and then every other base.
    const DnaHit* hit = found.hits.data() + 1;
    const char* const letters = genome.data();
    for (const int wrong : {0, 1}) {
      for (std::size_t at = 0; at < kBases; ++at) {
        if ((letters[at] != 'C') != (wrong == 1)) continue;
        if (hit->position != at || hit->mismatches != wrong) FAIL() << "at " << at;
        ++hit;
      }
    }
  }
}

// More hits than a device's list holds, from seeds that each have few rows.
TEST_P(DnaSearchTest, AFullListMakesTheGroupSmaller) {
  const std::string unit = Dice(5).letters(40);
  const DnaIndex index = open_index(index_bytes(Letters(8, unit), DnaIndexKind::suffix_array));
  const DnaHits found = search_in_pieces(index, Letters(3000, unit.substr(9, 3)),
                                         {.mismatches = 3, .count_only = true}, execution(), {});
  EXPECT_EQ(found.reads, std::vector(3000, DnaReadResult{.total = 2 * 8 * 38}));
}

TEST_P(DnaSearchTest, ThreadsAndChunksChangeNoHit) {
  Dice dice(6);
  const Letters contigs{awkward_letters(dice, 2000), awkward_letters(dice, 500)};
  const Letters reads = awkward_reads(dice, contigs, 150);
  const DnaIndex index = open_index(index_bytes(contigs, DnaIndexKind::fm));
  const ChunkLimit limit(7);
  expect_same(search(index, reads, {1}, execution(5)), scan(contigs, reads, {1}));
}

TEST_P(DnaSearchTest, ACancelledSearchStops) {
  const std::atomic<bool> cancel = true;
  Execution cancelled = execution();
  cancelled.cancel = &cancel;
  EXPECT_THROW(search(open_index(index_bytes({"ACGT"}, DnaIndexKind::fm)), {"AC"}, {}, cancelled), Cancelled);
}

INSTANTIATE_TEST_SUITE_P(On, DnaSearchTest, ::testing::ValuesIn(every_device()), device_test_name);

using TinyDnaSearch = OnEveryDevice;

// Every path through the kernels, with each part's rows in several buffers.
TEST_P(TinyDnaSearch, HitsEqualAScan) {
  Dice dice(7);
  const std::string unique = dice.letters(700);
  const Letters contigs{unique + "NN" + repeated("AC", 70), repeated("GATTACA", 110) + dice.letters(300)};
  const Letters reads{dice.changed(unique.substr(100, 70), 1, "N"),
                      reverse_complement(unique.substr(560, 40)), repeated("GATTACA", 40),
                      unique.substr(0, 9), "N"};
  for (const DnaIndexKind kind : kBothKinds) {
    const DnaIndex index = open_index(index_bytes(contigs, kind, 700));
    const dna::SearchTuning tuning{.largest_buffer_bytes = kind == DnaIndexKind::fm ? 320U : 1024U};
    expect_same(search_in_pieces(index, reads, {1}, execution(), tuning), scan(contigs, reads, {1}));
  }
}

INSTANTIATE_TEST_SUITE_P(On, TinyDnaSearch, ::testing::ValuesIn(every_device()), device_test_name);

TEST(DnaLetters, CaseAndUChangeNothingAndEveryOtherByteIsN) {
  const DnaIndex index = open_index(index_bytes({"ggacuRtac"}, DnaIndexKind::suffix_array));
  std::string letters(9, ' ');
  index.read_bases(0, 0, letters);
  EXPECT_EQ(letters, "GGACTNTAC");
  Letters reads;
  for (int byte = 0; byte < 256; ++byte) reads.push_back("GgAC" + std::string(1, static_cast<char>(byte)));
  const DnaSearchOptions options{.mismatches = 1, .forward_only = true};
  const DnaHits found = search(index, reads, options);
  expect_same(search(index, reads, options, {.device = "reference"}), found);
  ASSERT_EQ(found.hits.size(), 256U);
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_t = std::string_view("TtUu").find(static_cast<char>(byte)) != std::string_view::npos;
    EXPECT_EQ(found.hits[byte].mismatches, is_t ? 0 : 1) << byte;
  }
}

TEST(DnaOptions, WrongOnesAreRefused) {
  EXPECT_THROW(dna::check_search_options({.mismatches = 4}), UsageError);
  EXPECT_THROW(dna::check_search_options({.pam = "NXG"}), UsageError);
  EXPECT_THROW(dna::check_search_options({.pam = "N G"}), UsageError);
  EXPECT_THROW(dna::check_search_options({.pam = std::string(33, 'N')}), UsageError);
  EXPECT_NO_THROW(dna::check_search_options({.mismatches = 3, .pam = "nnGRRu"}));
}

}  // namespace
}  // namespace tracta::testing
