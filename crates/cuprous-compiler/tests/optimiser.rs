//! Specialised kernels against the kernels that they came from.

mod optimiser {
    mod cases;
    mod launches;
    mod programs;
    mod sizes;
    mod thread;
}
