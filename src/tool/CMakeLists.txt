find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
find_package(LibArchive QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND OR NOT LibArchive_FOUND)
  message(FATAL_ERROR "The kernels program needs CLI11, nlohmann-json and libarchive (libcli11-dev, "
                      "nlohmann-json3-dev and libarchive-dev). Install them, or set KERNELS_BUILD_TOOL=OFF.")
endif()

add_library(kernels-tool-objects OBJECT chart.cpp commands.cpp file_names.cpp info.cpp input_text.cpp main.cpp
                                        report.cpp solve_report.cpp)
kernels_set_flags(kernels-tool-objects)
target_link_libraries(kernels-tool-objects PRIVATE kernels-headers CLI11::CLI11 nlohmann_json::nlohmann_json
                                                   LibArchive::LibArchive)
# The program does no arithmetic of its own, and -O3 more than doubles the time that CLI11 takes.
target_compile_options(kernels-tool-objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Og>)

add_executable(kernels-tool)
target_link_libraries(kernels-tool PRIVATE kernels-tool-objects kernels::kernels)
set_target_properties(kernels-tool PROPERTIES OUTPUT_NAME kernels RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
