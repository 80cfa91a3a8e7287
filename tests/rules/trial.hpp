// One run of an operation, whose operands a rule can lay out, poison, misshape or overlap.
#pragma once

#include <cstring>
#include <deque>
#include <optional>

#include "support/placed.hpp"
#include "support/solving.hpp"

namespace test::rules {

using T = any_scalar;
using sparse_view = kernels::csr_view<T, space, any_index, any_types::offset>;

/// A sparse matrix, whose rows also give dense operands their size.
struct problem {
  explicit problem(const plain_matrix<T>& a) : pattern(a.in_space()) {
    for_each_entry(a, [&](std::int64_t i, std::int64_t /*j*/, T value) {
      row_indices.push_back(static_cast<any_index>(i));
      values.push_back(value);
    });
    exec().fence();  // other instances read it
  }
  any_types::in<space> pattern;
  list<any_index> row_indices;
  list<T> values;
};

/// Definite, and with values whose sums depend on their order.
inline plain_matrix<T> uneven_grid(int side) {
  auto a = generated<T>("grid5-" + std::to_string(side));
  for (std::int64_t i = 0; auto& row : a.rows) {
    for (auto& [j, value] : row) {
      const double wobble = std::sin(static_cast<double>(i + j)) / 7;
      value = scalar<T>(i == j ? 4.6 + wobble : wobble - 1);
    }
    ++i;
  }
  return a;
}

inline const problem& small_problem() {
  static const problem given(disordered(uneven_grid(6)));
  return given;
}

/// How a rule varies a run. Operands count from 0, in the order in which they are asked for.
struct variation {
  arrangement order = arrangement::column_major;
  T blank = 0;      ///< what outputs hold beforehand
  T scale = 1;      ///< of the matrix
  int taller = -1;  ///< this operand has a row too many
  int marked = -1;  ///< this operand has `mark` in one entry
  T mark = 0;
  /// Operand `twin` has the values of the earlier `original`, from `shift` on, or even its memory.
  int twin = -1, original = -1, shift = 0;
  bool shares_memory = false;
  /// Plans are updated to these values and back before they are used.
  std::optional<T> detour = {};
};

enum class role { input, output, both, edited };

struct outcome {
  list<T> values;
  list<std::int64_t> integers;  ///< patterns, labels and statuses
  list<role> roles;
  std::string refusal;
  bool is_singular = false, is_out_of_memory = false;
  bool wrote_outputs = false, wrote_elsewhere = false, has_twin = false;
};

inline bool have_same_bits(const T* x, const T* y, std::size_t count) {
  return count == 0 || std::memcmp(static_cast<const void*>(x), y, count * sizeof(T)) == 0;
}

/// Comparing with this, unlike `empty()`, makes a failed check print the fault.
inline constexpr std::string_view no_fault;

/// Empty if `found` is `expected`: to the bit, or within a share of its largest value.
inline std::string mismatch(const outcome& found, const outcome& expected, double share = 0) {
  if (!found.refusal.empty()) return found.refusal;
  if (!expected.refusal.empty()) return expected.refusal;
  if (found.wrote_elsewhere) return "an input or the padding was written to";
  if (found.integers != expected.integers) return "a pattern, label or status differs";
  const list<T>&x = found.values, &y = expected.values;
  if (x.size() != y.size()) return "the number of values differs";
  if (have_same_bits(x.data(), y.data(), x.size())) return "";
  if (share == 0) return "the bits differ";
  double largest = 0;
  for (const T value : y) largest = std::max<double>(largest, std::abs(value));
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(std::abs(x[i] - y[i]) <= share * largest))
      return "value " + std::to_string(i) + " differs";
  }
  return "";
}

inline constexpr double rounding = 1000 * std::numeric_limits<real_t<T>>::epsilon();

/// Makes no assertions, so that it may run on any thread and in a child.
class trial {
 public:
  using column = kernels::vector_view<T, space>;
  using columns = kernels::matrix_view<T, space>;
  using members = kernels::batch_view<T, space>;

  trial(const space::exec& instance, const problem& given, const variation& how)
      : on(instance),
        rows(given.pattern.rows()),
        cols(given.pattern.cols()),
        given_(given),
        how_(how) {}

  const space::exec& on;
  const std::int64_t rows, cols;

