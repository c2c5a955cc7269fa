__global__ static void hello(char* text) {
  constexpr char greeting[] = "New CUDA!";
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < sizeof greeting) text[i] = greeting[i];
}
