// The loop of speed.rs in CUDA C++. Takes THREADS ROUNDS RUNS, and prints a time and a sum for each case.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

constexpr int BLOCK = 256, ARGUMENTS = 8;

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

__device__ float sincosf(float x) {
    float sine, cosine;
    sincosf(x, &sine, &cosine);
    return sine + cosine;
}

__device__ double sincos(double x) {
    double sine, cosine;
    sincos(x, &sine, &cosine);
    return sine + cosine;
}

template <typename T>
__global__ void spread(const double* shares, double low, double span, T* starts) {
    size_t i = blockIdx.x * BLOCK + threadIdx.x;
    starts[i] = fma(shares[i], span, low);
}

template <typename T, typename F>
__global__ void repeat(F f, const T* starts, T step, unsigned rounds, T* sums) {
    size_t i = blockIdx.x * BLOCK + threadIdx.x;
    T v[ARGUMENTS], sum = 0;
    for (int k = 0; k < ARGUMENTS; k++) v[k] = starts[i * ARGUMENTS + k];
    for (unsigned round = 0; round < rounds; round++) {
        sum += (f(v[0], v[1]) + f(v[2], v[3])) + (f(v[4], v[5]) + f(v[6], v[7]));
        for (int k = 0; k < ARGUMENTS; k++) v[k] += step;
    }
    sums[i] = sum;
}

static int threads, rounds, runs;
static double *shares, *starts, *sums;

template <typename T, typename F>
static void measure(F f, double low, double span, T step) {
    spread<<<threads * ARGUMENTS / BLOCK, BLOCK>>>(shares, low, span, (T*)starts);
    double least = INFINITY;
    for (int run = 0; run < runs; run++) {
        check(cudaDeviceSynchronize());
        auto start = std::chrono::steady_clock::now();
        repeat<<<threads / BLOCK, BLOCK>>>(f, (T*)starts, step, rounds, (T*)sums);
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
        least = std::min(least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    T sum;
    check(cudaMemcpy(&sum, sums, sizeof sum, cudaMemcpyDeviceToHost));
    printf("%f %.17g\n", least, (double)sum);
}

int main(int, char** arguments) {
    threads = atoi(arguments[1]), rounds = atoi(arguments[2]), runs = atoi(arguments[3]);
    std::vector<char> bytes(sizeof(double) * threads * ARGUMENTS);
    std::ifstream("shares", std::ios::binary).read(bytes.data(), bytes.size());
    for (double** buffer : {&shares, &starts, &sums}) check(cudaMalloc(buffer, bytes.size()));
    check(cudaMemcpy(shares, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
#define CASE(T, call, low, span, step) measure<T>([] __device__(T x, T y) { return call; }, low, span, step);
#include "cases.inc"
}