  sparse_view a(role use = role::input);
  column in(std::int64_t size) { return matrix(role::input, size, 1).member(0); }
  column out(std::int64_t size) { return matrix(role::output, size, 1).member(0); }
  column both(std::int64_t size) { return matrix(role::both, size, 1).member(0); }
  static kernels::vector_view<real_t<T>, space> real_parts(column x) {
    return {reinterpret_cast<real_t<T>*>(x.data()), x.size(),
            x.stride(0) * (is_complex<T> ? 2 : 1)};
  }
  static kernels::matrix_view<real_t<T>, space> real_parts(columns x) {
    constexpr std::int64_t parts = is_complex<T> ? 2 : 1;
    return kernels::matrix_view<real_t<T>, space>::strided(
        reinterpret_cast<real_t<T>*>(x.data()), {x.extent(0), x.extent(1)},
        {parts * x.stride(0), parts * x.stride(1)});
  }
  kernels::vector_view<real_t<T>, space> real_out(std::int64_t size) {
    return real_parts(out(size));
  }
  columns matrix(role use, std::int64_t m, std::int64_t n) { return batch(use, m, n, 1).member(0); }
  /// Square members have a dominant, positive diagonal.
  members batch(role use, std::int64_t m, std::int64_t n, std::int64_t count, T factor = 1);
  /// In proportion to the solution.
  columns guess(std::int64_t n) {
    return batch(role::both, rows, n, 1, T{1} / how_.scale).member(0);
  }

  kernels::vector_view<const any_index, space> indices(const list<any_index>& entries);
  /// first, first + step, ...
  kernels::vector_view<const any_index, space> indices(std::int64_t count, std::int64_t first,
                                                       std::int64_t step) {
    list<any_index> entries;
    for (std::int64_t i = 0; i < count; ++i)
      entries.push_back(static_cast<any_index>(first + i * step));
    return indices(entries);
  }
  const list<any_index>& row_indices() const { return given_.row_indices; }

  /// Call it once the plans are made, with what updates them.
  void take_detour(const std::function<void()>& update);

  // Outputs are kept by themselves; these are for what a call returns.
  void keep_value(T value) { result_.values.push_back(value); }
  void keep_integer(std::int64_t value) { result_.integers.push_back(value); }
  void keep_values(kernels::vector_view<const T, space> x) {
    for (const T value : download(on, x)) keep_value(value);
  }
  template <class X>
  void keep_integers(const X& x) {
    for (const auto value : download(on, x)) keep_integer(value);
  }
  void keep(kernels::csr_view<const T, space, any_index, any_types::offset> a) {
    keep_integer(a.cols());
    keep_integers(a.row_offsets());
    keep_integers(a.column_indices());
    keep_values(a.values());
  }
  void keep(const kernels::csr_matrix<T, space, any_index, any_types::offset>& a) {
    keep(a.view());
  }
  void keep(const kernels::labeling<space, any_index>& groups) {
    keep_integer(groups.count);
    keep_integers(groups.labels);
  }
  void keep_solve(solve_status status, std::int64_t iterations, double residual) {
    keep_integer(static_cast<int>(status));
    keep_integer(iterations);
    keep_value(status == solve_status::non_finite ? nan<T> : scalar<T>(residual) / how_.scale);
  }

  outcome run(const std::function<void(trial&)>& operation);

 private:
  struct operand {
    role use;
    list<T> before;
    list<std::size_t> places;
    vector<T> storage;  ///< empty for a twin in shared memory
    T* data = nullptr;
  };

  T* place(role use, const placement& where, std::int64_t count, list<T> values);
  void collect();

  const problem& given_;
  variation how_;
  std::deque<operand> operands_;
  std::deque<vector<any_index>> lists_;
  column matrix_values_;
  outcome result_;
};

