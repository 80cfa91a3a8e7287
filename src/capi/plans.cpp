#include "capi/plans.hpp"

#include "capi/indices.hpp"
#include "capi/options.hpp"

using namespace kernels::capi;

kernels_status kernels_plan_create_spmv(kernels_exec exec, kernels_sparse_matrix a,
                                        const kernels_spmv_options* options, kernels_plan* plan) {
  return guarded(__func__, [&] {
    auto& made = cleared(plan, "plan");
    with_sparse_types(held(a, "a").types(), [&]<class T, class Space, class... Indices>() {
      const kernels::spmv_options own = converted(options);
      kernels::half_view<T, Space, Indices...> stored{view_of<T, Space, Indices...>(a->arrays)};
      if (options != nullptr) {
        stored.by_columns = options->by_columns != 0;
        stored.mirroring = static_cast<kernels::mirroring>(options->mirroring);
      }
      kernels::spmv_plan object(exec_for<Space>(exec), stored, own);
      made = new kernels_plan_handle{
          {}, a->types(), shared(std::move(object), a->owner), plan_kind::spmv};
    });
  });
}

kernels_status kernels_plan_create_triangular(kernels_exec exec, kernels_triangle part,
                                              kernels_sparse_matrix a,
                                              const kernels_triangular_options* options,
                                              kernels_plan* plan) {
  return guarded(__func__, [&] {
    auto& made = cleared(plan, "plan");
    with_sparse_types(held(a, "a").types(), [&]<class T, class Space, class... Indices>() {
      kernels::triangular_plan object(exec_for<Space>(exec), static_cast<kernels::triangle>(part),
                                      view_of<T, Space, Indices...>(a->arrays), converted(options));
      made = new kernels_plan_handle{
          {}, a->types(), shared(std::move(object), a->owner), plan_kind::triangular};
    });
  });
}

kernels_status kernels_plan_create_spgemm(kernels_exec exec, kernels_sparse_matrix a,
                                          kernels_sparse_matrix b,
                                          const kernels_spgemm_options* options,
                                          kernels_plan* plan) {
  return guarded(__func__, [&] {
    auto& made = cleared(plan, "plan");
    const type_codes types = held(a, "a").types();
    const kernels_csr_arrays& right = held(b, "b").arrays;
    check_vector(right.values, "b's values", types.scalar, types.space);
    check_vector(right.column_indices, "b's column_indices", types.index, types.space);
    check_vector(right.row_offsets, "b's row_offsets", types.offset, types.space);
    with_sparse_types(types, [&]<class T, class Space, class... Indices>() {
      kernels::spgemm_plan object(exec_for<Space>(exec), view_of<T, Space, Indices...>(a->arrays),
                                  view_of<T, Space, Indices...>(right), converted(options));
      made = new kernels_plan_handle{
          {}, types, shared(std::move(object), a->owner, b->owner), plan_kind::spgemm};
    });
  });
}

kernels_status kernels_plan_create_assembly(kernels_exec exec, int64_t rows, int64_t cols,
                                            kernels_vector row_indices,
                                            kernels_vector column_indices, int base,
                                            kernels_type scalar, kernels_type offset,
                                            kernels_plan* plan) {
  return guarded(__func__, [&] {
    auto& made = cleared(plan, "plan");
    const type_codes types{scalar, row_indices.space, row_indices.type, offset};
    with_sparse_types(types, [&]<class T, class Space, class Index, class Offset>() {
      const auto& own = exec_for<Space>(exec);
      const shared_object copies[] = {
          rebase<Index, Space>(own, row_indices, "row_indices", base),
          rebase<Index, Space>(own, column_indices, "column_indices", base)};
      if (rows < 0 || cols < 0 || row_indices.size != column_indices.size) {
        refuse(KERNELS_ARGUMENT_ERROR, "A is ", rows, " x ", cols, ", with ", row_indices.size,
               " row indices and ", column_indices.size,
               " column_indices; none may be negative, and the last two must agree");
      }
      noting_base(base, [&] {
        kernels::assembly_plan<T, Space, Index, Offset> object(
            own, rows, cols, view_of<const Index, Space>(row_indices, "row_indices"),
            view_of<const Index, Space>(column_indices, "column_indices"));
        made = new kernels_plan_handle{{}, types, shared(std::move(object)), plan_kind::assembly};
      });
    });
  });
}

kernels_status kernels_plan_apply(kernels_exec exec, kernels_plan plan, kernels_vector x,
                                  kernels_vector y) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::spmv, plan_kind::triangular>(
        plan, [&]<class T, class Space>(auto& object) {
          object.apply(exec_for<Space>(exec), view_of<const T, Space>(x, "x"),
                       view_of<T, Space>(y, "y"));
        });
  });
}

kernels_status kernels_plan_spmv(kernels_exec exec, kernels_plan plan, kernels_number alpha,
                                 kernels_vector x, kernels_number beta, kernels_vector y,
                                 kernels_vector z) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::spmv>(plan, [&]<class T, class Space>(auto& object) {
      object.apply(exec_for<Space>(exec), scalar_of<T>(alpha, "alpha"),
                   view_of<const T, Space>(x, "x"), scalar_of<T>(beta, "beta"),
                   view_of<const T, Space>(y, "y"), view_of<T, Space>(z, "z"));
    });
  });
}

kernels_status kernels_plan_set_values(kernels_exec exec, kernels_plan plan,
                                       kernels_vector values) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::assembly>(plan, [&]<class T, class Space>(auto& object) {
      object.set_values(exec_for<Space>(exec), view_of<const T, Space>(values, "values"));
    });
  });
}

kernels_status kernels_plan_add_values(kernels_exec exec, kernels_plan plan,
                                       kernels_vector values) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::assembly>(plan, [&]<class T, class Space>(auto& object) {
      object.add_values(exec_for<Space>(exec), view_of<const T, Space>(values, "values"));
    });
  });
}

kernels_status kernels_plan_update_values(kernels_exec exec, kernels_plan plan) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::spmv, plan_kind::triangular, plan_kind::spgemm>(
        plan,
        [&]<class T, class Space>(auto& object) { object.update_values(exec_for<Space>(exec)); });
  });
}

kernels_status kernels_plan_result(kernels_plan plan, kernels_sparse_matrix* result) {
  return guarded(__func__, [&] {
    auto& made = cleared(result, "result");
    with_plan<plan_kind::spgemm, plan_kind::assembly>(
        plan, [&]<class T, class Space>(auto& object) {
          const auto c = object.result();
          made = new kernels_sparse_matrix_handle{
              {},
              {c.rows(), c.cols(), described(c.row_offsets()), described(c.column_indices()),
               described(c.values())},
              plan->object};
        });
  });
}

kernels_status kernels_plan_describe(kernels_plan plan, const char** text) {
  return guarded(__func__, [&] {
    with_plan<plan_kind::spmv>(plan, [&]<class T, class Space>(auto& object) {
      given(text, "text") = (plan->text = object.describe()).c_str();
    });
  });
}

kernels_status kernels_plan_destroy(kernels_plan plan) { return destroy(__func__, plan); }
