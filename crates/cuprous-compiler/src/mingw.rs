//! Correct fused multiply-adds for MinGW, whose own round twice. `mul_add` calls these unless it is compiled for a
//! processor that has the instruction, so without them folding would change a kernel's results.

// SAFETY: it has the name, the signature and the meaning of C's function.
#[unsafe(no_mangle)]
extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

// SAFETY: as for `fma`.
#[unsafe(no_mangle)]
extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}
