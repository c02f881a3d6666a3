#include "dna/search/reference_search.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"

namespace tracta::dna {
namespace {

std::string plain_letters(std::string_view read) {
  std::string letters = lower_case(read);
  for (char& letter : letters) letter = "NACGTT"[std::string_view("acgtu").find(letter) + 1];
  return letters;
}

char paired_letter(char letter) { return "TGCAN"[std::string_view("ACGTN").find(letter)]; }

bool iupac_allows(char code, char letter) {
  static const std::map<char, std::string_view> kLetters{
      {'a', "A"},   {'c', "C"},   {'g', "G"},   {'t', "T"},   {'u', "T"},  {'r', "AG"},
      {'y', "CT"},  {'s', "CG"},  {'w', "AT"},  {'k', "GT"},  {'m', "AC"}, {'b', "CGT"},
      {'d', "AGT"}, {'h', "ACT"}, {'v', "ACG"}, {'n', "ACGT"}};
  return kLetters.at(code).find(letter) != std::string_view::npos;
}

}  // namespace

ReferenceSearch::ReferenceSearch(const IndexFile& file, DnaSearchOptions options, const Execution& execution)
    : runs_(file.runs()), options_(std::move(options)), text_(file.text_bases() + runs_.size() + 1, 'N') {
  options_.pam = lower_case(options_.pam);
  for (std::size_t number = 0; number < runs_.size(); ++number) {
    const Run& run = runs_[number];
    run_starts_.push_back(run.text_start + number + 1);
    file.read_bases(static_cast<u32>(run.contig), run.position,
                    std::span(text_).subspan(run_starts_.back(), file.run_end(number) - run.text_start));
  }

  // A word then occurs 4 to 16 times by chance.
  while (std::size_t{16} << 2 * word_letters_ <= text_.size()) ++word_letters_;
  const auto for_each_word = [&](const auto& visit) {
    for (std::size_t place = 0; place < text_.size(); ++place) {
      if (place % (1 << 20) == 0) throw_if_cancelled(execution);
      if (text_[place] != 'N') visit(word_number(std::string_view(text_).substr(place), 'A'), place);
    }
  };
  // A counting sort, which fills each word's places from their end.
  first_place_.resize((std::size_t{1} << 2 * word_letters_) + 1);
  for_each_word([&](std::size_t word, std::size_t) { ++first_place_[word]; });
  std::partial_sum(first_place_.begin(), first_place_.end(), first_place_.begin());
  places_.resize(first_place_.back());
  for_each_word([&](std::size_t word, std::size_t place) { places_[--first_place_[word]] = place; });
}

// An N counts as A, which only adds places that the comparison rejects.
std::size_t ReferenceSearch::word_number(std::string_view letters, char filler) const {
  std::size_t number = 0;
  for (std::size_t at = 0; at < word_letters_; ++at) {
    const char letter = at < letters.size() ? letters[at] : filler;
    number = 4 * number + (letter == 'C') + 2 * (letter == 'G') + 3 * (letter == 'T');
  }
  return number;
}

bool ReferenceSearch::has_pam(std::size_t start, std::size_t end, bool reverse) const {
  // No code allows an N, so this stops before either end of the text.
  for (std::size_t at = 0; at < options_.pam.size(); ++at) {
    if (!iupac_allows(options_.pam[at], reverse ? paired_letter(text_[start - 1 - at]) : text_[end + at]))
      return false;
  }
  return true;
}

DnaHit ReferenceSearch::hit_at(std::size_t start, unsigned mismatches, bool reverse) const {
  const auto run = std::ranges::upper_bound(run_starts_, start) - run_starts_.begin() - 1;
  return {.position = runs_[run].position + (start - run_starts_[run]),
          .contig = static_cast<u32>(runs_[run].contig),
          .mismatches = static_cast<u8>(mismatches),
          .reverse = reverse};
}

void ReferenceSearch::add_hits(std::string_view letters, bool reverse, std::vector<DnaHit>& hits) const {
  const unsigned allowed = options_.mismatches;
  for (std::size_t number = 0; number <= allowed; ++number) {
    const std::size_t offset = letters.size() * number / (allowed + 1);
    const std::string_view piece =
        letters.substr(offset, letters.size() * (number + 1) / (allowed + 1) - offset);
    const std::size_t end = first_place_[word_number(piece, 'T') + 1];
    for (std::size_t row = first_place_[word_number(piece, 'A')]; row < end; ++row) {
      if (places_[row] < offset) continue;
      const std::size_t start = places_[row] - offset;
      unsigned wrong = 0;
      for (std::size_t at = 0; at < letters.size() && wrong <= allowed; ++at)
        wrong += text_[start + at] == 'N' ? allowed + 1 : text_[start + at] != letters[at];
      if (wrong <= allowed && has_pam(start, start + letters.size(), reverse))
        hits.push_back(hit_at(start, wrong, reverse));
    }
  }
}

DnaHits ReferenceSearch::search(std::string_view read) const {
  std::string letters = plain_letters(read);
  std::vector<DnaHit> hits;
  if (letters.find_first_not_of('N') != std::string::npos) {
    add_hits(letters, false, hits);
    std::ranges::reverse(letters);
    std::ranges::transform(letters, letters.begin(), paired_letter);
    if (!options_.forward_only) add_hits(letters, true, hits);
  }
  std::ranges::sort(hits, {}, [](const DnaHit& hit) {
    return std::tuple(hit.mismatches, hit.contig, hit.position, hit.reverse);
  });
  hits.erase(std::unique(hits.begin(), hits.end()), hits.end());
  while (options_.best && !hits.empty() && hits.back().mismatches > hits.front().mismatches) hits.pop_back();

  DnaReadResult result{.total = hits.size(), .listed = hits.size()};
  if (options_.drop_over > 0 && hits.size() > options_.drop_over) {
    result = {.total = options_.drop_over + 1, .dropped = true};
  } else if (options_.max_hits > 0 && hits.size() > options_.max_hits) {
    result = {.total = hits.size(), .listed = options_.max_hits, .cut = true};
  }
  if (options_.count_only) result.listed = 0;
  hits.resize(result.listed);
  return {{result}, std::move(hits)};
}

}  // namespace tracta::dna
