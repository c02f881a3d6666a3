#include <numeric>

#include "base/core/usable_memory.hpp"
#include "dna/genomes.hpp"
#include "dna/index/suffix_sort.hpp"
#include "support/scratch.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

/// Checks in linear time: each suffix is before the next by its first base, or else by the rank of its rest.
void expect_sorted(const std::string& letters, unsigned threads = 1) {
  const auto bases = static_cast<std::uint32_t>(letters.size());
  std::vector<std::uint64_t> text(bases / 32 + 1 + dna::kSortPadding);
  for (std::size_t at = 0; at < bases; at += 32) text[at / 32] = dna::pack_word(letters, at).bases;
  const auto sorted = dna::sort_suffixes(text.data(), bases, {.threads = threads});
  const std::uint32_t* const starts = sorted.get();
  std::vector<std::uint32_t> ranks(bases + 1);
  for (std::uint32_t row = 0; row < bases; ++row) {
    if (starts[row] >= bases || ranks[starts[row]] != 0) FAIL() << "not a permutation";
    ranks[starts[row]] = row + 1;
  }
  for (std::uint32_t row = 1; row < bases; ++row) {
    const std::uint32_t first = starts[row - 1];
    const std::uint32_t second = starts[row];
    if (letters[first] == letters[second] ? ranks[first + 1] > ranks[second + 1]
                                          : letters[first] > letters[second])
      FAIL() << "row " << row << " of " << bases;
  }
}

