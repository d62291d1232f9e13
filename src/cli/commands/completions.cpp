// `completions`: prints the script that makes a shell complete the other commands.

#include "../completions.hpp"

#include "../terminal.hpp"
#include "cudalink/tables/causes.hpp"

namespace cudalink {
namespace {

class Completions final : public Command {
 public:
  Completions() {
    name = "completions";
    summary = "Print a script that makes Tab complete commands and options";
    examples = {"source <(cudalink completions bash)", "source <(cudalink completions zsh)",
                "cudalink completions fish > ~/.config/fish/completions/cudalink.fish"};
    options = {{"shell", "SHELL", "The shell that will read it", &shell_, {"bash", "zsh", "fish"}, true}};
  }

  int run() override {
    Commands commands;
    for (MakeCommand* make : all_commands()) commands.push_back(make());
    print_output(completion_script(shell_, commands, rule_ids(Rules())));
    return exit_code::passed;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> make_completions_command() { return std::make_unique<Completions>(); }

}  // namespace cudalink
