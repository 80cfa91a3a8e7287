#pragma once

#include <cstddef>

// Such a program would link, and then misread every struct that holds a string.
#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#error "libkernels needs libstdc++'s current ABI: compile without -D_GLIBCXX_USE_CXX11_ABI=0"
#endif

/// Marks what libkernels.so exports, and every type that an exported template names.
#define KERNELS_API __attribute__((visibility("default")))

/// Debug mode has a std::vector of its own, and a return type is no part of a function's symbol.
#ifdef _GLIBCXX_DEBUG
#define KERNELS_RETURNS_VECTOR __attribute__((abi_tag("not_with_GLIBCXX_DEBUG")))
#else
#define KERNELS_RETURNS_VECTOR
#endif

#ifdef __CUDACC__
#define KERNELS_HOST_DEVICE __host__ __device__
#else
#define KERNELS_HOST_DEVICE
#endif

/// Goes before a template that is for host and device, but whose arguments may be for one side
/// only.
#ifdef __NVCC__
#define KERNELS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define KERNELS_EITHER_SIDE
#endif
