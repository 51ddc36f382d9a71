//! The tables of `docs/numpy.md`. Each spelling there must be in this file, and give what NumPy's beside it does.

use std::collections::HashMap;
use std::f32;

use cuprous::archive::Contents;
use cuprous::prelude::*;
use cuprous::{
    Complex, Indexing, Pad, Result, Side, broadcast_arrays, broadcast_shapes, complex, meshgrid, npz,
};
use ndarray::Ix2;

const MANUAL: &str = include_str!("../../../../docs/numpy.md");

const COMPARE: &str = "
results = dict(np.load('results.npz'))
names = vars(np) | {name: results.pop(name) for name in 'xyvikmz'}
assert results
for code, found in results.items():
    np.testing.assert_allclose(found, eval(code, names), rtol=1e-6, err_msg=code)
    assert found.shape == np.shape(eval(code, names)), code
";

fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
}

/// The heading of the first column, what is in that, and our spelling.
fn spellings() -> Vec<(&'static str, &'static str, String)> {
    let spans = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let (mut heading, mut all) = ("", Vec::new());
    for (theirs, ours) in MANUAL.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | ")) {
        if ours == "cuprous |" {
            heading = theirs;
        }
        assert!(spans(theirs).count() >= spans(ours).count(), "{ours}");
        let ours = spans(ours).map(|code| without_spaces(&code.replace("\\|", "|")));
        all.extend(spans(theirs).zip(ours).map(|(theirs, ours)| (heading, theirs, ours)));
    }
    all
}

/// By spelling, in a type that holds them all.
type Results = HashMap<String, Array<Complex<f64>>>;

pub(crate) fn the_manual_translates_numpy() -> Result<()> {
    let (dev, directory) = (Device::auto()?, tempfile::tempdir().unwrap());
    let (mut contents, results) = results(dev)?;
    for (heading, theirs, ours) in spellings() {
        assert!(without_spaces(include_str!("spellings.rs")).contains(&ours), "{ours} is not compiled");
        if heading == "NumPy" {
            contents = contents.with(theirs, &results[&ours])?;
        }
    }
    npz::write(directory.path().join("results.npz"), &contents)?;
    super::python(COMPARE, directory.path());
    Ok(())
}

