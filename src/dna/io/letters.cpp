#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dna/io/letters.cpp"
#include "dna/io/letters.hpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace tracta::dna::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Reads are about a hundred letters long, so wider vectors would mostly work on padding.
using LetterTag = hn::CappedTag<std::uint8_t, kLetterPadding>;
using Letters = hn::Vec<LetterTag>;

// The letters of bases differ in their low four bits, which therefore index these tables.
alignas(16) constexpr char kPlainBases[17] = "?A?CTU?G??????N?";
alignas(16) constexpr char kSameBases[17] = "NANCTTNGNNNNNNNN";
alignas(16) constexpr char kPairedBases[17] = "NTNGAANCNNNNNNNN";

HWY_INLINE Letters load_letters(const char* text) {
  return hn::LoadU(LetterTag(), reinterpret_cast<const std::uint8_t*>(text));
}

HWY_INLINE Letters look_up(const char* table, Letters letters) {
  const LetterTag d;
  const Letters index = hn::And(letters, hn::Set(d, 15));
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, static_cast<std::uint8_t>(table[hn::GetLane(index)]));
#else
  return hn::TableLookupBytes(hn::LoadDup128(d, reinterpret_cast<const std::uint8_t*>(table)), index);
#endif
}

HWY_INLINE auto is_plain_base(Letters letters) {
  return hn::Eq(hn::AndNot(hn::Set(LetterTag(), 'a' - 'A'), letters), look_up(kPlainBases, letters));
}

HWY_INLINE Letters translated(const char* table, Letters letters) {
  return hn::IfThenElse(is_plain_base(letters), look_up(table, letters), hn::Set(LetterTag(), 'N'));
}

/// Highway 1.0 reverses no lanes narrower than 16 bits.
HWY_INLINE Letters reversed(Letters letters) {
#if HWY_TARGET == HWY_SCALAR
  return letters;
#else
  alignas(16) static constexpr std::uint8_t kBackwards[16]{15, 14, 13, 12, 11, 10, 9, 8,
                                                           7,  6,  5,  4,  3,  2,  1, 0};
  const LetterTag d;
  return hn::ReverseBlocks(d, hn::TableLookupBytes(letters, hn::LoadDup128(d, kBackwards)));
#endif
}

template <bool kBases>
HWY_INLINE std::size_t count_leading(std::string_view text) {
  const LetterTag d;
  for (std::size_t at = 0; at < text.size(); at += hn::Lanes(d)) {
    const Letters letters = load_letters(text.data() + at);
    const auto others = kBases ? hn::Not(is_plain_base(letters))
                               : hn::Gt(hn::Sub(letters, hn::Set(d, '!')), hn::Set(d, '~' - '!'));
    if (hn::AllFalse(d, others)) continue;
    return std::min(text.size(), at + static_cast<std::size_t>(hn::FindFirstTrue(d, others)));
  }
  return text.size();
}

/// Without a `table` the letters stay as they are.
template <bool kBackwards>
HWY_INLINE char* put_letters(char* out, std::string_view text, const char* table) {
  const LetterTag d;
  for (std::size_t at = 0; at < text.size(); at += hn::Lanes(d)) {
    const Letters letters = kBackwards ? reversed(load_letters(text.data() + text.size() - at - hn::Lanes(d)))
                                       : load_letters(text.data() + at);
    hn::StoreU(table != nullptr ? translated(table, letters) : letters, d,
               reinterpret_cast<std::uint8_t*>(out + at));
  }
  return out + text.size();
}

std::size_t count_plain_bases(std::string_view text) { return count_leading<true>(text); }
std::size_t count_visible(std::string_view text) { return count_leading<false>(text); }
char* put_bases(char* out, std::string_view text) { return put_letters<false>(out, text, kSameBases); }
char* put_reverse_complement(char* out, std::string_view text) {
  return put_letters<true>(out, text, kPairedBases);
}
char* put_reversed(char* out, std::string_view text) { return put_letters<true>(out, text, nullptr); }

}  // namespace tracta::dna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::dna {

HWY_EXPORT(count_plain_bases);
HWY_EXPORT(count_visible);
HWY_EXPORT(put_bases);
HWY_EXPORT(put_reverse_complement);
HWY_EXPORT(put_reversed);

std::size_t count_plain_bases(std::string_view text) { return HWY_DYNAMIC_DISPATCH(count_plain_bases)(text); }
std::size_t count_visible(std::string_view text) { return HWY_DYNAMIC_DISPATCH(count_visible)(text); }
char* put_bases(char* out, std::string_view text) { return HWY_DYNAMIC_DISPATCH(put_bases)(out, text); }
char* put_reverse_complement(char* out, std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(put_reverse_complement)(out, text);
}
char* put_reversed(char* out, std::string_view text) { return HWY_DYNAMIC_DISPATCH(put_reversed)(out, text); }

}  // namespace tracta::dna
#endif
