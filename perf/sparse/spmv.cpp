#include <cmath>
#include <memory>
#include <stdexcept>

#include "benchmarks.hpp"
#include "sparse/cusparse.hpp"

namespace kernels::bench {
namespace {

using device_plan = spmv_plan<double, cuda_space>;

/// How many products repay a set-up, if each saves so much.
double break_even(double setup_ms, double saved_ms) {
  return saved_ms > 0 ? std::ceil(setup_ms / saved_ms) : HUGE_VAL;
}

class spmv_benchmark {
 public:
  explicit spmv_benchmark(const problem& input)
      : input_(input),
        a_(copy_to<cuda_space>(exec_, input.a)),
        x_(copy_to<cuda_space>(exec_, input.x)),
        y_(exec_, "y", a_.rows()),
        csr_(fastest(exec_, cusparse_csr(exec_, a_, mode::plain, x_, y_))),
        csr_ms_(checked_ms(csr_)) {}

  std::vector<result> plain() {
    std::vector<double> setup_times;
    std::unique_ptr<device_plan> plan;
    for (int repeat = 0; repeat < 5; ++repeat) {
      plan.reset();
      setup_times.push_back(wall_ms([&] {
        plan = std::make_unique<device_plan>(exec_, a_);
        exec_.fence();
      }));
    }
    const double setup_ms = median(setup_times);
    const double update_ms = device_ms(exec_, 9, [&] { plan->update_values(exec_); });
    const double ms = checked_ms({"spmv_plan", [&] { plan->apply(exec_, x_, y_); }});
    const double direct_ms = checked_ms({"spmv", [&] { spmv(exec_, 1.0, a_, x_, 0.0, y_); }});
    const auto bytes = static_cast<double>(plan->workspace_bytes());
    std::vector<result> rows{
        {"spmv",
         input_.name,
         ms,
         csr_.name,
         csr_ms_,
         {{"entries", static_cast<double>(a_.nnz())},
          {"bytes_per_entry", plan->bytes_per_entry()},
          {"workspace_share", bytes / input_.matrix_bytes()},
          {"pays_after", break_even(setup_ms, csr_ms_ - ms)},
          {"pays_over_no_plan_after", break_even(setup_ms, direct_ms - ms)}},
         plan->describe()},
        {"spmv-setup", input_.name, setup_ms, "15 products by " + csr_.name, 15 * csr_ms_, {}},
        {"spmv-update", input_.name, update_ms, "2 products by " + csr_.name, 2 * csr_ms_, {}},
        {"spmv-direct", input_.name, direct_ms, csr_.name, csr_ms_, {}}};
    if (const auto op = cusparse_spmv_op(exec_, a_, x_, y_))
      rows.push_back({"spmv-op", input_.name, ms, op->name, checked_ms(*op), {}});
    return rows;
  }

  result any_format() {
    std::vector<rival> rivals = cusparse_other_formats(exec_, input_.a, x_, y_);
    rivals.push_back(csr_);
    const rival best = fastest(exec_, rivals);
    const device_plan plan(exec_, a_);
    const double ms = checked_ms({"spmv_plan", [&] { plan.apply(exec_, x_, y_); }});
    return {"spmv-any-format", input_.name, ms, best.name, checked_ms(best), {}};
  }

  result mixed() {
    const device_plan plan(exec_, a_, {.float_values = true});
    const double ms = checked_ms({"float_values", [&] { plan.apply(exec_, x_, y_); }}, true);
    return {"spmv-mixed", input_.name, ms, csr_.name, csr_ms_, {}, plan.describe()};
  }

  result with_dot() {
    const device_plan plan(exec_, a_);
    device_vector dots(exec_, "dots", 2);
    const auto apart = [&] {
      plan.apply(exec_, x_, y_);
      dot(exec_, y_, y_, dots.view().slice(0, 1));
    };
    const auto fused = [&] { plan.apply_dot(exec_, x_, y_, y_, dots.view().slice(1, 1)); };
    result row{"spmv-dot",
               input_.name,
               checked_ms({"apply_dot", fused}),
               "our apply, then our dot",
               checked_ms({"spmv_plan", apart}),
               {}};
    const host_vector found = copy_to<host_space>(dots);
    if (!(std::abs(found[0] - found[1]) <= 1e-12 * found[0]))
      throw std::runtime_error("apply_dot and dot disagree");
    return row;
  }

  result transposed() {
    const problem transpose = input_.transposed();
    const device_vector x = copy_to<cuda_space>(exec_, transpose.x);
    device_vector y(exec_, "y", a_.cols());
    const auto ms_of = [&](const rival& who) { return checked_ms(who, transpose, y, false); };
    const rival best = fastest(exec_, cusparse_csr(exec_, a_, mode::transposed, x, y));
    std::unique_ptr<device_plan> plan;
    const double setup_ms = wall_ms([&] {
      plan = std::make_unique<device_plan>(exec_, a_, spmv_options{.mode = mode::transposed});
    });
    const double ms = ms_of({"a transposed plan", [&] { plan->apply(exec_, x, y); }});
    return {"spmv-transpose",         input_.name,     ms, best.name, ms_of(best),
            {{"setup_ms", setup_ms}}, plan->describe()};
  }

  /// Column j is 2^j·x, so that each is checked against the same product.
  result several(layout order) {
    constexpr int count = 8;
    matrix<double, cuda_space> xs(exec_, "X", a_.cols(), count, order);
    matrix<double, cuda_space> ys(exec_, "Y", a_.rows(), count, order);
    for (int j = 0; j < count; ++j) axpby(exec_, std::exp2(j), x_, 0.0, xs.view().column(j));
    const auto ms_of = [&](const rival& who) {
      fill(exec_, ys, NAN);
      const double ms = device_ms(exec_, 11, who.multiply);
      for (int j = 0; j < count; ++j) {
        axpby(exec_, std::exp2(-j), ys.view().column(j), 0.0, y_);
        input_.check_product(who.name, copy_to<host_space>(y_));
      }
      return ms;
    };
    const rival best = fastest(exec_, cusparse_several(exec_, a_, xs, ys));
    const device_plan plan(exec_, a_);
    const double ms = ms_of({"spmv_plan", [&] { plan.apply(exec_, xs, ys); }});
    const char* const kernel = order == layout::row_major ? "spmm8-row" : "spmm8-col";
    return {kernel, input_.name, ms, best.name, ms_of(best), {}};
  }

 private:
  double checked_ms(const rival& who, const problem& input, device_vector& y, bool in_float) {
    fill(exec_, y, NAN);
    const double ms = device_ms(exec_, 51, who.multiply);
    input.check_product(who.name, copy_to<host_space>(y), in_float);
    return ms;
  }
  double checked_ms(const rival& who, bool in_float = false) {
    return checked_ms(who, input_, y_, in_float);
  }

  const problem& input_;
  cuda_exec exec_;
  device_matrix a_;
  device_vector x_, y_;
  rival csr_;
  double csr_ms_;
};

}  // namespace

std::vector<result> measure_spmv(const problem& input) { return spmv_benchmark(input).plain(); }

std::vector<result> measure_spmv_forms(const problem& input) {
  spmv_benchmark on(input);
  return {on.any_format(),
          on.transposed(),
          on.mixed(),
          on.with_dot(),
          on.several(layout::row_major),
          on.several(layout::column_major)};
}

}  // namespace kernels::bench
