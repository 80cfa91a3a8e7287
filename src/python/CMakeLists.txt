# The wheel, as scikit-build-core makes it from pyproject.toml. It holds its own libkernels.so.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS module.cpp)
kernels_set_flags(_core)
target_link_libraries(_core PRIVATE kernels::kernels)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN")
# A RUNPATH would hide the interpreter's RPATH. Under conda, the module would then load the system's libstdc++,
# which is too old for packages that are imported later.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
nanobind_add_stub(core-stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

# A wheel cannot hold links, so the library's one file gets the name that the loader asks for.
set_property(TARGET kernels-library PROPERTY VERSION)
install(TARGETS _core kernels-library LIBRARY DESTINATION libkernels NAMELINK_SKIP)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION libkernels)
