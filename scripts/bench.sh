# For ./dev: the benchmarks.

bench_python() {
  if ! python3 -c 'import torch, cupy, cuda.core, nanobind' 2>/dev/null; then
    say "the Python benchmark was skipped: it needs PyTorch, CuPy, cuda.core and nanobind"
    return
  fi
  need_python nanobind
  add_python dev
  build dev kerndock_python
  PYTHONPATH=$builds/dev/python "$python" -B "$root/tests/bench/python.py" \
    "$builds/dev/tests/bench/libbench_raw_launches.so" "$builds/dev/tests/bench/bench_calls_plugin.so"
  if python_with jax >/dev/null; then
    PYTHONPATH=$builds/dev/python "$python" -B "$root/tests/bench/frameworks.py"
  else
    say "the benchmark of ops was skipped: it needs JAX too"
  fi
}

bench() {
  configure_dev
  build dev kerndock_benchmarks
  if [[ -x $builds/dev/bin/bench_gpu ]] && has_gpu; then
    "$builds/dev/bin/bench_gpu"
    "$builds/dev/bin/bench_calls"
    "$builds/dev/bin/bench_forms"
    "$builds/dev/bin/bench_steps"
    "$builds/dev/bin/bench_graph_changes"
    "$builds/dev/bin/bench_graph_compiler"
    "$builds/dev/bin/bench_pipeline"
    "$builds/dev/bin/bench_streams"
    [[ ! -x $builds/dev/bin/bench_kernels ]] || "$builds/dev/bin/bench_kernels"
    "$builds/dev/bin/bench_tuning"
    bench_python
    "$builds/dev/bin/bench_first_result"
  else
    say "the GPU benchmarks were skipped: they need a GPU and the CUDA toolkit"
  fi
  "$builds/dev/bin/bench_isolation"
  "$builds/dev/bin/bench_cpu_kernels"
  "$builds/dev/bin/bench_cpu_first_result"
  "$builds/dev/bin/bench_cpu"
  "$builds/dev/bin/bench_growth"
}

soak() {
  configure_dev
  build dev bench_soak
  "$builds/dev/bin/bench_soak"
}