/// The arrays that the tables name, and the result of each spelling.
fn results(dev: Device) -> Result<(Contents, Results)> {
    let x = Array::from_slice(&dev, [2, 3], &[0.5f32, -2.5, 3.0, 1.5, -0.25, 4.0])?;
    let y = Array::from_slice(&dev, [2, 3], &[2.0f32, 0.75, 3.0, 1.0, 5.0, 4.5])?;
    let k = Array::from_slice(&dev, [2, 3], &[7i64, -3, 0, 2, 7, -8])?;
    let (v, i) =
        (Array::from_slice(&dev, 3, &[-1.0f32, 1.5, 3.5])?, Array::from_slice(&dev, 3, &[2i64, 0, 2])?);
    let (m, z) = (k.gt(1).eval()?, complex(&y, &x).eval()?);
    let inputs = Contents::new().with("x", &x)?.with("y", &y)?.with("v", &v)?.with("i", &i)?;
    let inputs = inputs.with("k", &k)?.with("m", &m)?.with("z", &z)?;
    let mut results = Results::new();
    macro_rules! evaluate {
        ($($code:expr;)*) => { $(results.insert(without_spaces(stringify!($code)), $code.cast().eval()?);)* };
    }
    evaluate! {
        Array::from_slice(&dev, [1, 2], &[1, 2])?;
        Array::<f32>::zeros(&dev, [2, 3])?; Array::<f32>::ones(&dev, 3)?; Array::full(&dev, 3, 7)?;
        Array::zeros_like(&x)?; Array::ones_like(&x)?; Array::full_like(&x, 7.0)?;
        Array::<i64>::arange(&dev, 0..5)?; Array::<i64>::arange_by(&dev, 5, 0, -2)?;
        Array::<f32>::linspace(&dev, 0.0..=1.0, 5)?; Array::<f32>::linspace(&dev, 0.0..1.0, 5)?;
        complex(Array::<f32>::linspace(&dev, 0.0..=1.0, 5)?, Array::<f32>::linspace(&dev, 0.0..=2.0, 5)?);
        Array::<f32>::eye(&dev, [2, 3], 1)?; x.tril(0); x.triu(1);
        &meshgrid([&v, &v], Indexing::Xy)[0];
        x.eval()?; x.cast::<i32>(); complex(&x, &y);
        &x + &y; &x - &y; &x * &y; &x / &y;
        -&x; x.expr(); y.recip(); x.powi(2);
        k.floor_divide(-2); k.modulo(-2); &k % -2;
        y.powf(&x); k.pow(3);
        y.ln(); y.ln_1p(); x.exp_m1();
        x.round_ties_even(); x.clamp(0.0, 1.0); x.is_sign_negative();
        x.is_nan(); x.is_infinite(); x.is_finite(); x.isclose(&y, 1e-5, 1e-8);
        x.eq(&y); x.ne(&y); x.lt(&y);
        x.le(&y); x.gt(&y); x.ge(&y);
        &m & x.gt(0.0); &m | x.gt(0.0); &m ^ x.gt(0.0); !&m;
        &k & 6; &k | 6; &k ^ 6; !&k;
        &k << 2; &k >> 1;
        z.re(); z.im(); z.arg();
        m.select(&x, 0.0);
        x.map(closure!(|a: f32| 2.0 * a));
        x.slice(s![1.., ..;-2])?; x.slice(s![0, NewAxis])?; x.slice(s![Ellipsis, 1])?;
        x.t(); x.matrix_transpose(); x.permute([1, 0])?; x.moveaxis(0, -1)?;
        x.t().reshape(REST); x.reshaped([3, REST])?;
        x.expand_dims(0)?; x.slice(s![..1])?.squeeze(0)?; x.flip(1)?; x.diagonal(1)?;
        v.broadcast_to([2, 3])?; &broadcast_arrays([&v, &x])[0];
        concat([&x, &y], 1); stack([&x, &y], 0); &x.unstack(0)?[1];
        x.roll(1, 1); x.tile([2, 1]); v.pad(&[(1, 2)], Pad::Edge);
        x.repeat(2, 1); x.repeat_each(&i, 1)?;
        x.take(&i, 1); x.take_along_axis(i.expand_dims(0)?, 1); x.gather([&i / 2, i.expr()]);
        x.compress(&m)?; &m.nonzero()?[1]; m.flatnonzero()?;
        x.sum(); x.sum_axis(0); x.sum_axis(keep([0, 1]));
        y.product(); x.mean(); x.var(0.0); x.std_axis(1, 1.0);
        x.min(); x.max(); x.argmin(); x.argmax();
        m.all(); m.any(); k.count_nonzero();
        (z.conj() * z.flip(0)?).sum_axis(-1);
        x.cumsum(1); x.cumprod(1); x.diff(-1);
        v.pad(&[(1, 0)], Pad::Constant(0.0)).cumsum(0);
        x.sort(-1); x.argsort(-1); x.sort_descending(-1);
        v.searchsorted(&x, Side::Left); k.isin(&i);
        k.unique_values()?; k.unique_counts()?.1;
        k.unique_all()?.inverse; k.unique_all()?.indices;
        i.bincount(4); x.histogram(4, -3.0..=5.0);
    }
    Ok((inputs, results))
}

#[kernel]
fn f(x: &[f32], out: &[Atomic<f32>]) {
    let (fixed, t) = (block::shared::<f32, 64>(), thread::local_x());
    fixed[t] = x[t % x.len()].abs();
    block::sync();
    let a = fixed[0];
    assert!(a >= 0.0);
    let is_whole = warp::ballot(a > 0.0) == u32::MAX;
    let a = warp::shuffle_down(a, 1);
    if !is_whole || !block::dynamic_shared::<f32>().is_empty() {
        println!("{a}");
    }
    if block::index_x() * block::size_x() + t < block::count_x() {
        out[0].fetch_add(a);
    }
}

