#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <isa-l/igzip_lib.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>

#include "base/io/compression.hpp"
#include "dna/io/bgzf.hpp"
#include "dna/io/letters.hpp"
#include "dna/io/sequence_file.hpp"
#include "support/scratch.hpp"

namespace tracta::dna {
namespace {

/// Name, bases and qualities.
using Sequences = std::vector<std::array<std::string, 3>>;

Sequences sequences_in(std::string_view text, std::size_t batch_bytes = 1000,
                       LongRecords long_records = LongRecords::refuse) {
  const testing::Scratch folder;
  SequenceReader reader(open_file(folder.write("in", text)), long_records);
  Sequences found;
  for (SequenceBatch batch; reader.read(batch, batch_bytes);) {
    reader.finish(batch);
    EXPECT_EQ(batch.first, found.size() - batch.continues);
    for (const SequenceRecord& record : batch.records) {
      if (!batch.continues || &record != batch.records.data()) found.push_back({std::string(record.name)});
      found.back()[1] += record.bases;
      found.back()[2] += record.qualities;
    }
  }
  return found;
}

std::string letters_among(std::string_view alphabet, std::size_t count, std::mt19937& random) {
  std::string text;
  while (text.size() < count) text += alphabet[random() % alphabet.size()];
  return text;
}

RC_GTEST_PROP(SequenceFiles, GiveTheSameRecordsHoweverTheyAreWrappedAndBatched,
              (unsigned seed, bool is_fastq)) {
  std::mt19937 random(seed);
  const std::string end = std::array{"\n", "\r\n", " \n\n", "\r"}[random() % 4];
  const auto wrapped = [&, width = 1 + random() % 90](const std::string& letters) {
    std::string lines;
    for (std::size_t at = 0; at < letters.size(); at += width) lines += letters.substr(at, width) + end;
    return lines;
  };
  Sequences written(1 + random() % 12);
  std::string text;
  for (auto& [name, bases, qualities] : written) {
    name = letters_among("ab>@+1", 1 + random() % 40, random);
    bases = letters_among("ACGTACGTacgtUNRy.", 1 + random() % 150, random);
    if (is_fastq) qualities = letters_among("@+>I#!~", bases.size(), random);
    text.append(is_fastq ? "@" : ">").append(name).append("\tmore >words").append(end).append(wrapped(bases));
    if (is_fastq) text.append("+").append(random() % 2 ? name : "").append(end).append(wrapped(qualities));
  }
  if (random() % 2) text.resize(text.size() - end.size());
  RC_ASSERT(sequences_in(text, 1 + random() % 300) == written);
  RC_ASSERT(sequences_in(text, 1 + random() % 300, LongRecords::in_pieces) == written);
}

TEST(SequenceFiles, KeepEmptyRecordsAndSkipComments) {
  const Sequences fasta{{"a", ""}, {"b", "ACGTAC"}, {"", "T"}, {"c", ""}};
  for (std::size_t bytes = 1; bytes < 20; ++bytes) {
    EXPECT_EQ(sequences_in("\uFEFF\n; of 1998\n>a\n> b\n;why>not\nAC GT\n# fine\nAC\n>\nT\n>c", bytes,
                           LongRecords::in_pieces),
              fasta);
  }
  EXPECT_EQ(sequences_in("@a\n\n+\n\n@b\n+\n@c\nA\n+\n@\n"), (Sequences{{"a"}, {"b"}, {"c", "A", "@"}}));
  EXPECT_EQ(sequences_in(" \n"), Sequences());
}

TEST(SequenceFiles, MayMixLineEndsAndHaveBlanksAmongBases) {
  EXPECT_EQ(sequences_in(">a\nAC\n>b\rGT\r;note\rT\r\n>c\rCC\r"),
            (Sequences{{"a", "AC"}, {"b", "GTT"}, {"c", "CC"}}));
  EXPECT_EQ(sequences_in("@a\nAC GT\n+\nIIII\n@b\r AC\r+\r#I\r@c\nAC\n+\nI #\n"),
            (Sequences{{"a", "ACGT", "IIII"}, {"b", "AC", "#I"}, {"c", "AC", "I#"}}));
}

TEST(Letters, AreTranslatedAlikeByEveryInstructionSet) {
  const auto translated = [](std::string text, std::string_view bases) {
    for (char& letter : text) {
      const std::size_t place = std::string_view("ACGTUacgtu").find(letter);
      letter = place == std::string_view::npos ? 'N' : bases[place % 5];
    }
    return text;
  };
  std::string every_byte(256, '\0');
  std::iota(every_byte.begin(), every_byte.end(), '\0');
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    TextBuffer in;
    TextBuffer out;
    for (std::size_t size = 0; size <= every_byte.size(); ++size) {
      const std::string text = every_byte.substr(0, size);
      const std::string backwards(text.rbegin(), text.rend());
      in.clear();
      in.append(text);
      char* const start = out.room(size);
      EXPECT_EQ(std::string(start, put_bases(start, in.view())), translated(text, "ACGTT"));
      EXPECT_EQ(std::string(start, put_reverse_complement(start, in.view())), translated(backwards, "TGCAA"));
      EXPECT_EQ(std::string(start, put_reversed(start, in.view())), backwards);
    }
    for (const char byte : every_byte) {
      in.clear();
      in.append(std::string(40, 'a') + byte + "C");
      const bool is_plain = std::string_view("ACGTUNacgtun").find(byte) != std::string_view::npos;
      EXPECT_EQ(count_plain_bases(in.view()), is_plain ? 42 : 40) << +byte;
      EXPECT_EQ(count_visible(in.view()), byte >= '!' && byte <= '~' ? 42 : 40) << +byte;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Bgzf, PacksAlikeWhereverItsMemoryLies) {
  std::mt19937 random(1);
  std::string plain;
  while (plain.size() < 200) plain += "@read_name" + letters_among("ACGT", 20, random);
  std::set<std::string> results;
  std::vector<std::unique_ptr<char[]>> taken;
  BgzfPacker packer;
  TextBuffer packed;
  for (int round = 0; round < 1500; ++round) {
    // Takes the place that the last stream had.
    taken.push_back(std::make_unique_for_overwrite<char[]>(sizeof(isal_zstream)));
    packed.clear();
    packer.pack(plain, packed);
    results.emplace(packed.view());
  }
  EXPECT_EQ(results.size(), 1U);
}

TEST(Bgzf, HoldsBytesThatDoNotCompressAndShowsACutBetweenBlocks) {
  std::mt19937 random(1);
  std::string plain(3 * kBgzfPlainBytes + 5, '\0');
  std::ranges::generate(plain, [&] { return static_cast<char>(random()); });
  TextBuffer packed;
  BgzfPacker().pack(plain, packed);
  const testing::Scratch folder;
  EXPECT_TRUE(is_unfinished_bgzf(folder.write("cut.gz", packed.view())));
  packed.append(bgzf_end());
  const Path whole = folder.write("whole.gz", packed.view());
  EXPECT_FALSE(is_unfinished_bgzf(whole));
  EXPECT_TRUE(gunzip(open_file(whole))->read_text(2 * plain.size()) == plain);
}

}  // namespace
}  // namespace tracta::dna
