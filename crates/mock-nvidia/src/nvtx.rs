//! A tool that takes NVTX's ranges.

use std::ffi::{CStr, c_char};

use crate::log;

#[repr(C)]
struct Callbacks {
    bytes: usize,
    module_table: unsafe extern "C" fn(i32, *mut *const *mut usize, *mut u32) -> i32,
}

unsafe extern "C" fn push(name: *const c_char) -> i32 {
    // SAFETY: the caller vouches for the name.
    log(&format!("push {}", unsafe { CStr::from_ptr(name) }.to_string_lossy()));
    0
}

extern "C" fn pop() -> i32 {
    log("pop");
    0
}

exports! {
    fn InitializeInjectionNvtx2(export_table: extern "C" fn(u32) -> *const Callbacks) {
        let (mut slots, mut len) = (std::ptr::null(), 0);
        assert_eq!((((*export_table(1)).module_table)(1, &mut slots, &mut len), len), (1, 16));
        (**slots.add(9), **slots.add(11)) = (push as *const () as usize, pop as *const () as usize);
        1
    }
}
