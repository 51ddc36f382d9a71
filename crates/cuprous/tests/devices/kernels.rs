//! Launching kernels: arguments, grids and queues.

pub(crate) mod inspection;
pub(crate) mod messages;
pub(crate) mod raw;

use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Result, f16};

use crate::message;

crate::cases! {
    the_first_program,
    slices_take_contiguous_views,
    structs_reach_kernels_whole,
    strided_views_diffuse,
    a_struct_holds_views,
    every_coordinate_is_right,
    bad_grids_are_refused,
    queues_keep_shared_arrays_in_order,
    only_the_driver_is_loaded,
    the_host_passes_closures,
}

#[kernel]
fn saxpy<T: Float>(a: T, x: &[T], y: &mut [T]) {
    let i = thread::global_x();
    if i < y.len() {
        y[i] += a * x[i];
    }
}

fn the_first_program(dev: &Device) -> Result<()> {
    let x = Array::from_slice(dev, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
    let mut y = Array::<f32>::ones(dev, [2, 2])?;
    saxpy(Grid::cover(y.len()), 2.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [3.0, 5.0, 7.0, 9.0]);

    let e = (&y - y.max_axis(keep(1))).exp();
    let softmax = (&e / e.sum_axis(keep(1))).eval()?;
    let low = 1.0 / (1.0 + 2f32.exp());
    for (found, expected) in softmax.to_vec()?.into_iter().zip([low, 1.0 - low, low, 1.0 - low]) {
        assert!((found - expected).abs() < 2e-7, "{found} is not {expected}");
    }
    Ok(())
}

fn slices_take_contiguous_views(dev: &Device) -> Result<()> {
    let (x, mut y) = (Array::<f16>::arange(dev, 0..6)?, Array::<f16>::zeros(dev, 6)?);
    saxpy(Grid::cover(3), f16::from_f32(0.5), &x.slice(s![3..])?, &mut y.slice_mut(s![1..4])?)?;
    assert_eq!(y.cast::<f32>().to_vec()?, [0.0, 1.5, 2.0, 2.5, 0.0, 0.0]);

    let refusal = message(saxpy(Grid::cover(3), f16::ONE, &x.slice(s![..;2])?, &mut y));
    let expected = "cannot launch kernel `saxpy`: `x` is a slice, but its argument is not contiguous \
        (shape [3], strides [2]): copy it with `.eval()?`, or take an `NdRef` or `NdMut`";
    assert!(refusal.starts_with(expected) && refusal.contains(file!()), "{refusal}");
    Ok(())
}

fn structs_reach_kernels_whole(dev: &Device) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(C)]
    struct Padded(u8, f64, u16);

    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(C, align(16))]
    struct Aligned<T> {
        flag: bool,
        parts: [T; 2],
        z: Complex<f32>,
    }

    #[kernel]
    fn echo(
        before: u8,
        a: Padded,
        b: Aligned<i16>,
        after: u8,
        ends: &mut [u8],
        p: &mut [Padded],
        q: &mut [Aligned<i16>],
    ) {
        (ends[0], ends[1]) = (before, after);
        p[1] = a;
        q[1] = Aligned { z: b.z * b.z, ..b };
    }

    let (a, b) =
        (Padded(200, -1.5, 60_000), Aligned { flag: true, parts: [-3, 4], z: Complex::new(1.0, 2.0) });
    let (mut ends, mut p, mut q) = (Array::zeros(dev, 2)?, Array::zeros(dev, 2)?, Array::zeros(dev, 2)?);
    echo(Grid::new(1, 1), 7, a, b, 9, &mut ends, &mut p, &mut q)?;
    assert_eq!((ends.to_vec()?, p.to_vec()?), (vec![7, 9], vec![Padded(0, 0.0, 0), a]));
    assert_eq!(q.slice(s![1])?.item()?, Aligned { z: Complex::new(-3.0, 4.0), ..b });
    Ok(())
}

