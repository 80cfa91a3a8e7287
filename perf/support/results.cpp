#include "support/results.hpp"

#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace kernels::bench {

std::string as_line(const result& row) {
  std::ostringstream out;
  out << std::left << std::setw(30) << row.kernel << std::setw(17) << row.problem << std::right
      << std::fixed << std::setprecision(4) << std::setw(9) << row.ms << ' ' << row.unit
      << " against " << std::setw(8) << row.baseline_ms << ' ' << std::setprecision(2)
      << std::setw(6) << row.baseline_ms / row.ms << "x  " << row.baseline << std::defaultfloat
      << std::setprecision(3);
  for (const auto& [key, value] : row.details) out << ", " << key << ' ' << value;
  if (!row.description.empty()) out << "\n    " << row.description;
  return out.str();
}

std::string as_json(const std::string& device, const std::vector<result>& rows) {
  using json = nlohmann::ordered_json;
  json list = json::array();
  for (const result& row : rows) {
    json item = {{"kernel", row.kernel},
                 {"case", row.problem},
                 {row.unit, row.ms},
                 {"baseline", row.baseline},
                 {"baseline_" + row.unit, row.baseline_ms}};
    for (const auto& [key, value] : row.details) item[key] = value;
    if (!row.description.empty()) item["description"] = row.description;
    list.push_back(item);
  }
  const json all = {{"device", device}, {"commit", KERNELS_COMMIT}, {"results", list}};
  return all.dump(2, ' ', true, json::error_handler_t::replace);
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unnamed processor";
}

}  // namespace kernels::bench
