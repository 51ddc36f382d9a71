//! What only a GPU has: work in the background, a pool, sensors, and other CUDA code.

use std::pin::pin;
use std::task::{Context, Waker};

use cudarc::driver::result::{free_sync, malloc_sync};
use cudarc::driver::{CudaContext, DevicePtrMut};
use cuprous::foreign::Module;
use cuprous::prelude::*;
use cuprous::profile::{Profile, Timer};
use cuprous::{ErrorKind, Result};

use crate::support::{count_down, delay};

crate::cases![
    the_host_never_waits_for_a_queue_that_is_held_up,
    huge_caches_give_way,
    huge_caches_give_way_to_code,
    a_cudarc_buffer_is_used_in_our_kernel,
    cudarc_uses_our_array,
    both_timers_agree,
    the_sensors_give_plausible_figures,
];

/// It gives up after some seconds, so that a host which waits for it fails and does not hang.
#[kernel]
fn hold(gate: &[Atomic<u32>]) {
    let mut polls = 0;
    while gate[0].load() == 0 && polls < 3_000_000 {
        polls += 1;
    }
}

fn the_host_never_waits_for_a_queue_that_is_held_up(dev: &Device) -> Result<()> {
    let (other, mut gate) = (dev.new_stream()?, Array::<u32>::pinned(dev, 1)?);
    let (latch, data) = (dev.with_mut_ptr(&mut gate, |start| start)?, vec![2; 3 << 20]);
    // The first round compiles and pins what the second needs.
    for is_held in [false, true] {
        let mut early = Array::<i32>::pinned(dev, 1)?;
        early.assign(5)?;
        gate.as_mut_slice()?[0] = u32::from(!is_held);
        hold(Grid::new(1, 1), &mut gate)?;
        let mut event = pin!(dev.event()?);

        let mut x = Array::from_slice(dev, data.len(), &data)?;
        let move_on = || x.move_to(&other).and_then(|()| count_down(Grid::cover(x.len()), &mut x));
        std::thread::scope(|scope| scope.spawn(move_on).join().unwrap())?;
        let sum = x.copy_to(dev)?.sum().download()?;
        drop(x);
        assert_eq!(early.as_slice()?, [5]);
        if is_held {
            assert!(
                !sum.is_done()? && event.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
            );
        }

        // SAFETY: it is pinned memory, which the kernel only reads, and atomically.
        unsafe { latch.write_volatile(1) };
        pollster::block_on(event)?;
        assert_eq!(sum.wait()?, [3 << 20]);
    }
    Ok(())
}

fn fill(dev: &Device) -> Result<Vec<Array<u8>>> {
    let (mut blocks, mut len) = (Vec::new(), 1usize << 36);
    while len >= 1 << 20 {
        match Array::zeros(dev, len) {
            Ok(block) => blocks.push(block),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => len /= 2,
            Err(error) => return Err(error),
        }
    }
    Ok(blocks)
}

fn huge_caches_give_way(dev: &Device) -> Result<()> {
    let (x, other) = (Array::<f32>::ones(dev, 1_000_003)?, dev.new_stream()?);
    let blocks = fill(dev)?;
    let refused = Array::<u8>::zeros(&other, 1 << 30).map(drop).unwrap_err().to_string();
    assert!(refused.contains("asked for 1.00 GiB, while cuprous uses"), "{refused}");
    drop(blocks);
    dev.sync()?;
    let memory = dev.memory()?;
    assert!(memory.free() < Some(memory.cached() / 100), "{memory}");
    // Its plan has tables of its own, outside the pool.
    assert!((fft::rfft(&x, 0)?.slice(s![0])?.re().item()? / 1e6 - 1.0).abs() < 1e-3);
    drop(fill(dev)?);
    // So has the code of a new kernel.
    assert_eq!(x.cbrt().cast::<i64>().sum().item()?, 1_000_003);
    dev.release_memory()?;
    assert!(dev.memory()?.cached() < memory.cached() / 100);
    Ok(())
}

/// Loads a new kernel that stores a 7 so many times, and runs it.
fn store_sevens(to: &mut Array<f64>, count: usize) -> Result<()> {
    let stores = "st.volatile.f64 [a], 7.0;".repeat(count);
    let ptx = format!(
        ".version 7.0\n.target sm_35\n.address_size 64\n\
         .visible .entry sevens(.param .u64 to) {{ .reg .u64 a; ld.param.u64 a, [to]; {stores} ret; }}"
    );
    // SAFETY: it is PTX, which the driver checks, and the kernel writes one `f64`.
    unsafe {
        let module = Module::load(&to.device(), ptx)?;
        // To ask again after a failure must not give a kernel that cannot run.
        let call = module.kernel("sevens").or_else(|_| module.kernel("sevens"))?;
        call.slice_mut(to).launch(Grid::new(1, 1))
    }
}

