#include "app/cli/manual.hpp"

#include "app/cli/session.hpp"
#include "app/commands.hpp"

namespace tracta::app {
namespace {

void run_manual(Session& session) {
  constexpr std::array kWriters{markdown_reference, man_page, bash_completion};
  const Arguments& arguments = session.arguments();
  const std::string text =
      kWriters.at(arguments.choice<std::size_t>("--format"))({all_commands(), common_parameters()});
  if (arguments.given("-o")) return session.outputs().create(arguments.text("-o")).write(text);
  session.claim_standard_output();
  print(text);
}

}  // namespace

Command manual_command() {
  return {"manual",
          "Print the reference of all commands, or their completion for bash",
          "tracta manual --format bash >> ~/.bash_completion",
          {{"--format",
            "F",
            "Markdown, a manual page or a completion script",
            "markdown",
            {"markdown", "man", "bash"}},
           {"-o", "OUT", "A file instead of standard output"}},
          run_manual};
}

}  // namespace tracta::app
