// Small awkward references, and the answers that a plain scan of their letters gives.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "dna/index/index_writer.hpp"
#include "support/devices.hpp"
#include "tracta/dna.hpp"

namespace tracta::dna {

inline void PrintTo(const DnaHit& hit, std::ostream* out) {
  *out << hit.contig << ":" << hit.position << (hit.reverse ? "-" : "+") << int{hit.mismatches};
}
inline void PrintTo(const DnaReadResult& read, std::ostream* out) {
  *out << read.listed << "/" << read.total << (read.cut ? " cut" : "") << (read.dropped ? " dropped" : "");
}

}  // namespace tracta::dna

namespace tracta::testing {

using Letters = std::vector<std::string>;
inline constexpr DnaIndexKind kBothKinds[] = {DnaIndexKind::suffix_array, DnaIndexKind::fm};

/// The same numbers with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t end) { return engine_() % end; }
  std::string letters(std::size_t count, std::string_view alphabet = "ACGT") {
    std::string text(count, ' ');
    for (char& letter : text) letter = alphabet[below(alphabet.size())];
    return text;
  }
  std::string changed(std::string text, std::size_t changes, std::string_view alphabet = "ACGT") {
    while (changes-- > 0 && !text.empty()) text[below(text.size())] = alphabet[below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

inline std::string reverse_complement(std::string_view letters) {
  std::string other(letters.rbegin(), letters.rend());
  for (char& letter : other) letter = "TGCAN"[std::string_view("ACGTN").find(letter)];
  return other;
}

inline std::string repeated(std::string_view unit, std::size_t bases) {
  std::string text;
  while (text.size() < bases) text += unit;
  return text.substr(0, bases);
}

/// Of about `bases`: random stretches, tandem repeats, near copies of earlier ones, palindromes and gaps.
inline std::string awkward_letters(Dice& dice, std::size_t bases, std::string_view gap = "N") {
  std::string text;
  while (text.size() < bases) {
    const std::size_t length = 1 + dice.below(1 + bases / 4);
    switch (dice.below(8)) {
      case 0:
        text += repeated(dice.letters(1 + dice.below(5)), length / 2);
        break;
      case 1:
        text += std::string(length / 4, "AT"[dice.below(2)]);
        break;
      case 2:
      case 3:
        text += dice.changed(text.substr(dice.below(text.size() + 1), length), dice.below(4));
        break;
      case 4:
        text += reverse_complement(text.substr(text.size() - std::min(text.size(), length)));
        break;
      case 5:
        text += repeated(gap, dice.below(2) == 0 ? 1 : dice.below(70));
        break;
      default:
        text += dice.letters(length);
    }
  }
  return text;
}

inline std::string index_bytes(const Letters& contigs, DnaIndexKind kind,
                               std::uint64_t part_bases = 1 << 30) {
  dna::Genome reference;
  for (const std::string& letters : contigs) {
    reference.start_contig("contig" + std::to_string(reference.contigs().size()));
    reference.append(letters);
  }
  std::string file;
  dna::write_index(reference, kind, part_bases, {.threads = 1}, [&](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  return file;
}

/// From a block of exactly its size, so that AddressSanitizer sees any read past it.
inline DnaIndex open_index(const std::string& file) {
  const std::shared_ptr<std::byte[]> bytes(new std::byte[file.size()]);
  std::memcpy(bytes.get(), file.data(), file.size());
  return {{bytes, bytes.get()}, file.size(), "test.index"};
}

inline DnaHits search(const DnaIndex& index, const Letters& reads, const DnaSearchOptions& options = {},
                      const Execution& execution = {}) {
  return index.search(std::vector<std::string_view>(reads.begin(), reads.end()), options, execution);
}

inline bool pam_follows(const std::string& strand, std::size_t end, const std::string& pam) {
  static const std::map<char, std::string> kMeaning{{'A', "A"},   {'C', "C"},   {'G', "G"},   {'T', "T"},
                                                    {'R', "AG"},  {'Y', "CT"},  {'S', "CG"},  {'W', "AT"},
                                                    {'K', "GT"},  {'M', "AC"},  {'B', "CGT"}, {'D', "AGT"},
                                                    {'H', "ACT"}, {'V', "ACG"}, {'N', "ACGT"}};
  for (const char letter : pam) {
    if (end == strand.size() || kMeaning.at(letter).find(strand[end]) == std::string::npos) return false;
    ++end;
  }
  return true;
}

/// It reads the other strand of the reference, where the search turns the read round.
inline void scan_strand(const std::string& strand, DnaHit place, const std::string& read,
                        const DnaSearchOptions& options, std::vector<DnaHit>& hits) {
  const char* const wanted = read.data();
  const std::size_t length = read.size();
  for (std::size_t start = 0, size = strand.size(); start + length <= size; ++start) {
    const char* const there = strand.data() + start;
    unsigned wrong = 0;
    for (std::size_t at = 0; at < length && wrong <= options.mismatches; ++at)
      wrong += there[at] == 'N' ? 9 : static_cast<unsigned>(there[at] != wanted[at]);
    if (wrong > options.mismatches || !pam_follows(strand, start + length, options.pam)) continue;
    place.position = place.reverse ? size - start - length : start;
    place.mismatches = static_cast<std::uint8_t>(wrong);
    hits.push_back(place);
  }
}

inline DnaHits scan(const Letters& contigs, const Letters& reads, const DnaSearchOptions& options) {
  Letters others;
  for (const std::string& contig : contigs) others.push_back(reverse_complement(contig));
  DnaHits all;
  for (const std::string& read : reads) {
    std::vector<DnaHit> hits;
    for (std::uint32_t contig = 0; contig < contigs.size(); ++contig) {
      if (read.find_first_of("ACGT") == std::string::npos) break;
      scan_strand(contigs[contig], {.contig = contig}, read, options, hits);
      if (!options.forward_only)
        scan_strand(others[contig], {.contig = contig, .reverse = true}, read, options, hits);
    }
    const auto order = [](const DnaHit& hit) {
      return ((std::uint64_t{hit.mismatches} << 20 | hit.contig) << 32 | hit.position) << 1 |
             (hit.reverse ? 1 : 0);
    };
    std::sort(hits.data(), hits.data() + hits.size(),
              [&](const DnaHit& first, const DnaHit& second) { return order(first) < order(second); });
    while (options.best && !hits.empty() && hits.back().mismatches > hits.front().mismatches) hits.pop_back();
    DnaReadResult result{.total = hits.size()};
    result.dropped = options.drop_over > 0 && hits.size() > options.drop_over;
    if (result.dropped) {
      result.total = options.drop_over + 1;
      hits.clear();
    }
    result.cut = options.max_hits > 0 && hits.size() > options.max_hits;
    if (result.cut) hits.resize(options.max_hits);
    if (options.count_only) hits.clear();
    result.listed = hits.size();
    all.reads.push_back(result);
    all.hits.insert(all.hits.end(), hits.begin(), hits.end());
  }
  return all;
}

inline void expect_same(const DnaHits& found, const DnaHits& expected) {
  EXPECT_EQ(found.reads, expected.reads);
  EXPECT_EQ(found.hits, expected.hits);
}

/// The search uses no vector unit that is chosen at run time, so one `cpu` backend is enough.
class OnEveryDevice : public ::testing::TestWithParam<std::string> {
 protected:
  static Execution execution(unsigned threads = 1) { return {.device = GetParam(), .threads = threads}; }
};

inline std::vector<std::string> every_device() {
  std::vector<std::string> devices = tested_devices();
  devices.insert(devices.begin(), {"cpu", "reference"});
  return devices;
}

inline std::string device_test_name(const ::testing::TestParamInfo<std::string>& info) {
  return info.index < 2 ? info.param : test_name_of(info.param);
}

}  // namespace tracta::testing
