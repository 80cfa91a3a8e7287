// Dense operands in the space under test, in every kind of layout.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "support/dense.hpp"
#include "support/fixture.hpp"

namespace test {

enum class arrangement { column_major, row_major, padded, scattered };
inline constexpr arrangement all_arrangements[] = {
    arrangement::column_major, arrangement::row_major, arrangement::padded, arrangement::scattered};

/// A seeded choice, so that the operands of one call differ in their layouts.
inline arrangement any_arrangement() {
  thread_local std::mt19937 random(1);
  return all_arrangements[random() % 4];
}

template <class T>
T narrow(exact value) {
  return scalar<T>(static_cast<double>(value.real()), static_cast<double>(value.imag()));
}
template <>
inline std::int32_t narrow(exact value) {
  return static_cast<std::int32_t>(value.real());
}

/// 0, 1, −1 and another, each in turn beside each.
template <class T>
std::pair<exact, exact> next_coefficients() {
  thread_local std::size_t turn = 0;
  const exact other = precision_of<T>.round({0.7L, -1.3L});
  const exact alphas[] = {other, 1, -1, other, 0};
  const exact betas[] = {0, other, 1, -1};
  ++turn;
  return {alphas[turn % 5], betas[turn / 5 % 4]};
}

/// What a kernel must not read, if its coefficient is 0.
inline dense unless_zero(exact coefficient, const dense& a) {
  return coefficient == exact{} ? dense(a.rows, a.cols, not_a_number) : a;
}

struct placement {
  placement(std::array<std::int64_t, 3> shape, arrangement order) : extents(shape) {
    const auto [rows, cols, count] = shape;
    switch (order) {
      case arrangement::column_major:
        strides = {1, rows, rows * cols};
        break;
      case arrangement::row_major:
        strides = {cols, 1, rows * cols};
        break;
      case arrangement::padded:
        strides = {1, rows + 3, (rows + 3) * cols + 1};
        break;
      case arrangement::scattered:
        strides = {-2 * count, (2 * rows + 1) * count, 1};
        break;
    }
    first = order == arrangement::padded      ? 1
            : order == arrangement::scattered ? 2 * count * rows
                                              : 0;
  }
  std::size_t index(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return static_cast<std::size_t>(first + i * strides[0] + j * strides[1] + k * strides[2]);
  }
  std::size_t size() const {
    return index(strides[0] < 0 ? 0 : extents[0], extents[1], extents[2] - 1) + 2;
  }

  std::array<std::int64_t, 3> extents, strides{};
  std::int64_t first;
};

template <class T>
class placed {
 public:
  explicit placed(list<dense> members, arrangement order = any_arrangement())
      : given_(std::move(members)),
        where_({given_[0].rows, given_[0].cols, std::ssize(given_)}, order) {
    list<T> all(where_.size(), padding);
    visit(given_, [&](exact entry, std::size_t index) { all[index] = narrow<T>(entry); });
    storage_ = upload(all);
  }
  explicit placed(const dense& a, arrangement order = any_arrangement())
      : placed(list<dense>{a}, order) {}

  kernels::batch_view<T, space> batch() {
    const auto& [n, s] = std::pair(where_.extents, where_.strides);
    return kernels::batch_view<T, space>::strided(storage_.data() + where_.first,
                                                  {n[0], n[1], n[2]}, {s[0], s[1], s[2]});
  }
  kernels::matrix_view<T, space> matrix() { return batch().member(0); }
  kernels::vector_view<T, space> column() { return matrix().member(0); }
  /// A batch of vectors.
  kernels::matrix_view<T, space> columns() {
    const auto all = batch();
    return kernels::matrix_view<T, space>::strided(all.data(), {all.extent(0), all.extent(2)},
                                                   {all.stride(0), all.stride(2)});
  }

  /// Also checks that the padding is untouched.
  list<dense> members() const {
    list<T> all = download(storage_);
    list<dense> found = given_;
    visit(found, [&](exact& entry, std::size_t index) {
      entry = {static_cast<long double>(std::real(all[index])),
               static_cast<long double>(std::imag(all[index]))};
      all[index] = padding;
    });
    if (std::ranges::count(all, padding) != std::ssize(all))
      FAIL_CHECK("the padding was written to");
    return found;
  }
  dense result() const { return members()[0]; }
  bool is_untouched() const { return members() == given_; }

 private:
  static constexpr T padding{999999};

  template <class Members, class Visit>
  void visit(Members& all, const Visit& use) const {
    for (std::int64_t k = 0; auto& a : all) {
      for (std::int64_t j = 0; j < a.cols; ++j) {
        for (std::int64_t i = 0; i < a.rows; ++i) use(a(i, j), where_.index(i, j, k));
      }
      ++k;
    }
  }

  list<dense> given_;
  placement where_;
  vector<T> storage_;
};

template <class Action>
std::int64_t singular_row(const Action& action) {
  try {
    action();
  } catch (const kernels::singular_error& failure) {
    check_contains(failure.what(), "in row " + std::to_string(failure.row()));
    return failure.row();
  }
  return -1;
}

/// Calls use(side, triangle, mode, diagonal_kind) with each of the 32 choices.
template <class Use>
void for_each_triangular_form(const Use& use) {
  for (int form = 0; form < 32; ++form) {
    CAPTURE(form);
    use(form % 2 == 0 ? side::left : side::right, both_halves[form / 2 % 2],
        all_modes[form / 4 % 4], form < 16 ? diagonal_kind::stored : diagonal_kind::unit);
  }
}

}  // namespace test
