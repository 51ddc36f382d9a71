//! Users' programs. The tests' binary plays the one that a variable names.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use cuprous::Result;
use cuprous::prelude::*;
use cuprous::toolkit::{self, Library};
use cuprous_cuda::toolkit as inner;

pub(crate) const VARIABLE: &str = "PROGRAM";

const NOTHING: &CStr = c".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }";

pub(crate) fn run(name: &str) {
    let outcome = match name.split_once(' ').unwrap_or((name, "")) {
        ("devices", _) => devices(),
        ("kernels", _) => kernels(),
        ("load", names) => names.split(' ').try_for_each(load),
        ("describe-and-load", name) => {
            cuprous::versioninfo();
            load(name)
        }
        ("foreign", _) => foreign(),
        ("peers", _) => peers(),
        ("ranges", _) => ranges(),
        ("link", _) => link(),
        ("transform", _) => transform(),
        #[cfg(unix)]
        ("fork", _) => fork(),
        _ => panic!("there is no program {name}"),
    };
    if let Err(error) = outcome {
        let code = error.finding().map(|finding| finding.code());
        assert!(
            code.is_none_or(|code| crate::machine::MANUAL.contains(&format!("`{code}`"))),
            "the manual lacks {code:?}"
        );
        println!("error ({:?}): {error}", error.kind());
    }
}

fn devices() -> Result<()> {
    println!(
        "functional: {}",
        cuprous::functional().map_or_else(|error| error.to_string(), |()| "yes".into())
    );
    println!("cuda: {}", Device::cuda(0).map_or_else(|error| error.to_string(), |dev| dev.to_string()));
    (0..2).try_for_each(|_| Device::auto().map(|dev| println!("auto: {dev}")))
}

#[kernel]
fn total(x: &[f64], out: &[Atomic<f64>]) {
    out[0].fetch_add(warp::sum(x[thread::global_x()].sin()));
}

/// One of each kind. On the mock, none of them computes anything.
fn kernels() -> Result<()> {
    let dev = Device::cuda(0)?;
    let x = Array::<f32>::ones(&dev, [4, 16_384])?;
    let e = (&x - x.max_axis(keep(1))).exp();
    eval((&e / e.sum_axis(keep(1)), x.t().cast::<cuprous::bf16>(), x.cumsum(1), x.sort(1)))?;
    total(Grid::cover(256), &Array::zeros(&dev, 256)?, &mut Array::zeros(&dev, 1)?)?;
    dev.sync().map(|()| println!("launched on {dev}"))
}

/// Asks again after a failure, as a program would that has dropped some arrays in between.
fn foreign() -> Result<()> {
    // SAFETY: it is PTX, which the driver checks.
    let module = unsafe { cuprous::foreign::Module::load(&Device::cuda(0)?, NOTHING.to_bytes()) }?;
    let call =
        module.kernel("nothing").or_else(|_| module.kernel("nothing")).or_else(|_| module.kernel("other"))?;
    // SAFETY: the kernel does nothing.
    unsafe { call.launch(Grid::new(1, 1)) }.map(|()| println!("launched"))
}

fn peers() -> Result<()> {
    let gpus = (0..Device::cuda_count()?).map(Device::cuda).collect::<Result<Vec<_>>>()?;
    let mut x = Array::from_slice(&gpus[0], 3, &[1, 2, 3])?;
    for next in [1, 0, 2] {
        x.move_to(&gpus[next])?;
        println!("{:?} on {}: {}", x.to_vec()?, x.device(), x.device().telemetry()?);
    }
    Ok(())
}

fn ranges() -> Result<()> {
    let (dev, _range) = (Device::cpu(), cuprous::profile::range("a\0step"));
    Array::from_slice(&dev, 2, &[1.0f32, 4.0])?.sqrt().to_vec().map(|roots| println!("{roots:?}"))
}

fn transform() -> Result<()> {
    let x = Array::<f32>::ones(&Device::cuda(0)?, [32, 32])?;
    x.matmul(&x).eval().map(|_| println!("a small product needs no library"))?;
    fft::rfft(&x, 1).map(drop)
}

fn load(name: &str) -> Result<()> {
    let loaded = toolkit::load(name.parse()?)?;
    println!("{name} {}: {}", loaded.version().unwrap_or_default(), loaded.path().display());
    Ok(())
}

/// Has the real nvJitLink turn PTX into a cubin.
fn link() -> Result<()> {
    type Handle = *mut c_void;
    const INPUT_PTX: c_int = 2;

    load(&Library::NvJitLink.to_string())?;
    let library = inner::load(inner::Library::NvJitLink, inner::IfAbsent::Leave).unwrap().unwrap();
    let (mut linker, mut len) = (ptr::null_mut(), 0);
    // SAFETY: the signatures are those of `nvJitLink.h`, and each pointer is to something live and large enough.
    let cubin = unsafe {
        let create: unsafe extern "C" fn(*mut Handle, u32, *const *const c_char) -> c_int =
            library.function("nvJitLinkCreate").unwrap();
        let add: unsafe extern "C" fn(Handle, c_int, *const u8, usize, *const c_char) -> c_int =
            library.function("nvJitLinkAddData").unwrap();
        let complete: unsafe extern "C" fn(Handle) -> c_int = library.function("nvJitLinkComplete").unwrap();
        let size: unsafe extern "C" fn(Handle, *mut usize) -> c_int =
            library.function("nvJitLinkGetLinkedCubinSize").unwrap();
        let read: unsafe extern "C" fn(Handle, *mut u8) -> c_int =
            library.function("nvJitLinkGetLinkedCubin").unwrap();
        assert_eq!(create(&mut linker, 1, &c"-arch=sm_90".as_ptr()), 0);
        assert_eq!(
            [
                add(
                    linker,
                    INPUT_PTX,
                    NOTHING.as_ptr().cast(),
                    NOTHING.count_bytes() + 1,
                    c"nothing".as_ptr()
                ),
                complete(linker),
                size(linker, &mut len)
            ],
            [0; 3]
        );
        let mut cubin = vec![0; len];
        assert_eq!(read(linker, cubin.as_mut_ptr()), 0);
        cubin
    };
    println!("the cubin starts with {}", cubin[..4].escape_ascii());
    Ok(())
}

#[cfg(unix)]
fn fork() -> Result<()> {
    let dev = Device::cuda(0)?;
    // SAFETY: there is no other thread, and the child ends without running any destructor.
    unsafe {
        if libc::fork() == 0 {
            println!("the child's old device: {}", dev.sync().unwrap_err());
            println!("the child's new device: {}", Device::cuda(0).unwrap_err());
            libc::_exit(0);
        }
        libc::wait(ptr::null_mut());
    }
    dev.sync().map(|()| println!("the parent goes on"))
}
