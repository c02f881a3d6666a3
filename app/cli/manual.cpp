#include "app/cli/manual.hpp"

#include <fmt/format.h>

#include <map>
#include <string_view>

namespace tracta::app {
namespace {

constexpr std::string_view kConventions =
    "Results go to files or to standard output. Progress, the summary, warnings and errors go to standard "
    "error. "
    "Outputs appear whole or not at all. The exit status is 0 for success, 2 for wrong usage, and 1 for an "
    "input, an "
    "output or a device that cannot be used. Tracta is for research, not for diagnosis.";

/// Such as "--method ols|wls|iwls" or "IN...".
std::string typed_form(const Parameter& parameter) {
  std::string text = parameter.name;
  if (parameter.is_option() && !parameter.value.empty()) text += " " + parameter.value_name();
  return parameter.takes_several() && !text.ends_with("...") ? text + "..." : text;
}

std::string synopsis(const Command& command) {
  std::string text = "tracta " + command.name;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.required) text += " " + typed_form(parameter);
    if (!parameter.required && !parameter.is_option()) text += " [" + typed_form(parameter) + "]";
  }
  return text + " [OPTION...]";
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string markdown_table(const Parameters& parameters) {
  if (parameters.empty()) return "";
  std::string table = "\n| Argument | Meaning |\n|---|---|\n";
  for (const Parameter& parameter : parameters) {
    table += fmt::format("| `{}` | {} |\n", with_backslashes(typed_form(parameter), "|"),
                         with_backslashes(parameter.full_help(), "\\|*<"));
  }
  return table;
}

/// The empty character keeps a leading full stop from being a request.
std::string roff_line(std::string_view text) { return "\\&" + with_backslashes(text, "\\-") + "\n"; }

std::string roff_list(const Parameters& parameters) {
  std::string list;
  for (const Parameter& parameter : parameters)
    list += ".TP\n.B\n" + roff_line(typed_form(parameter)) + roff_line(parameter.full_help());
  return list;
}

}  // namespace

std::string markdown_reference(const Manual& manual) {
  std::string page =
      fmt::format("# Commands\n\n`tracta manual` writes this page. {}\n\n## Options of every command\n{}",
                  kConventions, markdown_table(manual.common));
  for (const Command& command : manual.commands) {
    page += fmt::format("\n## {}\n\n{}.\n\n```text\n{}\n{}\n```\n{}", command.name, command.summary,
                        synopsis(command), command.example, markdown_table(command.parameters));
  }
  return page;
}

std::string man_page(const Manual& manual) {
  std::string page = ".\\\" -*- coding: UTF-8 -*-\n.TH TRACTA 1 \"\" \"tracta " TRACTA_VERSION
                     "\"\n.nh\n.ad l\n.SH NAME\ntracta \\- fast biomedical computing\n"
                     ".SH SYNOPSIS\n.B tracta\nCOMMAND [ARGUMENT...]\n.SH DESCRIPTION\n" +
                     roff_line(kConventions) + ".SH OPTIONS OF EVERY COMMAND\n" + roff_list(manual.common) +
                     ".SH COMMANDS\n";
  for (const Command& command : manual.commands) {
    page += ".SS\n" + roff_line(synopsis(command)) + roff_line(command.summary + ".") +
            roff_list(command.parameters) + ".PP\nExample:\n" + roff_line(command.example);
  }
  return page;
}

std::string bash_completion(const Manual& manual) {
  // What may follow each run of command words, and each option of a command. No word needs quoting.
  std::map<std::string, std::string> subcommands;
  std::string options;
  std::string choices;
  for (const Command& command : manual.commands) {
    const std::size_t blank = command.name.find(' ');
    subcommands[""] += " " + command.name.substr(0, blank);
    if (blank != std::string::npos)
      subcommands[command.name.substr(0, blank) + " "] += command.name.substr(blank);
    std::string names = "--help";
    for (const Parameter& parameter : command.parameters + manual.common) {
      if (parameter.is_option()) names += " " + parameter.name;
      if (parameter.choices.empty()) continue;
      choices += fmt::format("    '{} '*'{} ') words='{}' ;;\n", command.name, parameter.name,
                             fmt::join(parameter.choices, " "));
    }
    options += fmt::format("    '{} '*) [[ $2 != -* ]] || words='{}' ;;\n", command.name, names);
  }
  std::string script =
      "# bash completion for tracta. Where it offers no word, bash offers files.\n"
      "_tracta() {\n"
      "  local word typed='' words=''\n"
      "  for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do typed+=\"$word \"; done\n"
      "  case $typed in\n"
      "    *' --device ') words='auto cpu reference opencl cuda all' ;;\n";
  for (const auto& [typed, words] : subcommands)
    script += fmt::format("    '{}') words='{}' ;;\n", typed, words);
  return script + choices + options +
         "  esac\n"
         "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\" | sort -u)\n"
         "}\n"
         "complete -o default -F _tracta tracta\n";
}

}  // namespace tracta::app
