#include "mri/tract_io/weights_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/core/text.hpp"
#include "base/io/number_table.hpp"

namespace tracta::mri {
namespace {

/// A longer file that starts as a program writes it is read as a stream, since its one row may be far longer
/// than a table's.
constexpr std::size_t kWeightsHeadBytes = std::size_t{64} << 10;
constexpr std::size_t kLongestWeightBytes = 256;
constexpr std::string_view kMuNote = "# SIFT2_mu:";
constexpr std::string_view kLengthsNote = "# first_lengths_mm:";

/// The numbers on the rest of the line that has this mark.
std::vector<double> noted_numbers(std::string_view head, std::string_view mark) {
  std::vector<double> numbers;
  const std::size_t start = head.find(mark);
  if (start == head.npos) return numbers;
  head.remove_prefix(start + mark.size());
  for (const std::string_view word : words(head.substr(0, head.find_first_of("\r\n")))) {
    const std::optional<double> number = parse_number(word);
    if (!number || !is_weight(*number)) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

void add_weight(GivenWeights& weights, double value) {
  if (!is_weight(value)) {
    throw file_error(weights.name,
                     fmt::format("weight number {} is {}", with_commas(weights.values.size() + 1), value),
                     "Give weights that are not negative, and finite as float32");
  }
  weights.values.push_back(value);
}

/// The bytes that part the numbers of a long plain file, or none for any other.
std::string_view plain_weight_gaps(std::string_view head) {
  if (head.size() < kWeightsHeadBytes) return {};
  head = head.substr(0, kWeightsHeadBytes);
  while (head.starts_with('#') && head.find('\n') != head.npos) head.remove_prefix(head.find('\n') + 1);
  if (head.find_first_not_of("0123456789.eE+- \t\r\n") == head.npos) return " \t\r\n";
  const bool is_one_row = head.find_first_not_of("0123456789.eE+- \t,;") == head.npos;
  // Beside decimal points, commas can be no decimal marks.
  return is_one_row && head.find('.') != head.npos ? " \t\r\n,;" : "";
}

void read_plain_weights(ByteReader& input, std::string_view gaps, GivenWeights& weights) {
  std::array<bool, 256> gap_bytes{};
  for (const char gap : gaps) gap_bytes[static_cast<unsigned char>(gap)] = true;
  const auto is_gap = [&](char byte) { return gap_bytes[static_cast<unsigned char>(byte)]; };
  for (std::string_view text; !(text = input.peek(kLongestWeightBytes)).empty();) {
    if (is_gap(text[0])) {
      input.consume(1);
    } else if (text[0] == '#') {
      input.line();
    } else {
      text = text.substr(0, kLongestWeightBytes);
      const std::string_view word(text.begin(), std::ranges::find_if(text, is_gap));
      const std::optional<double> value = parse_number(word);
      if (!value || word.size() == kLongestWeightBytes) {
        throw file_error(weights.name,
                         fmt::format("weight number {} is {}, which is not a number",
                                     with_commas(weights.values.size() + 1), excerpt(word)),
                         "Give plain numbers, and start a comment with #");
      }
      add_weight(weights, *value);
      input.consume(word.size());
    }
  }
}

}  // namespace

GivenWeights read_weights(const Path& path) {
  GivenWeights weights{path.string()};
  ByteReader input(open_file(path));
  const std::string_view head = input.peek(kWeightsHeadBytes).substr(0, kWeightsHeadBytes);
  if (const std::vector<double> mu = noted_numbers(head, kMuNote); mu.size() == 1) weights.notes.mu = mu[0];
  weights.notes.lengths = noted_numbers(head, kLengthsNote);
  if (const std::string_view gaps = plain_weight_gaps(head); !gaps.empty()) {
    read_plain_weights(input, gaps, weights);
    return weights;
  }
  NumberTable table(std::move(input), {.headers = {"weight", "weights"}, .has_one_column = true});
  while (table.next()) {
    for (const double value : table.numbers()) add_weight(weights, value);
  }
  return weights;
}

void write_weights(OutputFile& file, std::span<const double> weights, const WeightNotes& notes) {
  const std::string extension = lower_case(file.destination().extension().string());
  const char gap = extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
  std::string text = notes.mu ? fmt::format("{} {}\n", kMuNote, *notes.mu) : "";
  if (!notes.lengths.empty()) text += fmt::format("{} {:.4g}\n", kLengthsNote, fmt::join(notes.lengths, " "));
  std::array<char, 32> digits{};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), weights[i]).ptr);
    text += i + 1 < weights.size() ? gap : '\n';
    if (text.size() < std::size_t{1} << 20) continue;
    file.write(text);
    text.clear();
  }
  file.write(text);
}

}  // namespace tracta::mri
