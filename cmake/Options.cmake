# What a build may choose. Inside another project these are ordinary variables, which that project
# may set first, and which stay out of its cache.

macro(kerndock_option name type default purpose)
  if(PROJECT_IS_TOP_LEVEL)
    set(${name} "${default}" CACHE ${type} "${purpose}")
  elseif(NOT DEFINED ${name})
    set(${name} "${default}")
  endif()
endmacro()

kerndock_option(KERNDOCK_ARCHS STRING "" "Architectures for plugins that name none; empty for the usual")
kerndock_option(KERNDOCK_BUNDLED_PLUGINS BOOL ON "Build the bundled plugins")
kerndock_option(KERNDOCK_CUDA BOOL ON "Build the CUDA back end, if there is a toolkit")
kerndock_option(KERNDOCK_INSTALL BOOL ${PROJECT_IS_TOP_LEVEL} "Add the rules that install Kerndock")
kerndock_option(KERNDOCK_PYTHON BOOL OFF "Build the Python package, which needs nanobind")
kerndock_option(KERNDOCK_QUICK BOOL OFF "Build sooner, with no optimising of the code that reads and compiles plugins")
kerndock_option(KERNDOCK_REQUIRE_PNG BOOL OFF "Fail if there is no libpng, as a build with the tests does")
kerndock_option(KERNDOCK_SANITIZE STRING "" "Sanitizers, as -fsanitize takes them")
kerndock_option(KERNDOCK_TESTS BOOL ${PROJECT_IS_TOP_LEVEL} "Build the tests and the benchmarks")
kerndock_option(KERNDOCK_UNITY BOOL ON "Compile each folder's files as one, which is quicker from scratch")
kerndock_option(KERNDOCK_WERROR BOOL OFF "Treat compiler warnings as errors")

if(KERNDOCK_TESTS AND NOT (KERNDOCK_BUNDLED_PLUGINS AND KERNDOCK_INSTALL))
  message(FATAL_ERROR "The tests need KERNDOCK_BUNDLED_PLUGINS and KERNDOCK_INSTALL. Turn both on, "
                      "or turn KERNDOCK_TESTS off.")
endif()