fn strided_views_diffuse(dev: &Device) -> Result<()> {
    #[kernel]
    fn diffuse(u: NdRef<f64, 2>, mut next: NdMut<f64, 2>, dt: f64) {
        let [j, i] = [thread::global_x() + 1, thread::global_y() + 1];
        let [rows, cols] = u.shape();
        if i + 1 < rows && j + 1 < cols {
            let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
            next[[i, j]] = u[[i, j]] + dt * (around - 4.0 * u[[i, j]]);
        }
    }

    let field = Array::<f64>::arange(dev, 0..40 * 19)?.powi(2).reshape([40, 19]).eval()?;
    let (u, mut next) = (field.t().flip(0)?, Array::zeros(dev, [19, 40])?);
    diffuse(Grid::cover([40, 19]), &u, &mut next, 0.1)?;
    let at = |i: isize, j: isize| u.slice(s![1 + i..18 + i, 1 + j..39 + j]);
    let expected = at(0, 0)? + 0.1 * (at(-1, 0)? + at(1, 0)? + at(0, -1)? + at(0, 1)? - 4.0 * at(0, 0)?);
    assert_eq!(next.slice(s![1..-1, 1..-1])?.to_vec()?, expected.to_vec()?);

    let refusal = message(diffuse(Grid::cover(1), &field.reshaped(REST)?, &mut next, 0.1));
    assert!(refusal.contains("`u` has 2 axes, but its argument has shape [760]"), "{refusal}");
    Ok(())
}

fn a_struct_holds_views(dev: &Device) -> Result<()> {
    #[device]
    struct Particles<'a> {
        pos: NdMut<'a, f32, 2>,
        vel: NdRef<'a, f32, 2>,
        moved: NdRef<'a, Atomic<u32>, 0>,
        dt: f32,
    }

    #[kernel]
    fn advance(mut p: Particles) {
        let i = thread::global_x();
        for k in 0..2 {
            p.pos[[i, k]] += p.dt * p.vel[[i, k]];
        }
        p.moved[[]].fetch_add(1);
    }

    let (mut pos, mut moved) = (Array::ones(dev, [2, 2])?, Array::zeros(dev, [])?);
    let vel = Array::<f32>::arange(dev, 0..6)?;
    let vel = vel.reshaped([2, 3])?.slice(s![.., 1..])?.nd()?;
    advance(Grid::new(1, 2), Particles { pos: pos.nd_mut()?, vel, moved: moved.nd_atomic()?, dt: 0.5 })?;
    assert_eq!((pos.to_vec()?, moved.item()?), (vec![1.5, 2.0, 3.0, 3.5], 2));
    Ok(())
}

fn every_coordinate_is_right(dev: &Device) -> Result<()> {
    #[kernel]
    fn locate(mut out: NdMut<[[usize; 3]; 5], 3>) {
        out[[thread::global_x(), thread::global_y(), thread::global_z()]] = [
            [thread::local_x(), thread::local_y(), thread::local_z()],
            [block::index_x(), block::index_y(), block::index_z()],
            [block::size_x(), block::size_y(), block::size_z()],
            [block::count_x(), block::count_y(), block::count_z()],
            [thread::count_x(), thread::count_y(), thread::count_z()],
        ];
    }

    let (blocks, threads, all) = ([2, 3, 4], [5, 1, 3], [10, 3, 12]);
    let mut out = Array::zeros(dev, all)?;
    locate(Grid::new(blocks, threads), &mut out)?;
    for (n, found) in out.to_vec()?.into_iter().enumerate() {
        let at = [n / 36, n / 12 % 3, n % 12];
        assert_eq!(found, [[at[0] % 5, 0, at[2] % 3], [at[0] / 5, at[1], at[2] / 3], threads, blocks, all]);
    }
    Ok(())
}

fn bad_grids_are_refused(dev: &Device) -> Result<()> {
    #[kernel]
    fn count_rows(rows: usize, total: &[Atomic<u64>]) {
        if thread::global_x() == 0 && thread::global_y() < rows {
            total[0].fetch_add(1);
        }
    }

    #[kernel]
    fn no_arrays(limit: i32) {
        assert!(limit > 0);
    }

    let mut total = Array::zeros(dev, 1)?;
    let mut refusal = |grid: Grid| {
        message(count_rows(grid, 1, &mut total)).replace("cannot launch kernel `count_rows`: ", "")
    };
    assert_eq!(
        refusal(Grid::new(1, [64, 32])),
        "a block has 1 to 1024 threads, and 64 at most along z, not [64, 32, 1]"
    );
    assert_eq!(
        refusal(Grid::new(1, 0)),
        "a block has 1 to 1024 threads, and 64 at most along z, not [0, 1, 1]"
    );
    assert_eq!(
        refusal(Grid::new([1, 70_000], 1)),
        "a grid has [2147483647, 65535, 65535] blocks at most, not [1, 70000, 1]"
    );
    assert_eq!(refusal(Grid::cover([1, 1, 1, 1])), "a grid has 3 axes at most, not 4");
    assert!(
        refusal(Grid::new(1, 1).shared_bytes(1 << 20)).contains("asks for 1048576 bytes of shared memory")
    );

    count_rows(Grid::cover(0), 1, &mut total)?;
    count_rows(Grid::cover([1, 600_000]), 600_000, &mut total)?;
    assert_eq!(total.item()?, 600_000);

    assert_eq!(no_arrays(Grid::new(1, 1), 1).map_err(|error| error.kind()), Err(ErrorKind::Mismatch));
    no_arrays(Grid::new(1, 1).on(dev), 1)
}

