find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "The kernels program needs CLI11 and nlohmann-json (libcli11-dev and nlohmann-json3-dev). "
                      "Install them, or set KERNELS_BUILD_TOOL=OFF.")
endif()

add_library(kernels-tool-objects OBJECT chart.cpp commands.cpp file_names.cpp info.cpp main.cpp report.cpp
                                        solve_report.cpp)
kernels_set_flags(kernels-tool-objects)
target_link_libraries(kernels-tool-objects PRIVATE kernels-headers CLI11::CLI11 nlohmann_json::nlohmann_json)

# Few compute nodes have libarchive's headers, and the program is of use without archives.
find_package(LibArchive QUIET)
if(LibArchive_FOUND)
  target_sources(kernels-tool-objects PRIVATE input_text.cpp)
  target_link_libraries(kernels-tool-objects PRIVATE LibArchive::LibArchive)
else()
  target_sources(kernels-tool-objects PRIVATE input_text_plain.cpp)
  message(STATUS "libkernels: the kernels program will not read archives, which needs libarchive-dev")
endif()
# The program does no arithmetic of its own, and -O3 more than doubles the time that CLI11 takes.
target_compile_options(kernels-tool-objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Og>)

add_executable(kernels-tool)
target_link_libraries(kernels-tool PRIVATE kernels-tool-objects kernels::kernels)
set_target_properties(kernels-tool PROPERTIES OUTPUT_NAME kernels RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
