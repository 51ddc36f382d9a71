//! Going below safe Rust: unchecked access, inline PTX, and modules from other compilers.

use cuprous::foreign::Module;
use cuprous::prelude::*;
use cuprous::{ErrorKind, Result, ptx};
use cuprous_cuda::{CudaVersion, Driver};

use crate::message;

crate::cases! {
    unchecked_access_follows_the_strides,
    inline_ptx_runs_only_on_a_gpu,
    a_module_runs_in_order_with_other_work,
    a_bad_module_or_call_is_an_error,
}

fn unchecked_access_follows_the_strides(dev: &Device) -> Result<()> {
    #[kernel]
    fn add(from: NdRef<i32, 2>, mut to: NdMut<i32, 2>) {
        let at = [thread::global_y(), thread::global_x()];
        // SAFETY: the grid has the shape of both.
        unsafe { *to.get_unchecked_mut(at) = *to.get_unchecked(at) + *from.get_unchecked(at) };
    }

    let (x, mut y) = (Array::<i32>::arange(dev, 0..6)?.reshape([2, 3]).eval()?, Array::ones(dev, [3, 2])?);
    let (grid, from) = (Grid::new(1, [2, 3]), x.t().flip(0)?);
    add(grid, &from, &mut y)?;
    assert_eq!(y.to_vec()?, [3, 6, 2, 5, 1, 4]);
    assert!(!grid.inspect(|grid| add(grid, &from, &mut y))?.ir().contains("check "));
    Ok(())
}

fn inline_ptx_runs_only_on_a_gpu(dev: &Device) -> Result<()> {
    const LINE: u32 = line!();
    #[device]
    fn triangle(n: u32) -> u32 {
        let mut sum = 0u32;
        // SAFETY: it writes only its own registers and its output.
        unsafe {
            ptx!(
                ".reg .u32 i; .reg .pred more; mov.u32 i, {n};",
                "AGAIN: add.u32 {sum}, {sum}, i; sub.u32 i, i, 1; setp.gt.s32 more, i, 0; @more bra AGAIN;",
                sum = inout(reg) sum,
                n = in(reg) n,
            );
        }
        sum
    }

    #[kernel]
    fn mix(x: &[f64], out: &mut [[i64; 6]]) {
        let (t, tile) = (thread::local_x(), block::shared::<i64, 4>());
        let sums = triangle(t as u32) + triangle(10);
        let (lane, short, is_odd, loaded): (u32, i16, bool, f64);
        tile[t] = 1;
        // SAFETY: each touches only its operands, and this thread's own elements.
        unsafe {
            ptx!("mov.u32 {}, %laneid;", out(reg) lane);
            ptx!("{{ mul.lo.s16 {1}, {0}, -3; }}", in(reg) t as i16, out(reg) short);
            ptx!("setp.eq.xor.u32 {}, {}, 1, {};", out(reg) is_odd, in(reg) lane % 2, in(reg) false);
            ptx!("ld.global.f64 {}, [{}];", out(reg) loaded, in(reg) &x[t]);
            ptx!("st.shared.u64 [{}], 7;", in(reg) &mut tile[t]);
        }
        out[t] = [sums as i64, lane as i64, short as i64, is_odd as i64, loaded as i64, tile[t]];
    }

    let mut out = Array::zeros(dev, 4)?;
    let launched = mix(Grid::new(1, 4), &Array::arange(dev, 20..24)?, &mut out);
    if !dev.is_gpu() {
        let place = format!("{}:{}:13", file!(), LINE + 6);
        let expected = format!(
            "cannot compile kernel `mix`: only a GPU can run the inline PTX at {place}, and this device is {dev}"
        );
        assert_eq!(message(launched), expected);
        return Ok(());
    }
    launched?;
    assert!(out.to_vec()?.into_iter().eq((0..4).map(|t| [
        55 + t * (t + 1) / 2,
        t,
        -3 * t,
        t % 2,
        20 + t,
        7
    ])));
    bad_inline_ptx_names_its_line(dev)
}

/// Only for a GPU, so that a run without one does not dump this kernel for the assembler.
fn bad_inline_ptx_names_its_line(dev: &Device) -> Result<()> {
    const LINE: u32 = line!();
    #[kernel]
    fn misspelt(out: &mut [u32]) {
        // SAFETY: it never runs.
        unsafe {
            ptx!("mov.u32 {}, 1;", out(reg) out[0]);
            ptx!("mov.u32 {}, %no_such_register;", out(reg) out[1]);
        }
    }

    let error = misspelt(Grid::new(1, 1), &mut Array::zeros(dev, 2)?).expect_err("no device can run it");
    let (text, place) = (error.to_string(), format!("{}:{}:13", file!(), LINE + 6));
    assert!(text.contains(&format!("the driver refused the inline PTX at {place}:")), "{text}");
    assert!(error.kind() == ErrorKind::Compile && text.contains("%no_such_register"), "{text}");
    Ok(())
}

