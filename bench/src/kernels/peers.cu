// Each kernel as CUDA C++: `int` indices, no bounds checks, and every hint that C++ has.

#define KERNEL extern "C" __global__ void
#define IN const float* __restrict__
#define OUT float* __restrict__
#define GLOBAL(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

KERNEL stencil(IN a, OUT out, int n) {
    int x = GLOBAL(x), y = GLOBAL(y);
    if (x + 2 >= n || y + 2 >= n) return;
    int i = (y + 1) * n + x + 1;
    out[i] = (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) * 0.25f - a[i];
}

KERNEL naive_mm(IN a, IN b, OUT out, int n) {
    int x = GLOBAL(x), y = GLOBAL(y);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    out[y * n + x] = sum;
}

KERNEL tiled_mm(IN a, IN b, OUT out, int n) {
    __shared__ __align__(16) float left[1024], right[1024];
    int t = threadIdx.x, tx = t % 16, ty = t / 16, top = blockIdx.y * 128, first = blockIdx.x * 128;
    float sums[64] = {};
    for (int k = 0; k < n; k += 8) {
#pragma unroll
        for (int part = 0; part < 4; part++) {
            int e = t + part * 256;
            left[e % 8 * 128 + e / 8] = a[(top + e / 8) * n + k + e % 8];
            right[e] = b[(k + e / 128) * n + first + e % 128];
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 8; p++) {
            float u[8], v[8];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                u[i] = left[p * 128 + ty * 8 + i];
                v[i] = right[p * 128 + tx * 8 + i];
            }
#pragma unroll
            for (int i = 0; i < 64; i++) sums[i] += u[i / 8] * v[i % 8];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 64; i++) out[(top + ty * 8 + i / 8) * n + first + tx * 8 + i % 8] = sums[i];
}

KERNEL nbody(IN bodies, OUT forces, int n) {
    __shared__ __align__(16) float tile[1024];
    int me = GLOBAL(x), t = threadIdx.x;
    float here[3] = {bodies[me * 4], bodies[me * 4 + 1], bodies[me * 4 + 2]}, force[3] = {};
    for (int first = 0; first < n; first += 256) {
        for (int c = 0; c < 4; c++) tile[t * 4 + c] = bodies[(first + t) * 4 + c];
        __syncthreads();
        for (int other = 0; other < 256; other++) {
            float d[3];
            for (int c = 0; c < 3; c++) d[c] = tile[other * 4 + c] - here[c];
            float r = rsqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01f);
            float pull = tile[other * 4 + 3] * r * r * r;
            for (int c = 0; c < 3; c++) force[c] += d[c] * pull;
        }
        __syncthreads();
    }
    for (int c = 0; c < 3; c++) forces[me * 4 + c] = force[c];
}

KERNEL mandel(OUT out, int n, float step) {
    int x = GLOBAL(x), y = GLOBAL(y);
    float cx = x * step - 2, cy = y * step - 1.5f, u = 0, v = 0, count = 0;
    for (int turn = 0; turn < 512; turn++) {
        if (u * u + v * v > 4) break;
        float next = u * u - v * v + cx;
        v = u * v * 2 + cy;
        u = next;
        count += 1;
    }
    out[y * n + x] = count;
}

KERNEL histogram(IN x, int n, unsigned* __restrict__ counts) {
    __shared__ unsigned bins[256];
    int t = threadIdx.x;
    bins[t] = 0;
    __syncthreads();
    for (int i = GLOBAL(x); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[int(x[i] * 256)], 1);
    __syncthreads();
    atomicAdd(&counts[t], bins[t]);
}

KERNEL csr(const int* __restrict__ starts, const int* __restrict__ columns, IN values, IN x, OUT y, int rows) {
    int row = GLOBAL(x);
    if (row >= rows) return;
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

__device__ float normal_cdf(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

KERNEL black_scholes(IN spots, IN strikes, IN years, float rate, float volatility, OUT prices, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], time = years[i], spread = volatility * sqrtf(time);
    float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
    float first = normal_cdf(d1), second = normal_cdf(d1 - spread), discounted = strike * expf(-rate * time);
    prices[2 * i] = spot * first - discounted * second;
    prices[2 * i + 1] = discounted * (1 - second) - spot * (1 - first);
}

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator*(float3 a, float by) { return {a.x * by, a.y * by, a.z * by}; }
__device__ float3 slope(float3 p) { return {10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 2.5f * p.z}; }

KERNEL ode(IN starts, float dt, int steps, OUT ends, int n) {
    int i = GLOBAL(x);
    if (i >= n) return;
    float3 p = {starts[3 * i], starts[3 * i + 1], starts[3 * i + 2]};
    for (int step = 0; step < steps; step++) {
        float3 a = slope(p), b = slope(p + a * (dt * 0.5f)), c = slope(p + b * (dt * 0.5f)), d = slope(p + c * dt);
        p = p + (a + (b + c) * 2 + d) * (dt / 6);
    }
    ends[3 * i] = p.x, ends[3 * i + 1] = p.y, ends[3 * i + 2] = p.z;
}

__device__ float warp_sum(float sum) {
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    return sum;
}

KERNEL block_reduce(IN x, int n, OUT sums) {
    __shared__ float of_warp[8];
    int t = threadIdx.x;
    float sum = 0;
    for (int i = GLOBAL(x); i < n; i += gridDim.x * blockDim.x) sum += x[i];
    sum = warp_sum(sum);
    if (t % 32 == 0) of_warp[t / 32] = sum;
    __syncthreads();
    if (t < 32) sum = warp_sum(t < 8 ? of_warp[t] : 0);
    if (t == 0) sums[blockIdx.x] = sum;
}
