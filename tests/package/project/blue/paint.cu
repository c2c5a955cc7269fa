// The other static plugin has templates of the same names.

template <class T>
__device__ __noinline__ T colour() {
  return 2;
}

template <class T>
__global__ void paint(T* out) {
  *out = colour<T>();
}
