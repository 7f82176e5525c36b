#include "interfaces/cli/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>

#include "interfaces/cli/progress.hpp"

namespace tilery::cli {

using Json = nlohmann::ordered_json;

void Report::run(const char* name, const std::function<Result()>& call) {
  method = name;
  const auto [n, m] = std::minmax({static_cast<double>(rows), static_cast<double>(cols)});
  const double weight = (method == "cholesky" ? 0.5 : method == "qr" ? 2 : 1) * (complex ? 4 : 1);
  const Progress progress("factoring", weight * n * n * (m - n / 3));
  const Statistics before = statistics();
  const auto start = std::chrono::steady_clock::now();
  info = call().info();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  tasks.cpu_tasks += statistics().cpu_tasks - before.cpu_tasks;
  tasks.gpu_tasks += statistics().gpu_tasks - before.gpu_tasks;
}

std::string Report::fault() const {
  const char* name = rows == cols ? "singular" : "rank-deficient";
  if (info != 0 && method == "cholesky")
    return fmt::format("the leading minor of order {} is not positive definite", info);
  if (info != 0) return fmt::format("the matrix is {}: pivot {} is zero", name, info);
  // Rounding leaves a rectangle's dependent columns further from dependent, the longer they are.
  const auto slack = static_cast<double>(rows == cols ? 1 : std::max(rows, cols));
  if (rcond && !(*rcond >= slack * std::numeric_limits<double>::epsilon())) {
    return fmt::format("the matrix is {} to working precision: rcond is {:.2e}", name, *rcond);
  }
  return overflowed || !std::isfinite(residual.value_or(0)) ? "the result overflows double precision" : "";
}

std::string Report::text() const {
  std::string lines = fmt::format("method     {}\nsize       {} x {}\n", method, rows, cols);
  if (info != 0) lines += fmt::format("info       {}\n", info);
  if (residual) lines += fmt::format("residual   {:.2e}\n", *residual);
  if (rcond) lines += fmt::format("rcond      {:.2e}\n", *rcond);
  if (determinant) {
    lines += fmt::format("log|det|   {:.15g} (sign {:.6g}{})\n", determinant->log_abs, determinant->sign.real(),
                         complex ? fmt::format("{:+.6g}i", determinant->sign.imag()) : "");
  }
  if (ranks > 1) lines += fmt::format("ranks      {}\n", ranks);
  return lines +
         fmt::format("time       {:.3g} s\ntasks      {} cpu, {} gpu\n", seconds, tasks.cpu_tasks, tasks.gpu_tasks);
}

std::string Report::json() const {
  const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  Json object{{"method", method},
              {"m", rows},
              {"n", cols},
              {"info", info},
              {"residual", or_null(residual)},
              {"rcond", or_null(rcond)},
              {"logabsdet", nullptr},
              {"sign", nullptr},
              {"seconds", seconds},
              {"ranks", ranks},
              {"tasks", {{"cpu", tasks.cpu_tasks}, {"gpu", tasks.gpu_tasks}}}};
  if (determinant) {
    const auto& [sign, log_abs] = *determinant;
    object["logabsdet"] = log_abs;
    object["sign"] = complex ? Json{sign.real(), sign.imag()} : Json(std::lround(sign.real()));
  }
  return object.dump() + "\n";
}

std::string describe_machine(Index order, bool as_json) {
  const Hardware found = hardware();
  const PlanSummary plan = plan_for_lu(order);
  const char* workers = !plan.on_gpus ? "cpu" : plan.on_cpus ? "cpu and gpu" : "gpu";
  Json object{
      {"version", TILERY_VERSION},
      {"cores", found.cores},
      {"core_gflops", found.core_rate / 1e9},
      {"memory", physical_memory()},
      {"gpus", Json::array()},
      {"plan",
       {{"n", order}, {"workers", workers}, {"graph", plan.graph}, {"tile", plan.tile}, {"bands", plan.in_bands}}}};
  std::string lines = fmt::format("cpu        {} cores of {:.0f} Gflop/s, {:.1f} GB\n", found.cores,
                                  found.core_rate / 1e9, static_cast<double>(physical_memory()) / 1e9);
  for (const Hardware::Gpu& gpu : found.gpus) {
    object["gpus"].push_back(
        {{"number", gpu.number}, {"name", gpu.name}, {"gflops", gpu.rate / 1e9}, {"memory", gpu.memory}});
    lines += fmt::format("gpu {}      {}, {:.0f} Gflop/s, {:.1f} GB for tiles\n", gpu.number, gpu.name, gpu.rate / 1e9,
                         static_cast<double>(gpu.memory) / 1e9);
  }
  if (found.gpus.empty()) lines += "gpu        none\n";
  lines += fmt::format("plan       LU of order {} runs on {}, {}{}\n", order, workers,
                       plan.graph ? fmt::format("in tiles of {}", plan.tile) : "at once",
                       plan.in_bands ? " and in bands" : "");
  return as_json ? object.dump() + "\n" : lines;
}

}  // namespace tilery::cli
