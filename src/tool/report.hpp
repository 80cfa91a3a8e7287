#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kernels::tool {

/// Keys and values, in the order in which they are printed.
class report {
 public:
  using value = std::variant<std::string, std::int64_t, double, std::vector<std::string>,
                             std::vector<double>, std::vector<report>>;

  void add(std::string key, value item) { items_.emplace_back(std::move(key), std::move(item)); }
  const std::vector<std::pair<std::string, value>>& items() const { return items_; }

 private:
  std::vector<std::pair<std::string, value>> items_;
};

/// One JSON object. A number that is not finite becomes null.
std::string as_json(const report& what);
std::string as_text(const report& what);

/// Escapes control characters, so that a file name cannot drive the terminal.
std::string printable(std::string_view text);

}  // namespace kernels::tool