fn queues_keep_shared_arrays_in_order(dev: &Device) -> Result<()> {
    #[kernel]
    fn dawdle(turns: u32, out: &mut [u32]) {
        for _ in 0..turns {
            out[0] = out[0] * 3 + 1;
        }
    }

    let (other, len) = (dev.new_stream()?, 1 << 20);
    let threes = Array::full(dev, len, 3i32)?;
    let mut scratch = Array::zeros(dev, 1)?;
    dawdle(Grid::new(1, 1).on(&other), if dev.is_gpu() { 2_000_000 } else { 10 }, &mut scratch)?;
    let sum = threes.sum().eval_on(&other)?;
    drop(threes);
    let nines = Array::full(dev, len, 9i32)?;
    assert_eq!((&sum + nines.slice(s![0])?).eval_on(dev)?.item()?, 3_145_737);

    if dev.is_gpu() {
        let refusal = message((&nines + Array::ones(&Device::cpu(), len)?).eval());
        assert!(
            refusal.starts_with(&format!("cannot combine work on {dev} with an array on cpu")),
            "{refusal}"
        );
    }
    Ok(())
}

fn only_the_driver_is_loaded(dev: &Device) -> Result<()> {
    the_first_program(dev)?;
    if cfg!(target_os = "linux") {
        let maps = std::fs::read_to_string("/proc/self/maps").expect("Linux lists what is mapped");
        let files: Vec<&str> = maps.lines().filter_map(|line| line.rsplit('/').next()).collect();
        let starts = |file: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| file.starts_with(prefix));
        let is_toolkit = |file: &&&str| {
            starts(file, &["libcu", "libnv"])
                && !starts(file, &["libcuda.so", "libcudadebugger.so", "libnvidia-"])
        };
        assert_eq!(files.iter().find(is_toolkit), None);
        assert!(!dev.is_gpu() || files.iter().any(|file| file.starts_with("libcuda.so")));
    }
    Ok(())
}

fn the_host_passes_closures(dev: &Device) -> Result<()> {
    #[kernel]
    fn sweep<T: Float, const N: usize, F>(f: F, params: &[T], states: &mut [[T; N]], dt: T)
    where
        F: Fn([T; N], T) -> [T; N],
    {
        let i = thread::global_x();
        let slope = f(states[i], params[i]);
        for (state, slope) in states[i].iter_mut().zip(slope) {
            *state += T::of(0.5) * dt * slope;
        }
    }

    #[device]
    fn spin([x, y]: [f64; 2], rate: f64) -> [f64; 2] {
        [-rate * y, rate * x]
    }

    let (rates, mut states) = (Array::from_slice(dev, 2, &[1.0, 3.0])?, Array::full(dev, 2, [1.0, 0.0])?);
    sweep(Grid::new(1, 2), closure!(spin), &rates, &mut states, 2.0)?;
    assert_eq!(states.to_vec()?, [[1.0, 1.0], [1.0, 3.0]]);

    let forces = Array::<f64>::from_slice(dev, 2, &[10.0, 20.0])?;
    let (force, is_damped) = (forces.nd()?, true);
    for (damping, expected) in [(1.0, [[10.0, 2.0], [20.0, 6.0]]), (0.5, [[15.0, 12.0], [30.0, 66.0]])] {
        let forced = closure!(|[x, y]: [f64; 2], rate: f64| {
            let drag = if is_damped { damping * x } else { 0.0 };
            [force[[thread::global_x()]] - drag, spin([x, y], rate)[1]]
        });
        sweep(Grid::new(1, 2), forced, &rates, &mut states, 2.0)?;
        assert_eq!(states.to_vec()?, expected);
    }
    Ok(())
}
