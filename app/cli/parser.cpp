#include "app/cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "tracta/error.hpp"

namespace tracta::app {
namespace {

CLI::Option* declare(CLI::App& parser, const Parameter& parameter) {
  const bool is_option = parameter.is_option();
  const std::string names = parameter.name == "-o" ? "-o,--output" : parameter.name;
  const std::string help = parameter.full_help();
  if (is_option && parameter.value.empty()) return parser.add_flag(names, help)->disable_flag_override();
  CLI::Option* option = parser.add_option(names, help)->required(parameter.required);
  // CLI11 adds its own dots to what repeats.
  const std::string value = parameter.value_name();
  option->type_name(value.substr(0, value.rfind("...")));
  if (parameter.takes_several()) option->expected(1, -1)->allow_extra_args();
  if (parameter.repeats) option->take_all();
  return option;
}

const CLI::App& deepest_command(const CLI::App* parser) {
  while (!parser->get_subcommands().empty()) parser = parser->get_subcommands().front();
  return *parser;
}

std::string typed_name(const CLI::App& parser) {
  const CLI::App* parent = parser.get_parent();
  return parent == nullptr ? parser.get_name() : typed_name(*parent) + " " + parser.get_name();
}

/// CLI11 words a wrong count of values as "--method: 1 required ols|wls|iwls missing".
std::string in_plain_words(const CLI::ParseError& error) {
  std::string text = error.what();
  const std::size_t colon = text.find(": ");
  if (error.get_name() != "ArgumentMismatch" || colon == std::string::npos) return text;
  const bool is_repeated = text.find("At Most", colon) != std::string::npos;
  return text.substr(0, colon) + (is_repeated ? " may be given only once" : " needs a value");
}

/// CLI11 reports what is missing before what it did not know, which hides a misspelt word.
std::string explain(const CLI::App& root, const CLI::ParseError& error) {
  const std::vector<std::string> unknown = root.remaining(true);
  const std::string cause =
      unknown.empty() ? in_plain_words(error) : "'" + unknown.front() + "' is not expected here";
  return cause + ". See `" + typed_name(deepest_command(&root)) + " --help`.";
}

}  // namespace

std::optional<Invocation> parse_command_line(std::span<const CommandGroup> groups,
                                             std::span<const Command> commands, const Parameters& common,
                                             std::span<char*> argv) {
  CLI::App root("Fast biomedical computing. For research, not for diagnosis.", "tracta");
  root.set_version_flag("--version", "tracta " TRACTA_VERSION);
  root.require_subcommand(1)->footer("Example:\n  tracta dti run dwi.nii.gz -o results");
  root.get_formatter()->column_width(34);
  for (const CommandGroup& group : groups)
    root.add_subcommand(group.name, group.summary)->require_subcommand(1)->footer("");

  std::map<const CLI::App*, const Command*> command_of;
  for (const Command& command : commands) {
    const std::size_t blank = command.name.find(' ');
    CLI::App* parent =
        blank == std::string::npos ? &root : root.get_subcommand(command.name.substr(0, blank));
    const std::string footer = "Example:\n  " + command.example;
    if (parent->get_footer().empty()) parent->footer(footer);
    CLI::App* parser = parent->add_subcommand(command.name.substr(blank + 1), command.summary);
    parser->require_subcommand(0, 0)->footer(footer);
    for (const Parameter& parameter : command.parameters) declare(*parser, parameter);
    for (const Parameter& parameter : common) declare(*parser, parameter)->group("Options of every command");
    command_of[parser] = &command;
  }

  try {
    root.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::Success& request) {
    root.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const CLI::App& level = deepest_command(&root);
    if (command_of.contains(&level) || !root.remaining(true).empty()) throw UsageError(explain(root, error));
    std::fputs(level.help(level.get_parent() == nullptr ? "" : root.get_name()).c_str(), stderr);
    throw UsageError("name one of the subcommands above.");
  }

  const CLI::App& chosen = deepest_command(&root);
  Invocation invocation{.command = command_of.at(&chosen), .words = {argv.begin() + 1, argv.end()}};
  for (const Parameter& parameter : invocation.command->parameters + common) {
    invocation.arguments.add(parameter, chosen.get_option(parameter.name)->results());
  }
  return invocation;
}

}  // namespace tracta::app
