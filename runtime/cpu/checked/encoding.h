// Messages as bytes, for ranks in other processes.
#pragma once

#include <optional>

#include "transport.h"

namespace cclgen_check {

std::vector<char> encode(Message message);
std::optional<Message> decode(const std::vector<char>& bytes);

}  // namespace cclgen_check
