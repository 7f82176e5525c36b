#include "interfaces/cli/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tilery::cli {

std::string as_text(const Report& report, bool complex) {
  std::string text = fmt::format("method     {}\nsize       {} x {}\n", report.method, report.rows, report.cols);
  text += report.residual ? fmt::format("residual   {:.2e}\n", *report.residual)
                          : fmt::format("info       {}\n", report.info);
  text += fmt::format("rcond      {:.2e}\n", report.rcond);
  if (report.determinant) {
    const auto& [sign, log_abs] = *report.determinant;
    text += fmt::format("log|det|   {:.15g} (sign {:.6g}{})\n", log_abs, sign.real(),
                        complex ? fmt::format("{:+.6g}i", sign.imag()) : "");
  }
  return text + fmt::format("time       {:.3g} s\ntasks      {} cpu, {} gpu\n", report.seconds, report.tasks.cpu_tasks,
                            report.tasks.gpu_tasks);
}

std::string as_json(const Report& report, bool complex) {
  using Json = nlohmann::ordered_json;
  Json object{{"method", report.method},
              {"m", report.rows},
              {"n", report.cols},
              {"info", report.info},
              {"residual", report.residual ? Json(*report.residual) : Json()},
              {"rcond", report.rcond},
              {"logabsdet", nullptr},
              {"sign", nullptr},
              {"seconds", report.seconds},
              {"tasks", {{"cpu", report.tasks.cpu_tasks}, {"gpu", report.tasks.gpu_tasks}}}};
  if (report.determinant) {
    const auto& [sign, log_abs] = *report.determinant;
    object["logabsdet"] = log_abs;
    object["sign"] = complex ? Json{sign.real(), sign.imag()} : Json(std::lround(sign.real()));
  }
  return object.dump() + "\n";
}

std::string why_singular(const Report& report) {
  const bool square = report.rows == report.cols;
  const char* fault = square ? "singular" : "rank-deficient";
  if (report.info == 0)
    return fmt::format("the matrix is {} to working precision: rcond is {:.2e}", fault, report.rcond);
  return fmt::format("the matrix is {}: pivot {} is zero", fault, report.info);
}

}  // namespace tilery::cli
