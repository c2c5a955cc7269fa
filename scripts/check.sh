# For ./dev: the tests, the lint, the sanitizers and the fuzzers.

# run_tests NAME [CTEST ARGS...]
run_tests() { ctest --test-dir "$builds/$1" --parallel "$(nproc)" --output-on-failure "${@:2}"; }

test_all() {
  need_mpi
  need git=git pkg-config=pkgconf make=make
  want gdb=gdb dpkg-shlibdeps=dpkg-dev file=file \
    /usr/share/i18n/locales/fr_FR=locales /usr/share/locale/fr/LC_MESSAGES/libc.mo=libc-l10n
  need_python nanobind numpy pytest scikit_build_core
  configure_dev
  add_python dev
  build dev
  run_tests dev "$@"
}

# test_python_with FOLDER KEYWORDS runs those of the Python tests, with that folder's packages first.
test_python_with() {
  KERNDOCK_REQUIRE_FRAMEWORKS=1 PYTHONPATH=$1${PYTHONPATH:+:$PYTHONPATH} PYTEST_ADDOPTS="-k '$2'" \
    run_tests dev -R '^python\.cpu$' --verbose "${@:3}"
}

test_frameworks() {
  if ! python=$(python_with torch jax nanobind pytest); then
    need_conda_python frameworks "a python3 with torch, jax, nanobind and pytest" \
      python=3.12 pytorch-cpu jax 'jaxlib=*=cpu*'
    pip_install --constraint "$root/tests/python/requirements.txt" nanobind pytest
  fi
  "$python" -c 'import triton' 2>/dev/null || need_packages_in triton triton==3.6.0
  need_packages_in oldest-jax jax==0.6.2 jaxlib==0.6.2
  configure_dev
  add_python dev
  build dev kerndock_python test_plugins
  local files=(libraries frameworks forms fp8 bf16 triton torch_ jax_ops bundled_ops isolation) keywords
  keywords=$(printf ' or test_%s' "${files[@]}")
  test_python_with "$builds/triton" "${keywords# or }" "$@"
  test_python_with "$builds/oldest-jax" test_jax_ops "$@"
}

lint() {
  need clang-format=clang-format clang-tidy=clang-tidy
  need_mpi
  configure lint -DKERNDOCK_WERROR=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DKERNDOCK_UNITY=OFF
  need_python nanobind numpy mypy ruff
  add_python lint
  cmake "$builds/lint" >/dev/null 2>&1 # Nothing is built there, so nothing else would refresh it.
  cd "$root"
  local files=("$@")
  "$python" -m ruff format --check --quiet --no-cache
  "$python" -m ruff check --quiet --no-cache
  "$python" -m mypy --no-error-summary
  if [[ $# -eq 0 ]]; then
    mapfile -t files < <(find runtime sdk plugins examples tests -path tests/stored -prune -o -type f -regex '.*\.\(cpp\|hpp\|c\|h\|cu\|cuh\)' -print | sort)
  fi
  clang-format --dry-run --Werror "${files[@]}"
  "$python" tests/lint/includes.py "${files[@]}"
  "$python" tests/lint/tidy.py "$builds/lint" "${files[@]}"
  say "lint passed on ${#files[@]} files of C and C++, and on the Python"
}

# configure_sanitized NAME SANITIZERS [CMAKE OPTIONS...]
configure_sanitized() {
  configure "$1" -DKERNDOCK_SANITIZE="$2" -DKERNDOCK_ARCHS="$(local_arch)" \
    -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS_SANITIZE="-O1 -g1" "${@:3}"
}

# build_sanitized KIND builds the tests. It touches no other build, so it may run beside another task.
build_sanitized() {
  case ${1:-} in
    address) configure_sanitized address address,undefined -DKERNDOCK_QUICK=ON ;;
    thread) configure_sanitized thread thread -DKERNDOCK_QUICK=ON ;;
    *) usage >&2; exit 2 ;;
  esac
  build "$1" kerndock_sanitized_tests
}

# test_sanitized KIND [CTEST ARGS...] runs the tests, with the plain build's plugins.
test_sanitized() {
  configure_dev
  build dev test_plugins
  build_sanitized "$1"
  (cd "$builds/dev" && cp --parents $(find tests -maxdepth 2 -name '*test_*.so') lib*/kerndock/plugins/*.so "$builds/$1")
  run_tests "$@"
}

sanitize() {
  # Some tests ask for more memory than there is. The CPU's fibers have real stacks alone.
  export ASAN_OPTIONS=allocator_may_return_null=1:detect_stack_use_after_return=0
  # Otherwise the leak check of GCC 12 and 13 crashes on thread-local storage at certain addresses.
  ASAN_OPTIONS+=:intercept_tls_get_addr=0
  export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1 UBSAN_OPTIONS=print_stacktrace=1
  case ${1:-} in
    address)
      # These are slow, and their time goes on waiting, on ptxas, or on kernels that another test runs.
      local slow='storm|reassembly|source\.isolated|isolated\.(barriers|bundled_|corpus_|large)'
      test_sanitized address -R '^(unit|fake_driver|graph_compiler_on_fake\.(changes|failures)|(conformance|isolation|reload|c)\.cpu)' -E "$slow" "${@:2}"
      ;;
    thread)
      test_sanitized thread -L threaded "${@:2}"
      ;;
    gpu)
      configure_dev
      build dev conformance_tests
      "$root/tests/conformance/compute_sanitizer.sh" "$builds/dev"
      ;;
    *)
      usage >&2
      exit 2
      ;;
  esac
}

# What it finds, and the inputs that it has learnt from, stay in build/fuzz.
fuzz() {
  need clang++=clang
  [[ -n $(find "$(clang++ --print-resource-dir)" -name 'libclang_rt.fuzzer*') ]] || install_packages libclang-rt-dev
  configure_sanitized fuzz address,undefined,fuzzer-no-link -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
  build fuzz fuzzers
  cd "$builds/fuzz"
  # shellcheck disable=SC2016,SC2086  # The inner shell expands those, and the name may be a pattern.
  printf '%s\n' bin/fuzz_${2:-*} | seconds=${1:-300} xargs -P "$(nproc)" -n 1 bash -c '
    name=${0#*_}
    "$0" "corpus/$name" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$name-" >"$name.log" 2>&1
    status=$?
    echo "$name: $(tail -n 1 "$name.log")"
    exit $status'
}