TEST(SuffixSort, OrdersAwkwardTexts) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    expect_sorted(awkward_letters(dice, 1 + dice.below(seed < 30 ? 70 : 9000), "A"));
  }
  Dice dice(1);
  expect_sorted(awkward_letters(dice, 200'000, "A"), 3);
}

TEST(SuffixSort, OrdersLongRepeats) {
  for (const std::size_t period : {1, 2, 33, 1024, 5000}) {
    for (const std::size_t bases : {1024, 2049, 20'000})
      expect_sorted(repeated(Dice(7).letters(period), bases));
  }
  expect_sorted(std::string(9000, 'A'));
  expect_sorted(std::string(5000, 'A') + "C" + std::string(5000, 'A'));
  std::string fibonacci = "A";
  for (std::string before = "C"; fibonacci.size() < 20'000;)
    before = std::exchange(fibonacci, std::string(fibonacci).append(before));
  expect_sorted(fibonacci);
}

std::string built(const std::string& letters, const DnaIndexOptions& options, unsigned threads = 1,
                  std::size_t line = 1 << 20) {
  DnaIndexBuilder builder(options, {.threads = threads});
  builder.start_contig("one");
  for (std::size_t at = 0; at < letters.size(); at += line)
    builder.append(std::string_view(letters).substr(at, line));
  std::string file;
  builder.finish([&](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return file;
}

std::string refusal_of(const std::string& file) {
  try {
    open_index(file);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(DnaIndexFile, KeepsEveryLetterAndName) {
  Dice dice(1);
  const Letters contigs{"NN" + awkward_letters(dice, 900) + "N", "", "NNN", awkward_letters(dice, 300), "T"};
  const DnaIndex index = open_index(index_bytes(contigs, DnaIndexKind::fm));
  ASSERT_EQ(index.contigs().size(), contigs.size());
  std::string all;
  for (std::uint32_t contig = 0; contig < contigs.size(); ++contig) {
    const std::string& letters = contigs[contig];
    all += letters;
    EXPECT_EQ(index.contigs()[contig].name, "contig" + std::to_string(contig));
    EXPECT_EQ(index.contigs()[contig].length, letters.size());
    for (int trial = 0; trial < 200; ++trial) {
      const std::size_t start = dice.below(letters.size() + 1);
      std::string some(dice.below(letters.size() - start + 1), ' ');
      index.read_bases(contig, start, some);
      ASSERT_EQ(some, letters.substr(start, some.size()));
    }
  }
  EXPECT_EQ(index.info().bases, all.size());
  EXPECT_EQ(index.info().unknown_bases, static_cast<std::size_t>(std::ranges::count(all, 'N')));
  EXPECT_THROW(index.read_bases(4, 0, all), UsageError);
}

TEST(DnaIndexFile, ThreadsAndLinesChangeNoByteAndTheSizeHolds) {
  Dice dice(2);
  const std::string letters = dice.letters(2'200'000) + awkward_letters(dice, 3000);
  for (const DnaIndexKind kind : kBothKinds) {
    const std::string file = built(letters, {kind});
    EXPECT_TRUE(file == built(letters, {kind}, 3, 61));
    EXPECT_LE(file.size(), letters.size() * (kind == DnaIndexKind::fm ? 10 : 55) / 10);
  }
}

TEST(DnaIndexFile, LittleMemoryGivesPartsAndTooLittleAnError) {
  const std::string letters = Dice(3).letters(100'000);
  const DnaIndex index = open_index(built(letters, {.memory_bytes = 300'000}));
  EXPECT_GT(index.info().parts, 3U);
  EXPECT_EQ(search(index, {letters.substr(77'000, 50)}).hits, std::vector{DnaHit{77'000}});
  EXPECT_THROW(built(letters, {.memory_bytes = 60'000}), Error);
  EXPECT_THROW(built("NNNN", {}), Error);
}

TEST(DnaIndexFile, NamesAreNeitherEmptyNorRepeated) {
  DnaIndexBuilder builder;
  EXPECT_THROW(builder.start_contig(""), UsageError);
  for (int contig = 0; contig < 100; ++contig) builder.start_contig(std::to_string(contig));
  for (int contig = 0; contig < 100; ++contig)
    EXPECT_THROW(builder.start_contig(std::to_string(contig)), UsageError);
}

TEST(DnaIndexFile, TheDefaultMemoryHeedsAControlGroupAndItsParents) {
  const Scratch root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory"})
    std::filesystem::create_directories(root / folder);
  EXPECT_GT(usable_memory_bytes(root / ""), 1U << 28);
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(usable_memory_bytes(root / ""), 5000U);
  // A container sees its own group at the top, whatever the group's name.
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/job\n4:memory:/docker/1f\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(usable_memory_bytes(root / ""), 7000U);
}

TEST(DnaIndexFile, PartsReachPast32Bits) {
  const dna::IndexHeader header{.contigs = 1,
                                .runs = 1,
                                .text_bases = 3 * dna::kMaxPartBases,
                                .part_bases = dna::kMaxPartBases,
                                .table_bits = 30};
  ASSERT_TRUE(dna::is_plausible(header));
  const dna::Layout layout = dna::layout_of(header);
  ASSERT_EQ(layout.parts.size(), 3U);
  EXPECT_EQ(layout.parts[1].shape.rows, 0xFFFFFFFFU);
  EXPECT_EQ(kernels::position_mask(layout.parts[1].shape), 0xFFFFFFFFU);
  EXPECT_EQ(kernels::read_start(layout.parts[2].shape, 4'000'000'000, 50, 100),
            2 * dna::kMaxPartBases - 256 + 4'000'000'000 - 50);
}

TEST(DnaIndexFile, TheChecksumIsCrc32c) {
  EXPECT_EQ(dna::checksum(std::as_bytes(std::span(std::string_view("123456789")))), 0xE3069283U);
}

TEST(DnaIndexFile, EveryDamagedByteAndEveryCutIsRefused) {
  for (const DnaIndexKind kind : kBothKinds) {
    const std::string file = index_bytes({Dice(4).letters(60), "ACNGT"}, kind);
    for (std::size_t at = 0; at < file.size(); ++at) {
      std::string damaged = file;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
      EXPECT_TRUE(refusal_of(damaged).starts_with("test.index: ")) << at;
      EXPECT_NE(refusal_of(file.substr(0, at)).find(at < 8 ? "not a DNA index" : "cut short"),
                std::string::npos);
    }
    std::string newer = file;
    newer[8] = 2;
    EXPECT_NE(refusal_of(newer).find("newer"), std::string::npos);
  }
}

// Such a file is not checked whole when it is opened. A name of 33 MiB makes one quickly.
TEST(DnaIndexFile, DamageInALargeFileStopsTheSearchThatMeetsIt) {
  const std::string letters = Dice(5).letters(600'000);
  Letters reads;
  for (std::size_t at = 0; at < letters.size(); at += 500) reads.push_back(letters.substr(at, 40));
  for (const DnaIndexKind kind : kBothKinds) {
    DnaIndexBuilder builder({kind});
    builder.start_contig(std::string(33 << 20, 'x'));
    builder.append(letters);
    const auto file = std::make_shared<std::vector<std::byte>>();
    builder.finish([&](auto bytes) { file->insert(file->end(), bytes.begin(), bytes.end()); });
    const dna::Layout layout = dna::layout_of(*reinterpret_cast<const dna::IndexHeader*>(file->data()));
    const dna::PartLayout& part = layout.parts[0];
    for (const std::uint64_t at : {layout.text + 70'000, part.rows + 100'000, part.table - 100'000}) {
      (*file)[at] ^= std::byte{1};
      const DnaIndex index({file, file->data()}, file->size(), "large");
      EXPECT_THROW(search(index, reads), Error) << at;
      EXPECT_THROW(index.verify(), Error) << at;
      (*file)[at] ^= std::byte{1};
    }
  }
}

// The hits may be anything. The sanitizers and the process's survival are most of the check.
TEST(DnaIndexFile, NonsenseWithFittingChecksumsStaysInBounds) {
  Dice dice(6);
  const Letters contigs{awkward_letters(dice, 700, "A"), "ACGTNNACGT"};
  const Letters reads{"A", contigs[0].substr(5, 9), contigs[0].substr(50, 40), contigs[0].substr(300, 300)};
  std::size_t searched = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string file = index_bytes(contigs, kBothKinds[trial % 2], 500);
    const std::size_t body = file.size() - 4;
    for (std::size_t left = 1 + dice.below(40); left > 0; --left) {
      const std::size_t first = trial % 8 < 2 ? 0 : 400;
      file[first + dice.below(body - first)] = static_cast<char>(dice.below(256));
    }
    const std::uint32_t sum = dna::checksum(std::as_bytes(std::span(file).first(body)));
    std::memcpy(&file[body], &sum, sizeof sum);
    try {
      const DnaIndex index = open_index(file);
      for (const DnaHit& hit :
           search(index, reads, {static_cast<unsigned>(trial / 2 % 4)}, {.threads = 1}).hits)
        ASSERT_LT(hit.position, index.contigs()[hit.contig].length);
      ++searched;
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("test.index: "));
    }
  }
  EXPECT_GT(searched, 50U);
}

}  // namespace
}  // namespace tracta::testing
