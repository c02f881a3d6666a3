#include "base/plot/font.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <cmath>
#include <filesystem>
#include <string>

#include "base/io/utf8.hpp"
#include "tracta/error.hpp"

asm(".pushsection .rodata\n"
    "tracta_font_begin: .incbin \"" TRACTA_FONT
    "\"\n"
    "tracta_font_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const FT_Byte tracta_font_begin[], tracta_font_end[];

namespace tracta::plot {
namespace {

/// In ems.
constexpr double kCapitalHeight = 0.73;
/// FreeType counts in 64ths of a pixel, and its matrices in 65,536ths.
constexpr double kSubpixels = 64;
constexpr FT_Fixed kFixedOne = 0x10000;

class Font {
 public:
  Font() {
    if (FT_Init_FreeType(&library_) != 0 ||
        FT_New_Memory_Face(library_, tracta_font_begin, tracta_font_end - tracta_font_begin, 0, &face_) !=
            0) {
      throw Error("the built-in font cannot be read. Build with TRACTA_FONT set to DejaVuSans.ttf.");
    }
  }
  ~Font() { FT_Done_FreeType(library_); }
  Font(const Font&) = delete;
  Font& operator=(const Font&) = delete;

  /// FreeType lets only one thread use a face.
  static FT_Face of_this_thread(double size) {
    thread_local const Font font;
    FT_Set_Char_Size(font.face_, 0, std::lround(size * kSubpixels), 0, 0);
    return font.face_;
  }

 private:
  FT_Library library_ = nullptr;
  FT_Face face_ = nullptr;
};

std::u32string code_points(std::string_view text) {
  return std::filesystem::path(valid_utf8(text, BadBytes::mark)).u32string();
}

double advance_of(FT_Face face) { return static_cast<double>(face->glyph->linearHoriAdvance) / kFixedOne; }

}  // namespace

double text_width(std::string_view text, double size) {
  FT_Face face = Font::of_this_thread(size);
  double width = 0;
  for (const char32_t letter : code_points(text)) {
    if (FT_Load_Char(face, letter, FT_LOAD_NO_HINTING) == 0) width += advance_of(face);
  }
  return width;
}

void draw_text(Canvas& canvas, std::string_view text, Position anchor, const TextStyle& style) {
  double along = -0.5 * static_cast<int>(style.align) * text_width(text, style.size);
  // A baseline on a pixel's edge keeps the feet of the letters sharp.
  const double baseline = std::round((style.upward ? anchor.x : anchor.y) + kCapitalHeight * style.size / 2);
  FT_Matrix turn =
      style.upward ? FT_Matrix{0, -kFixedOne, kFixedOne, 0} : FT_Matrix{kFixedOne, 0, 0, kFixedOne};
  FT_Face face = Font::of_this_thread(style.size);
  for (const char32_t letter : code_points(text)) {
    const Position pen =
        style.upward ? Position{baseline, anchor.y - along} : Position{anchor.x + along, baseline};
    // FreeType's y runs up.
    FT_Vector fraction{std::lround((pen.x - std::floor(pen.x)) * kSubpixels),
                       -std::lround((pen.y - std::floor(pen.y)) * kSubpixels)};
    FT_Set_Transform(face, &turn, &fraction);
    if (FT_Load_Char(face, letter, FT_LOAD_NO_HINTING | FT_LOAD_RENDER) != 0) continue;
    const FT_Bitmap& bitmap = face->glyph->bitmap;
    const int left = static_cast<int>(std::floor(pen.x)) + face->glyph->bitmap_left;
    const int top = static_cast<int>(std::floor(pen.y)) - face->glyph->bitmap_top;
    for (int y = 0; y < static_cast<int>(bitmap.rows); ++y) {
      for (int x = 0; x < static_cast<int>(bitmap.width); ++x) {
        canvas.blend(left + x, top + y, style.colour, bitmap.buffer[y * bitmap.pitch + x] / 255.0);
      }
    }
    along += advance_of(face);
  }
}

}  // namespace tracta::plot
