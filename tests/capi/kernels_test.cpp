#include <map>

#include "capi/calls.hpp"

namespace test {
namespace {

using kernels::mode;

template <class Types>
auto view_of_handle(kernels_sparse_matrix a) {
  using T = typename Types::scalar;
  using index = typename Types::index;
  using offset = typename Types::offset;
  kernels_csr_arrays c;
  succeed(kernels_sparse_matrix_get_arrays(a, &c));
  CHECK((c.values.type == c_type<T> && c.column_indices.type == c_type<index> &&
         c.row_offsets.type == c_type<offset> && c.values.space == c_space));
  return kernels::csr_view<T, space, index, offset>(
      c.rows, c.cols, c.values.size, static_cast<offset*>(c.row_offsets.data),
      static_cast<index*>(c.column_indices.data), static_cast<T*>(c.values.data));
}

TEMPLATE_LIST_TEST_CASE("C's vector kernels follow their formulas", "[capi]", scalars) {
  using T = TestType;
  const c_exec on;
  const T alpha = scalar<T>(2, 1), a = scalar<T>(3, 4), b = scalar<T>(0, -1) + T{2}, two{2};
  const vector<T> x = upload(list<T>{a, T{-4}});
  vector<T> spaced = upload(list<T>{b, T{9}, two}), z(exec(), "z", 2);
  const kernels_vector in = c_vector(x), y = c_vector(spaced.view().slice(0, 2, 2));
  kernels_vector out = c_vector(z);
  out.stride = 0;

  kernels_number number{};
  succeed(kernels_dot(on, in, y, &number));
  CHECK(scalar<T>(number.real, number.imag) == a * b - T{8});
  succeed(kernels_dotc(on, in, y, &number));
  CHECK(scalar<T>(number.real, number.imag) == scalar<T>(3, -4) * b - T{8});
  succeed(kernels_sum(on, in, &number));
  CHECK(scalar<T>(number.real, number.imag) == a - T{4});
  double norms[3] = {};
  succeed(kernels_nrm1(on, in, &norms[0]));
  succeed(kernels_nrm2(on, in, &norms[1]));
  succeed(kernels_nrm_inf(on, in, &norms[2]));
  CHECK(is_near(norms[0], is_complex<T> ? 9 : 7));
  CHECK(is_near(norms[1], is_complex<T> ? std::sqrt(41) : 5));
  CHECK(is_near(norms[2], is_complex<T> ? 5 : 4));

  succeed(kernels_waxpby(on, c_number(alpha), in, kernels_real(-1), y, out));
  CHECK(download(z) == list<T>{alpha * a - b, alpha * T{-4} - two});
  succeed(kernels_pointwise_product(on, in, y, out));
  CHECK(download(z) == list<T>{a * b, T{-8}});
  succeed(kernels_fill(on, out, kernels_real(2)));
  succeed(kernels_pointwise_quotient(on, in, out, out));
  succeed(kernels_scal(on, c_number(alpha), out));
  succeed(kernels_axpy(on, kernels_real(2), y, out));
  succeed(kernels_axpby(on, kernels_real(1), in, kernels_real(2), out));
  succeed(kernels_swap(on, out, y));
  CHECK(download(z) == list<T>{b, two});
  CHECK(download(spaced) == list<T>{a + alpha * a + T{4} * b, T{9}, T{4} - T{4} * alpha});
}

TEMPLATE_LIST_TEST_CASE("C's matrices and plans give the bits of C++'s, from either base", "[capi]",
                        covering_types) {
  using T = typename TestType::scalar;
  const c_exec on;
  auto plain = disordered(unsymmetric<T>("grid5-9"));
  auto a = plain.template in_space<TestType>();
  const vector<T> x = upload(random_values<T>(81, 1)), y = upload(random_values<T>(81, 2));
  vector<T> z(exec(), "z", 81), expected(exec(), "expected", 81);
  const T alpha = scalar<T>(2, 1), beta = scalar<T>(-1, 3);

  for (const int base : {0, 1}) {
    c_matrix matrix(on, a, base);
    CHECK(same_bits(view_of_handle<TestType>(matrix), a));
    kernels::copy(exec(), y, z);
    succeed(kernels_spmv(on, KERNELS_TRANSPOSED, c_number(alpha), matrix, c_vector(x),
                         c_number(beta), c_vector(z)));
    kernels::spmv(exec(), mode::transposed, alpha, a, x, beta, y, expected);
    CHECK(download(z) == download(expected));

    const kernels_spmv_options adjoint{sizeof adjoint,      KERNELS_ADJOINT, 0, 1, 0,
                                       KERNELS_NOT_MIRRORED};
    const kernels_triangular_options unit{sizeof unit, KERNELS_TRANSPOSED, KERNELS_UNIT_DIAGONAL,
                                          2};
    const kernels_spgemm_options later{sizeof later, KERNELS_PLAIN, KERNELS_ADJOINT, 1, 1};
    c_plan product, solve, square;
    c_matrix result;
    succeed(kernels_plan_create_spmv(on, matrix, &adjoint, &product.handle));
    succeed(kernels_plan_create_triangular(on, KERNELS_UPPER, matrix, &unit, &solve.handle));
    succeed(kernels_plan_create_spgemm(on, matrix, matrix, &later, &square.handle));
    succeed(kernels_plan_result(square, &result.handle));
    CHECK(kernels::nrm1(exec(), view_of_handle<TestType>(result).values()) == 0);
    matrix.reset();
    kernels::scal(exec(), 0.75, a.values());
    for (const c_plan* plan : {&product, &solve, &square})
      succeed(kernels_plan_update_values(on, *plan));
    square.reset();

    const kernels::spmv_plan own(exec(), a, {.mode = mode::adjoint, .float_values = true});
    succeed(kernels_plan_spmv(on, product, c_number(alpha), c_vector(x), c_number(beta),
                              c_vector(y), c_vector(z)));
    own.apply(exec(), alpha, x, beta, y, expected);
    CHECK(download(z) == download(expected));
    succeed(kernels_plan_apply(on, product, c_vector(x), c_vector(z)));
    CHECK(download(z) == applied(own, download(x)));
    const char* text = nullptr;
    succeed(kernels_plan_describe(product, &text));
    CHECK(text == own.describe());
    succeed(kernels_plan_apply(on, solve, c_vector(x), c_vector(z)));
    CHECK(download(z) ==
          applied(kernels::triangular_plan(exec(), kernels::triangle::upper, a,
                                           {mode::transposed, kernels::diagonal_kind::unit, 2}),
                  download(x)));
    CHECK(same_bits(view_of_handle<TestType>(result),
                    kernels::spgemm(exec(), mode::plain, mode::adjoint, a, a)));
  }
}

TEMPLATE_LIST_TEST_CASE("C's assembly skips what is below its base", "[capi]", index_types) {
  using T = any_scalar;
  using index = typename TestType::index;
  const c_exec on;
  constexpr index lowest = std::numeric_limits<index>::min();
  const vector<T> values = upload(list<T>{1, 2, 4, 8, 16});
  for (const index base : {0, 1}) {
    const auto rows = upload(list<index>{base + 1, base, base + 1, base - 1, base});
    const auto columns = upload(list<index>{base + 2, base, base + 2, base, lowest});
    c_plan plan;
    c_matrix result;
    succeed(kernels_plan_create_assembly(on, 2, 3, c_vector(rows), c_vector(columns), int(base),
                                         c_type<T>, c_type<typename TestType::offset>,
                                         &plan.handle));
    succeed(kernels_plan_result(plan, &result.handle));
    succeed(kernels_plan_add_values(on, plan, c_vector(values)));
    succeed(kernels_plan_set_values(on, plan, c_vector(values)));
    succeed(kernels_plan_add_values(on, plan, c_vector(values)));
    const auto c = view_of_handle<TestType>(result);
    CHECK(download(c.column_indices()) == list<index>{0, 2});
    CHECK(download(c.values()) == list<T>{4, 10});
  }
  const auto spaced = upload(list<index>{3, 9, 1, 9, 0});
  CHECK(download(kernels::to_zero_based(exec(), spaced.view().slice(0, 3, 2))) ==
        list<index>{2, 0, -1});
}

TEST_CASE("C's instances allocate, copy and divide", "[capi]") {
  using ledger = std::map<
      void*,
      kernels::vector<std::byte, std::conditional_t<on_host, host_space, kernels::device_space>>>;
  ledger live;
  const auto allocate = [](void* context, const kernels_memory_request* request) -> void* {
    CHECK(request->device == (on_host ? -1 : 0));
    ledger::mapped_type block(exec(), "block", request->bytes);
    exec().fence();  // the request is for another stream
    void* const data = block.data();
    CHECK(reinterpret_cast<std::uintptr_t>(data) % request->alignment == 0);
    return static_cast<ledger*>(context)->emplace(data, std::move(block)).first->first;
  };
  const auto deallocate = [](void* context, void* data, const kernels_memory_request*) {
    CHECK(static_cast<ledger*>(context)->erase(data) == 1);
  };
  {
    const c_exec on;
    kernels_exec_info info;
    succeed(kernels_exec_get_info(on, &info));
    CHECK(info.concurrency == exec().concurrency());
    CHECK(info.device == (on_host ? -1 : 0));
    CHECK((info.stream == nullptr) == on_host);

    kernels_exec pooled = nullptr, parts[2] = {};
    const double weights[] = {1, 3};
    succeed(kernels_exec_with_allocator(on, info.space, allocate, deallocate, &live, &pooled));
    succeed(kernels_exec_partition(pooled, 2, weights, parts));
    succeed(kernels_exec_destroy(pooled));

    kernels_vector stored;
    std::int64_t numbers[] = {1, 2, 3}, back[] = {9, 9, 9, 9};
    succeed(kernels_allocate(parts[0], KERNELS_INT64, 4, &stored));
    CHECK((stored.space == info.space && live.contains(stored.data)));
    kernels_vector front = stored;
    front.size = 3;
    succeed(kernels_copy(parts[0], kernels_host_vector(KERNELS_INT64, numbers, 3), front));
    succeed(kernels_exec_wait_for(parts[1], parts[0]));
    succeed(kernels_copy(parts[1], stored, kernels_host_vector(KERNELS_INT64, back, 4)));
    succeed(kernels_exec_fence(parts[1]));
    CHECK(list<std::int64_t>(back, back + 4) == list<std::int64_t>{1, 2, 3, 0});
    for (kernels_exec part : parts) succeed(kernels_exec_destroy(part));

    succeed(kernels_free(&stored));
    succeed(kernels_free(&stored));
    check_fails(kernels_free(&front), "was freed");
  }
  CHECK(live.empty());
}

}  // namespace
}  // namespace test
