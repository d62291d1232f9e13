// Writes the completion scripts for bash, zsh and fish from the commands' own options.

#include "completions.hpp"

namespace cudalink {
namespace {

// What may stand as an option's value, or as a positional argument.
struct Value {
  enum class Kind { none, words, file, folder, other };

  Kind kind = Kind::other;
  std::string words;
};

using Kind = Value::Kind;

Value value_of(const Option& option, const Strings& rule_ids) {
  if (std::holds_alternative<bool*>(option.target)) return {Kind::none};
  if (!option.choices.empty()) return {Kind::words, join(option.choices, " ")};
  if (option.value_name.contains("RULE")) return {Kind::words, join(rule_ids, " ")};
  if (option.value_name == "DIR") return {Kind::folder};
  const auto is_named = [&](std::string_view word) { return option.value_name.contains(word); };
  return {is_named("PATH") || is_named("FILE") || is_named("ENV") ? Kind::file : Kind::other};
}

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }

std::string bash_action(const Value& value) {
  switch (value.kind) {
    case Kind::words: return fmt("words='{}'", value.words);
    case Kind::file: return "compopt -o default";
    case Kind::folder: return "compopt -o dirnames";
    default: return ":";
  }
}

std::string bash_script(const Commands& commands, const Strings& rule_ids) {
  Strings names;
  std::string values;
  std::string rest;
  for (const auto& command : commands) {
    names.push_back(command->name);
    Strings options{"--help"};
    std::string positional;
    for (const Option& option : command->options) {
      const Value value = value_of(option, rule_ids);
      if (is_positional(option)) {
        positional = fmt("    {},*) {} ;;\n", command->name, bash_action(value));
        continue;
      }
      options.push_back(option.name);
      if (value.kind != Kind::none)
        values += fmt("    {},{},*) {} ;;\n", command->name, option.name, bash_action(value));
    }
    rest += fmt("    {},*,-*) words='{}' ;;\n", command->name, join(options, " ")) + positional;
  }
  return fmt(R"(_cudalink() {{
  local command=${{COMP_WORDS[1]}} previous=$3 words=
  [ "$COMP_CWORD" -gt 1 ] || command=
  [ "$previous" != = ] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command,$previous,$2 in
    ,*) words='{} --help --version' ;;
{}{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -F _cudalink cudalink
)",
             join(names, " "), values, rest);
}

std::string zsh_action(const Value& value) {
  switch (value.kind) {
    case Kind::words: return "(" + value.words + ")";
    case Kind::file: return "_files";
    case Kind::folder: return "_files -/";
    default: return " ";
  }
}

std::string zsh_argument(const Option& option, const Value& value) {
  const std::string action = zsh_action(value);
  const std::string repeats = std::holds_alternative<Strings*>(option.target) ? "*" : "";
  if (is_positional(option)) return fmt("{}:{}:{}", repeats, option.name, action);
  const std::string help = replace_all(replace_all(option.help, "[", "\\["), "]", "\\]");
  if (value.kind == Kind::none) return fmt("{}[{}]", option.name, help);
  return fmt("{}{}=[{}]:{}:{}", repeats, option.name, help, option.name.substr(2), action);
}

std::string zsh_script(const Commands& commands, const Strings& rule_ids) {
  std::string summaries;
  std::string cases;
  for (const auto& command : commands) {
    summaries += "    " + shell_quote(command->name + ":" + command->summary) + "\n";
    cases += fmt("    {}) _arguments '--help[Print the options]'", command->name);
    for (const Option& option : command->options)
      cases += " \\\n      " + shell_quote(zsh_argument(option, value_of(option, rule_ids)));
    cases += " ;;\n";
  }
  return fmt(R"(#compdef cudalink
_cudalink() {{
  local -a summaries=(
{}  )
  if (( CURRENT == 2 )); then
    _describe command summaries
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
{}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _cudalink "$@"; else compdef _cudalink cudalink; fi
)",
             summaries, cases);
}

std::string fish_action(const Value& value) {
  switch (value.kind) {
    case Kind::words: return fmt(" -a '{}'", value.words);
    case Kind::file: return " -F";
    case Kind::folder: return " -a '(__fish_complete_directories)'";
    default: return "";
  }
}

std::string fish_script(const Commands& commands, const Strings& rule_ids) {
  std::string script = "complete -c cudalink -f\ncomplete -c cudalink -l help -d 'Print the options'\n";
  for (const auto& command : commands) {
    script += fmt("complete -c cudalink -n __fish_use_subcommand -a {} -d {}\n", command->name,
                  shell_quote(command->summary));
    for (const Option& option : command->options) {
      const Value value = value_of(option, rule_ids);
      script += fmt("complete -c cudalink -n '__fish_seen_subcommand_from {}'", command->name);
      if (!is_positional(option)) {
        script += fmt(" -l {} -d {}", option.name.substr(2), shell_quote(option.help));
        if (value.kind != Kind::none) script += value.kind == Kind::file ? " -r" : " -x";
      }
      script += fish_action(value) + "\n";
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell, const Commands& commands, const Strings& rule_ids) {
  if (shell == "bash") return bash_script(commands, rule_ids);
  if (shell == "zsh") return zsh_script(commands, rule_ids);
  return fish_script(commands, rule_ids);
}

}  // namespace cudalink
