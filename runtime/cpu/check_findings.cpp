//go:build cclgen_check

#include "check_findings.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "check_host.h"
#include "check_memory.h"

namespace cclgen_check {
namespace {

std::mutex mutex;
std::string findings;  // JSON objects, with commas between
std::atomic<bool> stopped{false}, found{false};

std::string quoted(const std::string& text) {
  std::string out = "\"";
  for (const unsigned char c : text) {
    out += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c) : std::string(1, static_cast<char>(c));
  }
  return out + '"';
}

void keep(const char* rule, const std::string& message, const std::vector<Place>& places, bool hang) {
  std::string list;
  for (const Place& place : places) list += (list.empty() ? "" : ",") + to_json(place);
  findings = "{\"rule\":" + quoted(rule) + ",\"hang\":" + (hang ? "true" : "false") +
             ",\"message\":" + quoted(message) + ",\"places\":[" + list + "]}";
  found = true;
  stopped = true;
}

}  // namespace

std::string format(const char* pattern, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

std::string to_json(const Place& place) {
  std::string stack;
  for (const uintptr_t address : place.stack) stack += (stack.empty() ? "" : ",") + std::to_string(address);
  return "{\"rank\":" + std::to_string(place.rank) + ",\"what\":" + quoted(place.what) +
         ",\"file\":" + quoted(place.file) + ",\"line\":" + std::to_string(place.line) +
         ",\"step\":" + quoted(place.step) + ",\"stack\":[" + stack + "]}";
}

Place here(std::string what, cclgen_cpu_site site) {
  const HostThread& host = host_thread();
  return {host.device, std::move(what), site.file ? site.file : "", site.line, host.step ? host.step : "",
          call_stack()};
}

// What follows the first finding is mostly its consequence, so only that one is kept.
void report(const char* rule, std::string message, std::vector<Place> places, bool hang) {
  std::lock_guard lock(mutex);
  if (!stopped) keep(rule, message, places, hang);
}

void report_abort(const char* rule, std::string message, std::vector<Place> places, bool hang) {
  std::lock_guard lock(mutex);
  if (!found) keep(rule, message, places, hang);
}

void halt() {
  std::lock_guard lock(mutex);
  stopped = true;
}

bool halted() { return stopped.load(std::memory_order_relaxed); }

void forget_findings() {
  std::lock_guard lock(mutex);
  findings.clear();
  stopped = found = false;
}

}  // namespace cclgen_check

int cclgen_check_failed(void) { return cclgen_check::found; }

char* cclgen_check_findings(void) {
  std::lock_guard lock(cclgen_check::mutex);
  return strdup(("[" + cclgen_check::findings + "]").c_str());
}