/// `y[t] = x[t] * line.scale + line.shift + extra`, where `line` is a [`Line`].
const AFFINE: &str = "
.version 7.0
.target sm_35
.address_size 64
.visible .entry affine(.param .u8 extra, .param .align 8 .b8 line[16], .param .u64 x, .param .u64 y) {
    .reg .u32 t;
    .reg .u64 from, to;
    .reg .s64 value, scale, shift, more;
    mov.u32 t, %tid.x;
    ld.param.u8 more, [extra];
    ld.param.s16 scale, [line];
    ld.param.s64 shift, [line+8];
    ld.param.u64 from, [x];
    ld.param.u64 to, [y];
    mad.wide.u32 from, t, 8, from;
    mad.wide.u32 to, t, 8, to;
    ld.s64 value, [from];
    mad.lo.s64 value, value, scale, shift;
    add.s64 value, value, more;
    st.s64 [to], value;
    ret;
}";

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Line {
    scale: i16,
    shift: i64,
}

/// `None` on the CPU, once it has refused.
fn affine(dev: &Device) -> Result<Option<Module>> {
    // SAFETY: it is PTX.
    let module = unsafe { Module::load(dev, AFFINE) };
    if dev.is_gpu() {
        return module.map(Some);
    }
    assert_eq!(message(module), format!("cannot load a module on {dev}: only a GPU can run PTX or a cubin"));
    Ok(None)
}

fn a_module_runs_in_order_with_other_work(dev: &Device) -> Result<()> {
    let Some(module) = affine(dev)? else { return Ok(()) };
    let (other, mut y) = (dev.new_stream()?, Array::<i64>::zeros(dev, 5)?);
    let run = |x: &Array<i64>, y: &mut ViewMut<i64>| {
        let call =
            module.kernel("affine")?.value(1u8).value(Line { scale: -2, shift: 100 }).slice(x).slice_mut(y);
        // SAFETY: the arguments are the kernel's, and each array has an element for each thread.
        unsafe { call.launch(Grid::new(1, 4).on(&other)) }
    };
    run(&Array::arange(dev, 0..4)?, &mut y.slice_mut(s![1..])?)?;
    assert_eq!(y.to_vec()?, [0, 101, 99, 97, 95]);

    let mut spoilt = Array::<i64>::zeros(dev, 4)?;
    spoilt.slice_mut(s![1..])?.assign(1 / &Array::<i64>::zeros(dev, 3)?)?;
    run(&spoilt, &mut y.slice_mut(s![1..])?)?;
    assert!(message(dev.sync()).contains("by zero") && message(y.to_vec()).contains("by zero"));
    Ok(())
}

fn a_bad_module_or_call_is_an_error(dev: &Device) -> Result<()> {
    let Some(module) = affine(dev)? else { return Ok(()) };
    let misspelt = AFFINE.replace("%tid", "%tad");
    for (image, cause) in [
        ("__global__ void f() {}", "not PTX"),
        ("\x7fELF\x02", "shorter than its header"),
        (&misspelt, "%tad"),
    ] {
        // SAFETY: each is text, or too short to reach the driver.
        let error = unsafe { Module::load(dev, image) }.expect_err(cause);
        assert!(error.kind() == ErrorKind::Format && error.to_string().contains(cause), "{error}");
    }
    for name in ["affin", "", "affine\0"] {
        assert!(message(module.kernel(name)).contains("the module has no kernel"));
    }

    let (x, host, grid) =
        (Array::<i64>::zeros(dev, 8)?, Array::<i64>::zeros(&Device::cpu(), 4)?, Grid::new(1, 4));
    let (strided, mut y) = (x.slice(s![..;2])?, Array::<i64>::zeros(dev, 4)?);
    let start = || module.kernel("affine").map(|call| call.value(0u8).value(Line { scale: 1, shift: 0 }));
    // SAFETY: each is refused before it runs.
    unsafe {
        assert!(
            message(start()?.slice(&strided).slice_mut(&mut y).launch(grid))
                .contains("argument 3 is not contiguous")
        );
        assert!(
            message(start()?.slice(&host).slice_mut(&mut y).launch(grid)).contains("it would run on cpu")
        );
        assert!(
            message(start()?.slice(&x).slice_mut(&mut y).launch(Grid::new(1, 2000)))
                .contains("1 to 1024 threads")
        );
        // Older drivers cannot tell what a kernel takes.
        if Driver::get().is_ok_and(|driver| driver.version() >= CudaVersion { major: 12, minor: 4 }) {
            assert!(
                message(start()?.slice(&x).launch(grid))
                    .contains("[1, 16, 8, 8] bytes, but was given [1, 16, 8]")
            );
            assert!(message(start()?.slice(&x).value(0u32).launch(grid)).contains("was given [1, 16, 8, 4]"));
        }
    }
    Ok(())
}
