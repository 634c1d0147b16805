// Reads cases for NAME_deal, one a line, and prints the tables or the error of each. A case is the
// rank count, SIZES sizes, and for each of TABLES tables a count and that many lengths.
#include <cstdio>
#include <iostream>
#include <vector>

#include HEADER

int main() {
  for (int ranks; std::cin >> ranks;) {
    std::vector<int64_t> sizes(SIZES), lengths[TABLES], blocks(TABLES * (ranks + 1), -1);
    const int64_t* given[TABLES];
    for (int64_t& size : sizes) std::cin >> size;
    for (int i = 0, count; i < TABLES && std::cin >> count; ++i) {
      lengths[i].resize(count);
      for (int64_t& length : lengths[i]) std::cin >> length;
      given[i] = count > 0 ? lengths[i].data() : nullptr;
    }
    cclgen_error error;
    if (DEAL(ranks, sizes.data(), given, blocks.data(), &error) != CCLGEN_OK) std::cout << error.message;
    for (const int64_t start : blocks) {
      if (start >= 0) std::cout << start << ' ';
    }
    std::cout << '\n';
  }
}
