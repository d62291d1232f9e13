#include "child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

namespace cudalink {
namespace {

constexpr std::string_view call_message = "call";
constexpr std::string_view done_message = "done";

[[noreturn]] void be_child(const std::function<void(const Reporter&)>& work, int pipe, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // NVIDIA's libraries print banners, which would corrupt JSON on standard output.
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  try {
    const Reporter reporter(pipe);
    work(reporter);
    reporter.send({std::string(done_message)});
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

// Returns false if the child fell silent.
bool read_all(int pipe, std::chrono::seconds timeout, std::string& text) {
  while (!text.ends_with(fmt("\n{}\n", done_message))) {
    pollfd ready{.fd = pipe, .events = POLLIN};
    const int count = poll(&ready, 1, static_cast<int>(std::chrono::milliseconds(timeout).count()));
    if (count == 0) return false;
    if (count < 0 && errno == EINTR) continue;
    char block[4096];
    const ssize_t size = read(pipe, block, sizeof block);
    if (size <= 0) break;
    text.append(block, static_cast<std::size_t>(size));
  }
  return true;
}

// A process stuck inside the kernel module cannot be killed, so this does not wait for ever.
int reap(pid_t child) {
  int status = 0;
  for (int tries = 0; tries < 2000 && waitpid(child, &status, WNOHANG) == 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::microseconds(tries < 20 ? 100 : 1000));
  }
  return status;
}

}  // namespace

void Reporter::send(const Strings& fields) const {
  Strings plain;
  for (const std::string& field : fields) plain.push_back(join(split_items(field, "\t\n"), " "));
  const std::string line = join(plain, "\t") + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
}

void Reporter::announce(const std::string& call) const { send({std::string(call_message), call}); }

ChildOutcome run_in_child(const std::function<void(const Reporter&)>& work, std::chrono::seconds timeout) {
  int ends[2];
  const pid_t parent = getpid();
  const bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
  const pid_t child = has_pipe ? fork() : -1;
  if (child == 0) be_child(work, ends[1], parent);
  if (child < 0) {
    const std::string cause = std::strerror(errno);
    if (has_pipe) close(ends[0]), close(ends[1]);
    return {.failure = StepResult{.detail = "no child process could be started: " + cause}};
  }
  close(ends[1]);
  std::string text = "\n";
  const bool answered = read_all(ends[0], timeout, text);
  close(ends[0]);
  if (!answered) kill(child, SIGKILL);
  const int status = reap(child);

  ChildOutcome outcome;
  std::string last_call;
  for (const std::string& line : split(text.substr(0, text.rfind('\n')), "\n")) {
    Strings fields = split(line, "\t");
    if (fields.front() == done_message) return outcome;
    if (fields.front() == call_message) {
      last_call = fields.back();
    } else if (!line.empty()) {
      outcome.messages.push_back(std::move(fields));
    }
  }
  const std::string how = !answered             ? fmt("{} s", timeout.count())
                          : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                : fmt("it exited with status {}", WEXITSTATUS(status));
  outcome.failure = {answered ? StepResult::Status::crashed : StepResult::Status::timed_out, 0, last_call,
                     how};
  return outcome;
}

}  // namespace cudalink