/// Calls `load_and_run` on a GPU with no room for even a small kernel: while arrays have the memory, then the pool.
fn with_no_room_for_code(dev: &Device, mut load_and_run: impl FnMut() -> Result<()>) -> Result<()> {
    let (mut sink, blocks) = (Array::zeros(dev, 1)?, fill(dev)?);
    dev.release_memory()?;
    // The pool grows in large steps, and so leaves some.
    // SAFETY: the queue's context is current, and nothing touches the memory.
    let crumbs: Vec<_> = std::iter::from_fn(|| unsafe { malloc_sync(1 << 20) }.ok()).collect();
    let mut count = 2048;
    while count >= 32 {
        match store_sevens(&mut sink, count) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => count /= 2,
            stored => stored?,
        }
    }
    let refused = load_and_run().map_err(|error| error.kind());
    drop(blocks);
    let outcome = dev.sync().and_then(|()| load_and_run());
    // SAFETY: each is freed once.
    crumbs.into_iter().for_each(|crumb| unsafe { free_sync(crumb) }.unwrap());
    outcome.map(|()| assert_eq!(refused, Err(ErrorKind::OutOfMemory)))
}

fn huge_caches_give_way_to_code(dev: &Device) -> Result<()> {
    let (zero, mut x) = (Array::<f64>::zeros(dev, 1)?, Array::zeros(dev, 1)?);
    with_no_room_for_code(dev, || x.assign(zero.tan().sin().cos().cbrt().ln().exp()))?;
    assert_eq!(x.item()?, 1.0);
    with_no_room_for_code(dev, || store_sevens(&mut x, 1000))?;
    assert_eq!(x.item()?, 7.0);
    Ok(())
}

fn a_cudarc_buffer_is_used_in_our_kernel(_: &Device) -> Result<()> {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let mut buffer = stream.clone_htod(&[3i32; 1000]).unwrap();
    let (address, guard) = buffer.device_ptr_mut(&stream);
    // SAFETY: the stream and the buffer outlive the queue and the array, and all work is on that stream.
    unsafe {
        let dev = Device::from_raw_stream(0, stream.cu_stream().cast())?;
        let mut x = Array::from_raw_parts(&dev, address as *mut i32, 1000, ())?;
        delay(&dev).and_then(|()| count_down(Grid::cover(1000), &mut x))?;
        dev.capture(&mut x, |x| x.update(|x| 10 * x))?.replay(&mut x)?;
        assert_eq!(dev.raw_stream(), Some(stream.cu_stream().cast()));
    }
    drop(guard);
    assert_eq!(stream.clone_dtoh(&buffer).unwrap(), [20; 1000]);
    Ok(())
}

fn cudarc_uses_our_array(dev: &Device) -> Result<()> {
    let other = dev.new_stream()?;
    let mut x = Array::<u32>::zeros(&other, 1000)?;
    delay(&other).and_then(|()| x.assign(1))?;
    let stream = dev.raw_stream().unwrap().cast();
    // SAFETY: the range is the view, and the work goes to the queue's stream.
    let fill = |start| unsafe { cudarc::driver::result::memset_d8_async(start as u64, 0, 4 * 600, stream) };
    dev.with_mut_ptr(&mut x.slice_mut(s![400..])?, |start: *mut u32| fill(start.addr()))?.unwrap();
    assert_eq!(x.sum().item()?, 400);
    Ok(())
}

/// It needs CUPTI.
fn both_timers_agree(dev: &Device) -> Result<()> {
    let time = |timer| {
        crate::profiles::rows_have_names_lines_calls_and_bytes(dev)?;
        let ((), profile) = Profile::record(dev, || delay(dev))?;
        assert_eq!((profile.timer(), profile.rows()[0].name()), (timer, "churn"));
        Result::Ok(profile.rows()[0].time().as_secs_f64())
    };
    let by_cupti = time(Timer::Cupti)?;
    // SAFETY: these cases run one at a time, and only a start of the driver reads the environment on other threads.
    let by_events = unsafe {
        std::env::set_var("CUPROUS_PROFILE", "events");
        let by_events = time(Timer::Events);
        std::env::remove_var("CUPROUS_PROFILE");
        by_events?
    };
    // This is about their units, not the kernel's speed.
    assert!((0.1..10.0).contains(&(by_cupti / by_events)), "{by_cupti} and {by_events}");
    Ok(())
}

fn the_sensors_give_plausible_figures(dev: &Device) -> Result<()> {
    let _held = Array::<u8>::zeros(dev, 1 << 28)?;
    let sensors = dev.telemetry()?;
    assert!(
        Some(1 << 28) < sensors.memory_used() && sensors.memory_used() <= sensors.memory_total(),
        "{sensors:?}"
    );
    assert!(sensors.memory_total() >= dev.memory()?.total());
    assert!(
        [sensors.watts(), sensors.limit_watts()].iter().flatten().all(|watts| (1.0..3000.0).contains(watts))
    );
    assert!(
        [sensors.core_megahertz(), sensors.memory_megahertz()]
            .iter()
            .flatten()
            .all(|clock| (50..50_000).contains(clock))
    );
    assert!(
        sensors.utilisation() <= Some(1.0)
            && sensors.memory_utilisation() <= Some(1.0)
            && sensors.celsius() < Some(130)
    );
    println!("{sensors}");
    assert!(Device::cpu().telemetry().is_err());
    Ok(())
}
