// libkernels._core. The package around it checks and converts what users give it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

#include "calls.hpp"

namespace kernels::python {
namespace {

using namespace nb::literals;
using without_gil = nb::call_guard<nb::gil_scoped_release>;

any_array borrowed(const nb::ndarray<nb::ro>& x) {
  if (x.ndim() != 1 && x.ndim() != 2) throw argument_error("an array has one or two dimensions");
  const bool is_matrix = x.ndim() == 2;
  return {const_cast<void*>(x.data()),
          x.dtype(),
          x.device_type() == nb::device::cuda::value ||
              x.device_type() == nb::device::cuda_managed::value,
          {x.shape_ptr()[0], is_matrix ? x.shape_ptr()[1] : 1},
          {x.stride(0), is_matrix ? x.stride(1) : 0},
          std::make_shared<nb::ndarray<nb::ro>>(x)};
}

/// With no stream, it has its own. Otherwise `owner` lasts as long as any array that the library
/// has made on that stream: it sits in the allocator of a space that the module never uses.
instance gpu_instance([[maybe_unused]] int device,
                      [[maybe_unused]] std::optional<std::uintptr_t> stream,
                      [[maybe_unused]] const std::function<nb::object()>& owner) {
#if KERNELS_HAS_CUDA
  static_assert(KERNELS_HAS_CUDA_UVM == 0, "the Python package needs KERNELS_ENABLE_CUDA_UVM=OFF");
  if (!stream) return {{}, cuda_exec(device)};
  return {
      {},
      with_allocator<managed_space>(
          cuda_exec::borrow(std::bit_cast<CUstream_st*>(*stream), device),
          [owner](const memory_request&) { return nullptr; }, [](void*, const memory_request&) {})};
#else
  throw device_error(
      "this libkernels was built without CUDA; install it again where nvcc is found");
#endif
}

void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) {
  const auto raise = [](const char* type, const auto&... arguments) {
    const nb::object made = nb::module_::import_("libkernels._errors").attr(type)(arguments...);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const argument_error& failure) {
    PyErr_SetString(PyExc_ValueError, failure.what());
  } catch (const size_error& failure) {
    PyErr_SetString(PyExc_OverflowError, failure.what());
  } catch (const allocation_error& failure) {
    PyErr_SetString(PyExc_MemoryError, failure.what());
  } catch (const singular_error& failure) {
    raise("SingularError", failure.what(), failure.row());
  } catch (const device_error& failure) {
    raise("DeviceError", failure.what());
  }
}

void bind_data(nb::module_& m) {
  nb::class_<instance>(m, "Instance")
      .def(nb::init<>())
      .def_static("on_gpu", gpu_instance, "device"_a, "stream"_a.none(), "owner"_a, without_gil())
      .def(
          "fence",
          [](const instance& where) {
            if (where.gpu) where.gpu->fence();
          },
          without_gil())
      .def("copy", copy_array, without_gil())
      .def("staged", staged, without_gil());
  nb::class_<any_array>(m, "Array")
      .def(
          "__init__",
          [](any_array* self, const nb::ndarray<nb::ro>& x) { new (self) any_array(borrowed(x)); },
          nb::sig("def __init__(self, x: object, /) -> None"))
      .def_ro("shape", &any_array::extents);
  nb::class_<any_matrix>(m, "Matrix")
      .def(nb::init<std::int64_t, std::int64_t, any_array, any_array, any_array>())
      .def_ro("rows", &any_matrix::rows)
      .def_ro("cols", &any_matrix::cols)
      .def_ro("offsets", &any_matrix::offsets)
      .def_ro("columns", &any_matrix::columns)
      .def_ro("values", &any_matrix::values);
  nb::class_<any_hints>(m, "Hints")
      .def(nb::init<decltype(any_hints::arrays), decltype(any_hints::matrices)>());
}

void bind_results(nb::module_& m) {
  nb::class_<solve_result>(m, "SolveResult", "How the solve for one right-hand side ended.")
      .def_prop_ro("converged", [](const solve_result& own) { return own.converged(); })
      .def_prop_ro("status", [](const solve_result& own) { return to_string(own.status); })
      .def_ro("iterations", &solve_result::iterations)
      .def_ro("relative_residual", &solve_result::relative_residual, "|b - A x| / |b|, recomputed.")
      .def_ro("backward_error", &solve_result::backward_error, "From the direct solver.")
      .def_ro("hint", &solve_result::hint, "The likely cause of a failure, and what to try.")
      .def_ro("history", &solve_result::history, "With keep_history, each iteration's residual.")
      .def_prop_ro(
          "attempts",
          [](const solve_result& own) {
            std::vector<std::string> lines(own.attempts.size());
            std::ranges::transform(own.attempts, lines.begin(),
                                   [](const auto& way) { return to_string(way); });
            return lines;
          },
          "A line for each way that the automatic solver has tried.")
      .def("__repr__", [](const solve_result& own) {
        return nb::str("<{} after {} iterations, with a relative residual of {:.3g}>")
            .format(to_string(own.status), own.iterations, own.relative_residual);
      });
  nb::class_<factor_info>(m, "FactorInfo", "What a direct solver holds.")
      .def_prop_ro("factorization",
                   [](const factor_info& own) { return to_string(own.factorization); })
      .def_ro("entries", &factor_info::entries)
      .def_ro("flops", &factor_info::flops)
      .def_ro("bytes", &factor_info::bytes)
      .def_ro("positive", &factor_info::positive,
              "With `negative` and `zero`, the inertia of a Hermitian matrix.")
      .def_ro("negative", &factor_info::negative)
      .def_ro("zero", &factor_info::zero)
      .def_ro("singular_row", &factor_info::singular_row,
              "The first row with a zero pivot, or -1.");
  nb::class_<any_pairs>(m, "Pairs")
      .def_prop_ro("status", [](const any_pairs& own) { return to_string(own.status); })
      .def_ro("hint", &any_pairs::hint)
      .def_ro("values", &any_pairs::values)
      .def_ro("vectors", &any_pairs::vectors);
}

void bind_catalogue(nb::module_& m) {
  nb::class_<option_info>(m, "Option")
      .def_ro("key", &option_info::key)
      .def_ro("help", &option_info::help)
      .def_ro("default", &option_info::default_value)
      .def_ro("range", &option_info::range)
      .def_ro("preconditioners", &option_info::preconditioners);
  nb::class_<method_info>(m, "Method")
      .def_ro("name", &method_info::name)
      .def_ro("help", &method_info::help);
  m.def("options", option_catalogue);
  m.def("preconditioners", preconditioner_catalogue);
  m.def("version", [] { return std::string(version()); });
  m.def("no_gpu_reason", no_device_reason, without_gil());
}

// What a call makes keeps its arguments alive, since it borrows their arrays.
void bind_operators(nb::module_& m) {
  using first = nb::keep_alive<0, 1>;
  using second = nb::keep_alive<0, 2>;
  using third = nb::keep_alive<0, 3>;
  nb::enum_<mode>(m, "Mode")
      .value("N", mode::plain)
      .value("T", mode::transposed)
      .value("H", mode::adjoint)
      .value("C", mode::conjugated);
  nb::class_<any_operator>(m, "Operator")
      .def("apply", &any_operator::apply, without_gil())
      .def("in_mode", &any_operator::in_mode, without_gil(), first())
      .def("update_values", &any_operator::update_values, without_gil())
      .def("describe", &any_operator::describe)
      .def("solve", &any_operator::solve, "where"_a, "b"_a, "x"_a, "report"_a.none(), without_gil())
      .def("info", &any_operator::info);
  m.def("plan", make_plan, without_gil(), first(), second());
  m.def("preconditioner", make_named_preconditioner, without_gil(), first(), second(), third());
  m.def("callback", make_callback);
  m.def("matrix_solver", make_matrix_solver, "where"_a, "a"_a, "hints"_a, "options"_a,
        "report"_a.none(), without_gil(), first(), second(), third());
  m.def("operator_solver", make_operator_solver, "where"_a, "a"_a, "m"_a.none(), "options"_a,
        without_gil(), first(), second(), third());
}

void bind_single_calls(nb::module_& m) {
  using detail::spectrum_part;
  nb::enum_<spectrum_part>(m, "Part")
      .value("lowest", spectrum_part::lowest)
      .value("highest", spectrum_part::highest)
      .value("near", spectrum_part::near_shift);
  nb::class_<detail::wanted_pairs>(m, "Wanted")
      .def(nb::init<spectrum_part, std::int64_t, double>());
  nb::class_<pair_search>(m, "Search")
      .def(nb::init<detail::wanted_pairs, any_hints, const any_operator*, option_texts,
                    maybe_report>(),
           "wanted"_a, "hints"_a, "preconditioner"_a.none(), "options"_a, "report"_a.none(),
           nb::keep_alive<1, 4>())
      .def("of_matrices", &pair_search::of_matrices, "where"_a, "k"_a, "m"_a.none(), without_gil())
      .def("of_operators", &pair_search::of_operators, "where"_a, "k"_a, "m"_a.none(),
           without_gil());
  m.def("multiply", multiply, without_gil());
  m.def("run_on_graph", run_on_graph, without_gil());
}

}  // namespace
}  // namespace kernels::python

NB_MODULE(_core, m) {
  using namespace kernels::python;
  nb::set_leak_warnings(false);  // other libraries keep our objects past the exit
  nb::register_exception_translator(raise_in_python);
  bind_data(m);
  bind_results(m);
  bind_catalogue(m);
  bind_operators(m);
  bind_single_calls(m);
}
