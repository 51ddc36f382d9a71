//! The driver on real hardware: `cargo test -p cuprous-cuda -- --include-ignored`.

use cuprous_cuda::{DevicePtr, Driver, Error, Function, Gpu, MappedMemory, Priority, Result, Stream};

const PTX: &str = "
.version 7.0
.target sm_35
.address_size 64
.visible .entry nothing() { ret; }
.visible .entry store(.param .u64 address, .param .u32 value) {
    .reg .u64 %a;
    .reg .u32 %v;
    ld.param.u64 %a, [address];
    ld.param.u32 %v, [value];
    st.u32 [%a], %v;
    ret;
}";

fn store_params(dst: DevicePtr, value: u32) -> Vec<u8> {
    [&dst.address().to_le_bytes()[..], &value.to_le_bytes()].concat()
}

#[test]
fn objects_can_be_shared_between_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Driver, Gpu, Stream, Function, MappedMemory, DevicePtr, Error)>();
}

#[test]
#[ignore = "needs a GPU"]
fn work_crosses_streams_and_threads() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (first, second) = (Stream::new(gpu, Priority::Normal)?, Stream::new(gpu, Priority::Normal)?);
    let store = gpu.load(PTX, "store")?;
    let ptr = first.alloc(12)?;
    assert_eq!(ptr.address() % 256, 0);
    // SAFETY: every range lies within the 12 bytes.
    unsafe {
        first.upload(ptr, [1u32, 2, 3].as_ptr().cast(), 12)?;
        first.fill_zero(ptr.add(4), 4)?;
        first.launch(&store, [1; 3], [1; 3], 0, &store_params(ptr.add(8), 7))?;
    }
    let read_back = move || {
        let mut values = [9u32; 3];
        second.wait_for(&first)?;
        // SAFETY: both sides are 12 bytes, and `second` is ordered after every use.
        unsafe {
            second.download(values.as_mut_ptr().cast(), ptr, 12)?;
            second.free(ptr, 12)?;
        }
        Result::Ok(values)
    };
    assert_eq!(std::thread::spawn(read_back).join().unwrap()?, [1, 0, 7]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_recycled_block_serves_only_its_own_stream() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (own, other) = (Stream::new(gpu, Priority::Normal)?, Stream::new(gpu, Priority::Normal)?);
    let ptr = own.alloc(12)?;
    // SAFETY: that is its size, and nothing uses it.
    unsafe { own.recycle(ptr, 12) }?;
    assert_ne!(other.alloc(12)?, ptr);
    assert_eq!(own.alloc(12)?, ptr);
    assert_ne!(own.alloc(12)?, ptr);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_writes_to_mapped_memory() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (stream, memory) = (Stream::new(gpu, Priority::Normal)?, MappedMemory::zeroed(gpu, 8)?);
    // SAFETY: the memory outlives the wait, and is read only after it.
    let values = unsafe {
        stream.launch(&gpu.load(PTX, "store")?, [1; 3], [1; 3], 0, &store_params(memory.device_ptr(), 5))?;
        stream.sync()?;
        memory.host_ptr().cast::<[u32; 2]>().read()
    };
    assert_eq!(values, [5, 0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn shared_memory_reaches_the_opt_in_limit() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let (stream, nothing) = (Stream::new(gpu, Priority::Normal)?, gpu.load(PTX, "nothing")?);
    // SAFETY: the kernel has no parameters and touches no memory.
    let launch = |shared_bytes| unsafe { stream.launch(&nothing, [1; 3], [1; 3], shared_bytes, &[]) };
    let limit = gpu.properties().max_shared_bytes_per_block;
    [0, 16, limit, 16].into_iter().try_for_each(launch)?;
    assert!(matches!(launch(limit + 1), Err(Error::TooMuchSharedMemory { .. })));
    stream.sync()
}

#[test]
#[ignore = "needs a GPU"]
fn failures_leave_the_gpu_usable() -> Result<()> {
    let gpu = Gpu::open(0)?;
    let stream = Stream::new(gpu, Priority::Normal)?;
    assert!(matches!(Gpu::open(usize::MAX), Err(Error::NoSuchGpu { .. })));
    assert!(matches!(gpu.load(PTX, "absent"), Err(Error::NoSuchEntry { .. })));
    let broken = gpu.load(&PTX.replace("st.u32", "nonsense"), "store");
    assert!(matches!(&broken, Err(Error::JitFailed { log, .. }) if !log.is_empty()), "{broken:?}");
    assert!(matches!(stream.alloc(usize::MAX), Err(Error::OutOfMemory { .. })));
    // SAFETY: the allocation is fresh and unused.
    unsafe { stream.free(stream.alloc(1)?, 1) }?;
    stream.sync()
}
