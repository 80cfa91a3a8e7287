if(KERNELS_ENABLE_CUDA AND KERNELS_HAS_DOUBLE AND KERNELS_HAS_INDEX_32)
  add_script(wrong_space wrong_space.sh ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/include
             -I${PROJECT_BINARY_DIR}/include SLOW)
endif()

# Debian's Kokkos is part of Trilinos, and its CMake files need all of that.
find_path(KERNELS_KOKKOS_HEADERS trilinos/KokkosSparse_CrsMatrix.hpp)
find_library(KERNELS_KOKKOS_LIBRARY trilinos_kokkoscore)
if(KERNELS_KOKKOS_HEADERS AND KERNELS_KOKKOS_LIBRARY AND KERNELS_HAS_DOUBLE AND KERNELS_HAS_INDEX_32)
  add_executable(kernels-test-kokkos kokkos_test.cpp)
  kernels_set_flags(kernels-test-kokkos)
  target_include_directories(kernels-test-kokkos PRIVATE ..)
  target_include_directories(kernels-test-kokkos SYSTEM PRIVATE ${KERNELS_KOKKOS_HEADERS}/trilinos)
  target_link_libraries(kernels-test-kokkos PRIVATE kernels-under-test test-runner ${KERNELS_KOKKOS_LIBRARY})
  add_test(NAME adapters.kokkos COMMAND kernels-test-kokkos)
  if(Eigen3_FOUND)
    add_script(manual manual.sh -I${PROJECT_BINARY_DIR}/include -isystem ${EIGEN3_INCLUDE_DIR} -isystem
               ${KERNELS_KOKKOS_HEADERS}/trilinos SLOW)
  endif()
else()
  add_test(NAME adapters.kokkos COMMAND sh -c "echo 'skipped: it needs Kokkos from Trilinos, double and 32-bit indices'; exit 77")
  set_tests_properties(adapters.kokkos PROPERTIES SKIP_RETURN_CODE 77)
endif()
