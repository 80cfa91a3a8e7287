#include "report.hpp"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace kernels::tool {
namespace {

using json = nlohmann::ordered_json;

json to_object(const report& what) {
  json object = json::object();
  for (const auto& item : what.items()) {
    json& slot = object[item.first];
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::is_same_v<Value, std::vector<report>>) {
            slot = json::array();
            for (const report& part : value) slot.push_back(to_object(part));
          } else {
            slot = value;
          }
        },
        item.second);
  }
  return object;
}

void write_lines(std::ostream& out, const report& what, const std::string& indent) {
  std::size_t widest = 0;
  for (const auto& item : what.items()) widest = std::max(widest, item.first.size());
  for (const auto& item : what.items()) {
    out << indent << std::left << std::setw(static_cast<int>(widest) + 2) << item.first;
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (std::is_same_v<Value, std::vector<report>>) {
            out << value.size() << '\n';
            for (const report& part : value) write_lines(out, part, indent + "  ");
          } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
            out << '\n';
            for (const std::string& line : value) out << indent << "  " << printable(line) << '\n';
          } else if constexpr (std::is_same_v<Value, std::vector<double>>) {
            constexpr int digits = 12;
            out << '\n';
            const std::streamsize usual = out.precision(digits);
            for (int count = 0; const double number : value)
              out << indent << "  " << std::setw(5) << ++count << number << '\n';
            out.precision(usual);
          } else if constexpr (std::is_same_v<Value, std::string>) {
            out << printable(value) << '\n';
          } else {
            out << value << '\n';
          }
        },
        item.second);
  }
}

/// The bytes of a leading control character, or of one that reverses the text after it; else 0.
std::size_t control_length(std::string_view text) {
  const auto is_within = [text](std::string_view first, std::string_view last) {
    const std::string_view start = text.substr(0, first.size());
    return start >= first && start <= last;
  };
  if (text.front() == '\0' || is_within("\x01", "\x1f") || text.front() == '\x7f') return 1;
  if (is_within("\xc2\x80", "\xc2\x9f")) return 2;
  // NOLINTNEXTLINE(misc-misleading-bidirectional): they are escaped
  return is_within("\xe2\x80\xaa", "\xe2\x80\xae") || is_within("\xe2\x81\xa6", "\xe2\x81\xa9") ? 3
                                                                                                : 0;
}

}  // namespace

std::string as_json(const report& what) {
  return to_object(what).dump(2, ' ', true, json::error_handler_t::replace) + '\n';
}

std::string as_text(const report& what) {
  std::ostringstream out;
  write_lines(out, what, "");
  return out.str();
}

std::string printable(std::string_view text) {
  std::ostringstream out;
  while (!text.empty()) {
    const std::size_t length = control_length(text);
    if (length == 0) out << text.front();
    for (const char c : text.substr(0, length)) {
      out << "\\x" << std::hex << std::setw(2) << std::setfill('0')
          << int{static_cast<unsigned char>(c)};
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out.str();
}

}  // namespace kernels::tool
