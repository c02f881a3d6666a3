// What the commands that print a table share.
#pragma once

#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "app/cli/session.hpp"

namespace tracta::app {

/// The option -o.
Parameter table_parameter();

/// The file that -o names, or null for standard output. Throws UsageError for another format's name.
OutputFile* create_table_file(Session& session);

/// Throws UsageError unless it ends in .png or is standard output.
void check_png_name(const Path& path);

/// A CSV table for the file that -o names, or else for standard output. Its memory does not grow with it.
class Table {
 public:
  /// Make it before the long work, so that an output that cannot be written is refused at once.
  explicit Table(Session& session);

  /// Cells that base/io/csv.hpp has made.
  void add_row(const std::vector<std::string>& cells);
  /// A cell for a name that the user chose. Warns, once, of one that readers would take for a number.
  std::string name_cell(std::string_view name);
  /// Nothing is printed before this, so a job that fails prints no part of a table.
  void finish();

 private:
  void put(std::string_view text);
  void store_rows();

  Session& session_;
  OutputFile* file_;
  /// The latest rows.
  std::string text_;
  /// A nameless file of the earlier ones, where they may not yet go to their reader.
  std::fstream held_back_;
  bool warned_ = false;
};

/// The PNG file that --plot names, or null.
OutputFile* create_plot(Session& session);

struct NamedValue {
  std::string name;
  std::string value;
};

/// Every NAME=VALUE of an option. Throws UsageError for one without a name, or a name given twice.
std::vector<NamedValue> named_values(const Session& session, std::string_view option,
                                     std::string_view example);

}  // namespace tracta::app
