// Cells of RFC 4180 tables, for R, pandas and spreadsheets.
#pragma once

#include <string>
#include <string_view>

namespace tracta {

/// Quoted unless it is a plain word. Text that a spreadsheet would run as a formula gets an apostrophe
/// before it.
std::string csv_text(std::string_view text);

/// Empty where the number is not finite.
std::string csv_number(double number);

/// Whether a reader that guesses types, and so ignores quotes, would change this text: 007, 1e5 or NA.
bool is_altered_by_type_guessing(std::string_view text);

}  // namespace tracta
