//! GPU arrays and kernels in stable Rust, with only an NVIDIA driver.
