// The two primitives that let a kernel be written once for both backends.
//
//   for_each(exec, label, n, element)      calls element(i) for i in [0, n)
//   reduce(exec, label, n, element)        returns the sum of element(i), and waits
//   reducer.run(exec, label, n, element)   calls element.finish(sum) in the space; no waiting
//
// A sum is any type with `+` whose default value is the identity; a term of another type names it
// as `adds_to`. The order of its additions depends on n alone. An element may have a `bool
// prepare()`: it runs first, on a private copy, to fetch scalars from the space's memory, and
// returns false to skip the launch, `finish` included.
#pragma once

#include "core/parallel/launch_host.hpp"
#ifdef __CUDACC__
#include "core/parallel/launch_cuda.cuh"
#endif
