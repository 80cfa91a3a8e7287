find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "The kernels program needs CLI11 and nlohmann-json (libcli11-dev and nlohmann-json3-dev). "
                      "Install them, or set KERNELS_BUILD_TOOL=OFF.")
endif()

add_library(kernels-tool-objects OBJECT chart.cpp commands.cpp file_names.cpp info.cpp main.cpp report.cpp
                                        solve_report.cpp typed_settings.cpp)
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

# The manual page lists the library's catalogue, which a cross build cannot run to see.
set(page ${PROJECT_BINARY_DIR}/kernels.1)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  set(catalogue ".PP\n.B kernels solve \\-\\-help\nlists the solvers, the preconditioners and their settings.")
  configure_file(kernels.1.in ${page} @ONLY)
else()
  add_executable(kernels-write-manual-page write_manual_page.cpp)
  kernels_set_flags(kernels-write-manual-page)
  target_link_libraries(kernels-write-manual-page PRIVATE kernels::kernels)
  # LD_LIBRARY_PATH could name an older library, and a packager may have turned run paths off.
  add_custom_command(
    OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -E env --modify LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:kernels::kernels>
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:kernels-write-manual-page>
            ${CMAKE_CURRENT_SOURCE_DIR}/kernels.1.in ${page}
    DEPENDS kernels-write-manual-page kernels::kernels kernels.1.in
    VERBATIM)
  add_custom_target(kernels-manual-page DEPENDS ${page})
  add_dependencies(kernels-tool kernels-manual-page)
endif()
