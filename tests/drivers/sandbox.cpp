// Carries out one JSON request a line on workspaces and workers, and prints one reply a line.
// Requests name their "task", which has a workspace and a worker; see tests/e2e/sandbox_driver.py.
#include <cstdio>
#include <map>
#include <thread>

#include "base/console.hpp"
#include "base/parallel.hpp"
#include "tools/sandbox/python_host.hpp"

using namespace orrery;

namespace {

struct Task {
  std::unique_ptr<Workspace> workspace;
  std::unique_ptr<Worker> worker;
};

std::vector<std::string> texts_at(const Json& request, std::string_view pointer) {
  std::vector<std::string> texts;
  for (const auto& text : array_at(request, pointer)) texts.push_back(as_text(text));
  return texts;
}

Limits limits_of(const Json& request) {
  Limits limits;
  for (const auto& [name, limit] :
       std::map<std::string, std::size_t*>{{"/memory", &limits.memory},
                                           {"/processes", &limits.processes},
                                           {"/disk", &limits.disk},
                                           {"/files", &limits.files},
                                           {"/output", &limits.output}}) {
    if (const auto given = integer_at(request, name)) *limit = given;
  }
  return limits;
}

Grants grants_of(const Json& request) {
  const auto readable = texts_at(request, "/readable");
  return {{readable.begin(), readable.end()},
          texts_at(request, "/environment"),
          flag_at(request, "/network")};
}

Json exchange(Worker& worker, const Json& request) {
  std::stop_source stop;
  std::jthread stopper;
  if (flag_at(request, "/stop")) stopper = std::jthread([&] { stop.request_stop(); });
  worker.send(text_at(request, "/line"));
  const auto line =
      worker.poll(Seconds(number_at(request, "/timeout").value_or(60)), stop.get_token());
  if (line) return JsonObject{{"line", line->value_or("(silence)")}};
  return JsonObject{{"failure", line.error().message}, {"errors", line.error().errors}};
}

class Driver {
 public:
  // A list of requests, each for another task, is carried out at once.
  Json carry_out(const Json& request) try {
    if (const auto* batch = request.if_array()) {
      JsonArray replies(batch->size());
      parallel_for(batch->size(), batch->size(),
                   [&](std::size_t i) { replies[i] = carry_out((*batch)[i]); });
      return replies;
    }
    return act(task_of(request), text_at(request, "/do"), request);
  } catch (const Error& error) {
    return JsonObject{{"error", error.what()}};
  }

 private:
  Json act(Task& task, std::string_view action, const Json& request) {
    const auto name = text_at(request, "/name");
    if (action == "open") task.workspace = std::make_unique<Workspace>(limits_of(request));
    if (action == "close") task = {};
    if (action == "put") task.workspace->put(name, text_at(request, "/text"));
    if (action == "remove") task.workspace->remove(name);
    if (action == "read") {
      if (const auto bytes = task.workspace->read(name)) return Json(*bytes);
    }
    if (action == "changes") {
      const auto [written, removed] = task.workspace->changes();
      return JsonObject{{"written", JsonArray(written.begin(), written.end())},
                        {"removed", JsonArray(removed.begin(), removed.end())}};
    }
    if (action == "run") {
      task.worker = std::make_unique<Worker>(*task.workspace, texts_at(request, "/command"),
                                             grants_of(request));
    }
    if (action == "python") {
      task.worker = host_of(request).start(*task.workspace, integer_at(request, "/seed"), {});
    }
    return action == "send" ? exchange(*task.worker, request) : Json();
  }

  Task& task_of(const Json& request) {
    const std::scoped_lock lock(mutex_);
    return tasks_[integer_at(request, "/task")];
  }

  const PythonHost& host_of(const Json& request) {
    const auto& source = json_at(request, "/source");
    const std::scoped_lock lock(mutex_);
    return hosts_
        .try_emplace(dump_json(source),
                     PythonSource{text_at(source, "/file"), texts_at(source, "/functions"),
                                  grants_of(source)})
        .first->second;
  }

  std::mutex mutex_;
  std::map<std::string, PythonHost> hosts_;
  std::map<std::int64_t, Task> tasks_;
};

}  // namespace

int main() {
  allow_many_open_files();
  Driver driver;
  char* line = nullptr;
  for (std::size_t room = 0; getline(&line, &room, stdin) > 0;) {
    print_line(Stream::Out, dump_json(driver.carry_out(parse_json(line).value())));
  }
  std::free(line);
}
