//! Internal to cuprous: the NVIDIA driver, loaded at run time.
//!
//! Nothing here is public API, and any release may change it. Use the `cuprous` crate.
//!
//! Nothing links against CUDA, so a program starts on a machine without it. [`Driver::get`] finds the
//! library, [`Gpu::open`] takes a device's primary context, and a [`Stream`] orders allocations, copies
//! and launches. Each operation binds its GPU's context first, so any thread may use any object.

mod api;
mod driver;
mod error;
mod event;
mod gpu;
mod image;
mod launch;
mod library;
mod mapped;
mod memory;
mod module;
mod pool;
mod properties;
mod spares;
mod status;
mod stream;
mod sys;
mod version;

pub use driver::Driver;
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use mapped::MappedMemory;
pub use memory::DevicePtr;
pub use module::{Function, Module};
pub use properties::Properties;
pub use status::Status;
pub use stream::Stream;
pub use version::CudaVersion;
