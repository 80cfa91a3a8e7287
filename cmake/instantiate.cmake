# Writes one translation unit per family and memory space from the lists in eti/.
#
# A list has lines `include <header under src/>`, and `struct` or `class` lines that name a template.
# Those are repeated for every built choice of the placeholders that they hold: `Scalar`, `Space`
# and the pair `Index, Offset`. A family that never names `Space` is built for the host alone.

function(kernels_expand lines_variable placeholder)
  set(expanded "")
  foreach(line IN LISTS ${lines_variable})
    foreach(choice IN LISTS ARGN)
      string(REPLACE "${placeholder}" "${kernels_type_${choice}}" instance "${line}")
      list(APPEND expanded "${instance}")
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES expanded)
  set(${lines_variable} "${expanded}" PARENT_SCOPE)
endfunction()

# Defines what <kernels/core/detail/marks.hpp> declares, for each choice that is built.
function(kernels_write_marks source)
  list(TRANSFORM kernels_indices PREPEND indices_ OUTPUT_VARIABLE indices)
  list(TRANSFORM kernels_spaces APPEND _space OUTPUT_VARIABLE spaces)
  list(REMOVE_ITEM spaces host_space)
  set(definitions "")
  foreach(choice IN LISTS kernels_scalars indices spaces)
    string(APPEND definitions "extern \"C\" KERNELS_API const char kernels_built_with_${choice} = 1;\n")
  endforeach()
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
       "// Written by CMake.\n#include <kernels/core/macros.hpp>\n\n@definitions@")
endfunction()

function(kernels_instantiate sources_variable)
  file(GLOB families CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/eti/*.eti)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${families})
  set(sources ${PROJECT_BINARY_DIR}/eti/marks.cpp)
  kernels_write_marks(${sources})
  foreach(list_file IN LISTS families)
    cmake_path(GET list_file STEM family)
    file(STRINGS ${list_file} includes REGEX "^include ")
    file(STRINGS ${list_file} templates REGEX "^(struct|class) ")
    file(STRINGS ${list_file} lines REGEX "^[^#]")
    list(REMOVE_ITEM lines ${includes} ${templates})
    if(lines)
      message(FATAL_ERROR "${list_file}: '${lines}' is not an include, struct or class line")
    endif()

    list(TRANSFORM includes REPLACE "^include (.*)" "#include \"\\1\"")
    list(JOIN includes "\n" includes)
    kernels_expand(templates "Scalar" ${kernels_scalars})
    kernels_expand(templates "Index, Offset" ${kernels_indices})
    list(JOIN templates ";\ntemplate " templates)

    set(spaces host)
    if(templates MATCHES "Space")
      set(spaces ${kernels_spaces})
    endif()
    foreach(space IN LISTS spaces)
      string(REPLACE "Space" "${space}_space" instances "${templates}")
      set(source ${PROJECT_BINARY_DIR}/eti/${family}_${space}.cu)
      if(space STREQUAL "host")
        cmake_path(REPLACE_EXTENSION source .cpp)
      endif()
      file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
           "// Written by CMake from eti/@family@.eti.\n@includes@\n\nnamespace kernels {\ntemplate @instances@;\n}\n")
      list(APPEND sources ${source})
    endforeach()
  endforeach()
  set(${sources_variable} ${sources} PARENT_SCOPE)
endfunction()
