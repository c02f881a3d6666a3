#include "fuzz/dna_index.hpp"

#include <algorithm>
#include <stdexcept>

#include "dna/index/index_writer.hpp"

namespace tracta::fuzz {
namespace {

constexpr std::string_view kIndexedLetters =
    "GATTACAGATTACAGATTACAGATTACAGATTACAGATTACAGATTACAGATTACANNCCGTAGGCTTAACGGATCCTAGCAAAAAAAAAAAAGT";

}  // namespace

void fuzz_dna_index(std::string_view input, const testing::Scratch& /*folder*/) {
  const std::shared_ptr<std::byte[]> bytes(new std::byte[input.size()]);
  std::ranges::copy(std::as_bytes(std::span(input)), bytes.get());
  if (input.size() > sizeof(std::uint32_t) && input.size() <= dna::kCheckedBytes) {
    const std::size_t body = input.size() - sizeof(std::uint32_t);
    const std::uint32_t sum = dna::checksum({bytes.get(), body});
    std::memcpy(bytes.get() + body, &sum, sizeof sum);
  }
  const DnaIndex index({bytes, bytes.get()}, input.size(), "in.index");
  const std::array reads{kIndexedLetters.substr(0, 2), kIndexedLetters.substr(3, 40),
                         kIndexedLetters.substr(57, 20)};
  for (const DnaSearchOptions& options : {DnaSearchOptions{}, {.mismatches = 2, .pam = "NR"}}) {
    const DnaHits found = index.search(reads, options, {.device = "cpu", .threads = 1});
    auto hit = found.hits.begin();
    for (std::size_t read = 0; read < reads.size(); ++read) {
      std::string letters(reads[read]);
      for (std::uint64_t left = found.reads[read].listed; left > 0; --left, ++hit) {
        if (hit->position + letters.size() > index.contigs()[hit->contig].length)
          throw std::logic_error("a hit lies outside its contig");
        index.read_bases(hit->contig, hit->position, letters);
        if (letters.find('N') != std::string::npos) throw std::logic_error("a hit covers an N");
      }
    }
  }
}

std::vector<std::string> dna_index_seeds() {
  dna::Genome genome;
  for (const std::string_view name : {"one", "two"}) {
    genome.start_contig(name);
    genome.append(kIndexedLetters);
  }
  std::vector<std::string> seeds;
  for (const DnaIndexKind kind : {DnaIndexKind::suffix_array, DnaIndexKind::fm}) {
    for (const std::uint64_t part_bases : {100, 1000}) {
      std::string& file = seeds.emplace_back();
      dna::write_index(genome, kind, part_bases, {.threads = 1}, [&](std::span<const std::byte> piece) {
        file.append(reinterpret_cast<const char*>(piece.data()), piece.size());
      });
    }
  }
  return seeds;
}

}  // namespace tracta::fuzz
