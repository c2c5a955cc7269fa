# kerndock_add_plugin(<target> MANIFEST <plugin.toml> [STATIC] [CHECK] [ARCHS <arch>...]
#                     [HEADER <file> [NAMESPACE <name>]] [TUNING <file>])
#
# Runs `kerndock build` whenever the manifest, or any file that it reaches, has changed. <target> is
# an ordinary library target: a module called <target>.so, or with STATIC, a library that puts the
# plugin inside whatever links it. ARCHS replaces the manifest's `archs`. CHECK adds the
# test <target>.check, which runs `kerndock check` on it. HEADER writes the typed C++ header, by
# default under the current binary folder; a host links <target>_header to include it by its name.
# TUNING builds in the winners of a file from `kerndock tune`.
#
# These variables are read:
#   KERNDOCK_ARCHS      architectures for a manifest that names none
#   KERNDOCK_NVCC       the CUDA compiler; by default CMAKE_CUDA_COMPILER, or else it is looked for
#   KERNDOCK_CPU_ONLY   if true, nothing is compiled for a GPU
#   CMAKE_CUDA_HOST_COMPILER  the C++ compiler for nvcc, if it is not CMAKE_CXX_COMPILER

cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

get_property(kerndock_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(NOT CXX IN_LIST kerndock_languages)
  enable_language(CXX)
endif()
unset(kerndock_languages)

function(kerndock_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;CHECK" "MANIFEST;HEADER;NAMESPACE;TUNING" "ARCHS")
  if(NOT arg_MANIFEST OR arg_UNPARSED_ARGUMENTS OR HEADER IN_LIST arg_KEYWORDS_MISSING_VALUES
     OR TUNING IN_LIST arg_KEYWORDS_MISSING_VALUES OR (DEFINED arg_NAMESPACE AND NOT DEFINED arg_HEADER))
    message(FATAL_ERROR "usage: kerndock_add_plugin(<target> MANIFEST <plugin.toml> [STATIC] "
                        "[CHECK] [ARCHS <arch>...] [HEADER <file> [NAMESPACE <name>]] "
                        "[TUNING <file>])")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST NORMALIZE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.kerndock)
  set(stem ${folder}/${target})

  set(builder kerndock::cli)
  if(TARGET kerndock_basic_cli)  # In Kerndock's own build, this part of it is ready sooner.
    set(builder kerndock_basic_cli)
  endif()

  # With CXX="ccache g++", CMake takes the first word for the compiler and keeps the rest apart.
  string(STRIP "${CMAKE_CXX_COMPILER_ARG1}" arguments)
  string(STRIP "${CMAKE_CXX_COMPILER} ${arguments}" compiler)
  set(options --cxx ${compiler})
  set(launcher "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(launcher ${CMAKE_COMMAND} -E env CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER})
  endif()
  if(KERNDOCK_CPU_ONLY)
    list(APPEND options --cpu-only)
  elseif(KERNDOCK_NVCC)
    list(APPEND options --nvcc ${KERNDOCK_NVCC})
  elseif(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    list(APPEND options --nvcc ${CMAKE_CUDA_COMPILER})
  endif()
  if(DEFINED arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING NORMALIZE)
    list(APPEND options --tuning ${arg_TUNING})
  endif()
  foreach(arch IN LISTS arg_ARCHS)
    list(APPEND options --arch ${arch})
  endforeach()
  foreach(arch IN LISTS KERNDOCK_ARCHS)
    list(APPEND options --default-arch ${arch})
  endforeach()

  if(arg_STATIC)
    list(APPEND options --static)
    string(MAKE_C_IDENTIFIER kerndock_static_${target} anchor)
    add_library(${target} STATIC ${stem}.o)
    # Nothing in the program refers to the plugin, so the linker has to be told to take it.
    target_link_options(${target} INTERFACE "LINKER:--undefined=${anchor}")
    target_link_libraries(${target} INTERFACE kerndock::runtime "-Wl,\"@${stem}.link\"")
  else()
    list(APPEND options --object)
    add_library(${target} MODULE ${stem}.o)
    set_target_properties(${target} PROPERTIES PREFIX "")
    target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-z,defs
                        LINKER:--exclude-libs,ALL)
    target_link_libraries(${target} PRIVATE "-Wl,\"@${stem}.link\"")
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                       COMMAND ${builder} checksum $<TARGET_FILE:${target}>)
  endif()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)

  add_custom_command(
    OUTPUT ${stem}.o
    BYPRODUCTS ${stem}.link
    COMMAND ${launcher} $<TARGET_FILE:${builder}> build ${arg_MANIFEST} -o ${folder}
            --name ${target} --depfile ${stem}.d ${options}
    DEPENDS ${arg_MANIFEST} ${builder}
    DEPFILE ${stem}.d
    COMMENT "Building the plugin ${target}"
    VERBATIM)

  if(DEFINED arg_HEADER)
    cmake_path(ABSOLUTE_PATH arg_HEADER BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)
    cmake_path(GET arg_HEADER PARENT_PATH include_folder)
    list(TRANSFORM arg_NAMESPACE PREPEND --namespace=)
    add_custom_command(
      OUTPUT ${arg_HEADER}
      COMMAND $<TARGET_FILE:kerndock::cli> header ${arg_MANIFEST} -o ${arg_HEADER} ${arg_NAMESPACE}
      DEPENDS ${arg_MANIFEST} kerndock::cli
      COMMENT "Writing the header of the plugin ${target}"
      VERBATIM)
    add_library(${target}_header INTERFACE ${arg_HEADER})
    target_include_directories(${target}_header INTERFACE $<BUILD_INTERFACE:${include_folder}>)
    target_link_libraries(${target}_header INTERFACE kerndock::runtime)
    add_dependencies(${target} ${target}_header)
    if(arg_STATIC)
      target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:${target}_header>)
    endif()
  endif()

  if(arg_CHECK)
    # A static plugin can't be loaded by itself, so its source is checked.
    set(subject $<TARGET_FILE:${target}>)
    if(arg_STATIC)
      set(subject ${arg_MANIFEST})
    endif()
    add_test(NAME ${target}.check COMMAND kerndock::cli check ${subject})
    set_tests_properties(${target}.check PROPERTIES SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed")
  endif()
endfunction()

cmake_policy(POP)