inline T* trial::place(role use, const placement& where, std::int64_t count, list<T> values) {
  const int number = static_cast<int>(operands_.size());
  if (use == role::output) std::ranges::fill(values, how_.blank);
  if (number == how_.marked && !values.empty()) values[values.size() / 2] = how_.mark;
  operand made{use, list<T>(where.size(), T{77}), {}, {}};
  for (std::int64_t k = 0; k < count; ++k) {
    for (std::int64_t j = 0; j < where.extents[1]; ++j) {
      for (std::int64_t i = 0; i < where.extents[0]; ++i) {
        made.before[where.index(i, j, k)] = values[made.places.size()];
        made.places.push_back(where.index(i, j, k));
      }
    }
  }
  if (number == how_.twin) {
    const operand& original = operands_[static_cast<std::size_t>(how_.original)];
    result_.has_twin = how_.shift + std::ssize(values) <= std::ssize(original.before);
    if (result_.has_twin) {
      made.before.assign(original.before.begin() + how_.shift, original.before.end());
      if (how_.shares_memory) made.data = original.data + how_.shift;
    }
  }
  if (made.data == nullptr) {
    made.storage = kernels::copy_to<space>(
        on, kernels::vector_view<const T, host_space>(made.before.data(), std::ssize(made.before)));
    made.data = made.storage.data();
  }
  return operands_.emplace_back(std::move(made)).data + where.first;
}

inline sparse_view trial::a(role use) {
  list<T> values = given_.values;
  for (T& value : values) value *= how_.scale;
  const std::int64_t nnz = std::ssize(values);
  // A matrix's values may start anywhere, but have no stride.
  const bool is_offset = how_.order != arrangement::column_major;
  const placement where({nnz, 1, 1}, is_offset ? arrangement::padded : how_.order);
  matrix_values_ = {place(use, where, 1, std::move(values)), nnz};
  return {rows,
          cols,
          nnz,
          given_.pattern.row_offsets().data(),
          given_.pattern.column_indices().data(),
          matrix_values_.data()};
}

inline trial::members trial::batch(role use, std::int64_t m, std::int64_t n, std::int64_t count,
                                   T factor) {
  if (std::ssize(operands_) == how_.taller) ++m;
  list<T> values = random_values<T>(m * n * count, operands_.size());
  for (T& value : values) value *= factor;
  for (std::int64_t i = 0; m == n && i < n * count; ++i)
    values[static_cast<std::size_t>(i * n + i % n)] = scalar<T>(static_cast<double>(2 * n));
  const placement where({m, n, std::max<std::int64_t>(count, 1)}, how_.order);
  const auto [down, across, next] = where.strides;
  return members::strided(place(use, where, count, std::move(values)), {m, n, count},
                          {down, across, next});
}

inline kernels::vector_view<const any_index, space> trial::indices(const list<any_index>& entries) {
  const std::int64_t count = std::ssize(entries);
  const placement where({count, 1, 1}, how_.order);
  list<any_index> all(where.size(), 999999);
  for (std::int64_t i = 0; const any_index entry : entries) all[where.index(i++, 0, 0)] = entry;
  lists_.push_back(kernels::copy_to<space>(
      on, kernels::vector_view<const any_index, host_space>(all.data(), std::ssize(all))));
  on.fence();
  return {lists_.back().data() + where.first, count, where.strides[0]};
}

inline void trial::take_detour(const std::function<void()>& update) {
  if (!how_.detour) return;
  const auto saved = kernels::copy_to<space>(on, matrix_values_);
  kernels::fill(on, matrix_values_, *how_.detour);
  try {
    update();
  } catch (const kernels::singular_error&) {  // NOLINT(bugprone-empty-catch): the next must mend it
  } catch (const kernels::argument_error&) {  // NOLINT(bugprone-empty-catch)
  }
  kernels::copy(on, saved, matrix_values_);
  update();
}

inline void trial::collect() {
  for (const operand& each : operands_) {
    result_.roles.push_back(each.use);
    list<T> after = download(on, column(each.data, std::ssize(each.before)));
    if (each.use != role::input) {
      for (const std::size_t i : each.places) {
        if (each.use != role::edited) keep_value(after[i]);
        result_.wrote_outputs |= !have_same_bits(&after[i], &each.before[i], 1);
        after[i] = each.before[i];
      }
    }
    if (!how_.shares_memory)
      result_.wrote_elsewhere |= !have_same_bits(after.data(), each.before.data(), after.size());
  }
}

inline outcome trial::run(const std::function<void(trial&)>& operation) {
  try {
    operation(*this);
  } catch (const kernels::argument_error& failure) {
    result_.refusal = failure.what();
  } catch (const kernels::singular_error& failure) {
    result_.refusal = failure.what();
    result_.is_singular = true;
  } catch (const kernels::allocation_error& failure) {
    result_.refusal = failure.what();
    result_.is_out_of_memory = true;
  }
  collect();
  return std::move(result_);
}

}  // namespace test::rules