pub(crate) fn the_manuals_other_spellings_work() -> Result<()> {
    let (dev, other, data) = (Device::auto()?, Device::cpu(), [1.0f32, -2.0, 3.0, 4.0, 5.0, -6.0]);
    let (x, i) = (Array::from_slice(&dev, [2, 3], &data)?, Array::from_slice(&dev, 3, &[2i64, 0, 2])?);
    let (v, m, mut y) = (x.slice(s![1])?, x.lt(0.0), Array::zeros_like(&x)?);
    y.assign(&x)?;
    y.slice_mut(s![0])?.assign(1.0)?;
    y.update(|y| y + &x)?;
    y.update(|y| m.select(0.0, y))?;
    assert_eq!(y.to_vec()?, [2.0, 0.0, 4.0, 8.0, 10.0, 0.0]);
    y.update(|y| y.scatter(&i, 1, &x))?;
    y.update(|y| y.scatter_add(&i, 1, &x))?;
    assert_eq!(y.to_vec()?, [-4.0, 0.0, 7.0, 10.0, 10.0, -8.0]);
    assert_eq!((x.shape().len(), x.len(), x.device().is_gpu()), (2, 6, dev.is_gpu()));
    assert_eq!((broadcast_shapes([x.shape(), v.shape()])?, x.sum().item()?), (vec![2, 3], 5.0));
    let _ = (f32::EPSILON, i8::MAX, f32::consts::PI, f32::consts::E, f32::INFINITY, f32::NAN);

    let (path, a) = (tempfile::NamedTempFile::new().unwrap().into_temp_path(), x.to_ndarray::<Ix2>()?);
    npy::write(&path, &x)?;
    assert_eq!(x.to_vec()?, data);
    let moved = x.copy_to(&other)?;
    for copy in [moved, npy::read::<f32>(&dev, &path)?, Array::from_ndarray(&dev, &a)?] {
        assert_eq!(copy.to_vec()?, data);
    }

    let (n, mut rng) = (6, Rng::seed(1));
    let made = [Array::<f32>::zeros(&dev, n)?, rng.uniform::<f32>(&dev, n)?, rng.normal::<f32>(&dev, n)?];
    assert_eq!(made.map(|made| made.len()), [n; 3]);
    y.assign(2.0 * &x + 1.0)?;
    assert_eq!(x.slice(s![.., 0])?.to_vec()?, [1.0, 4.0]);
    assert_eq!(zip((&x, &y)).map(closure!(|a: f32, b: f32| a * b)).sum().item()?, 187.0);
    assert_eq!(x.abs().reduce(0.0, closure!(|a: f32, b: f32| a.max(b))).item()?, 6.0);
    assert_eq!(x.scan(1, closure!(|a: f32, b: f32| a + b)).to_vec()?, [1.0, -1.0, 2.0, 4.0, 9.0, 3.0]);
    assert_eq!(v.argsort(0).to_vec()?, [2, 0, 1]);
    assert_eq!(v.sort_by_key(0, closure!(|a: f32| a.abs())).to_vec()?, [4.0, 5.0, -6.0]);

    f(Grid::new(2, 64), &x, &mut y)?;
    assert_eq!(y.to_vec()?[0], 5.0);
    assert_eq!(Grid::cover(n).inspect(|grid| f(grid, &x, &mut y))?.ptx().is_some(), dev.is_gpu());
    assert!(Device::cuda(0).is_ok() || !dev.is_gpu());
    assert!(cuprous::versioninfo().contains("cuprous"));
    dev.new_stream()?.sync()?;
    dev.sync()?;
    Ok(())
}
