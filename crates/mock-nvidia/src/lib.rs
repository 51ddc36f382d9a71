//! Stands in for the driver, NVML and NVIDIA's libraries, under whichever name it is copied to.
//!
//! Its memory is the host's. Of kernels it runs only cuprous's probe, and other launches do nothing.
//! The variables whose names start with `MOCK_` say what it is:
//!
//! | Variable | Meaning |
//! |---|---|
//! | `MOCK_CUDA` | the driver's version, as in `13000` |
//! | `MOCK_GPUS` | their capabilities, as in `90,75` |
//! | `MOCK_MODE` | `exclusive`, `prohibited` or `mig`, for NVML |
//! | `MOCK_PTXAS`, `MOCK_ARCH` | the assembler that gets each module, and its target |
//! | `MOCK_FULL` | what leaves no room for kernels after the probe: `arrays`, or `pool` until it is trimmed |
//! | `MOCK_CRASH_ON` | the GPU whose opening crashes |
//! | `MOCK_LOG` | a file that gets a line for each context, module, copy between GPUs and NVTX range |
//! | `MOCK_` and a function's name | the status that it gives, or `crash`, `hang`, or `skip` to do nothing |

#![allow(non_snake_case, missing_docs, clippy::too_many_arguments)]

use std::io::Write;
use std::time::Duration;
use std::{env, fs, thread};

/// Exports functions that give a status, unless the test has chosen their outcome. Pointers are as NVIDIA's headers ask.
macro_rules! exports {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            // SAFETY: the caller vouches for each pointer.
            crate::chosen_outcome(stringify!($name)).unwrap_or_else(|| unsafe { $body })
        }
    )*};
}

mod driver;
mod libraries;
mod nvtx;

fn setting(name: &str) -> Option<String> {
    env::var(format!("MOCK_{name}")).ok()
}

fn chosen_outcome(function: &str) -> Option<i32> {
    match setting(function)?.as_str() {
        "crash" => std::process::abort(),
        "hang" => thread::sleep(Duration::from_secs(600)),
        "skip" => {}
        status => return status.parse().ok(),
    }
    Some(0)
}

fn gpus() -> Vec<i32> {
    setting("GPUS").unwrap_or_else(|| "90".into()).split(',').filter_map(|gpu| gpu.parse().ok()).collect()
}

fn log(line: &str) {
    if let Some(path) = env::var_os("MOCK_LOG") {
        let file = fs::File::options().create(true).append(true).open(path);
        file.and_then(|mut file| writeln!(file, "{line}")).expect("the log is writable");
    }
}

/// Writes an output, and gives success.
///
/// # Safety
/// `output` is writable.
unsafe fn give<T>(output: *mut T, value: T) -> i32 {
    // SAFETY: the caller vouches for it.
    unsafe { output.write(value) };
    0
}

/// As [`give`], for text that is cut to fit.
///
/// # Safety
/// `output` has that `capacity`.
unsafe fn give_text(output: *mut u8, capacity: usize, text: &str) -> i32 {
    let len = text.len().min(capacity - 1);
    // SAFETY: the caller vouches for the room.
    unsafe {
        text.as_ptr().copy_to(output, len);
        give(output.add(len), 0)
    }
}
