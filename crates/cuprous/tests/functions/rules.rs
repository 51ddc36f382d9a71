//! Every derivative rule, against finite differences.

use cuprous::fft::Norm;
use cuprous::linalg::{Diagonal, Triangle};
use cuprous::prelude::*;
use cuprous::sparse::Coo;
use cuprous::{Complex, Pad, Result, complex, cond, for_loop};

use crate::differences::{E, check};

crate::cases![
    real_functions,
    special_functions,
    functions_of_two,
    operators,
    complex_functions,
    complex_parts,
    views,
    joins,
    reductions,
    scans_and_sorts,
    lookups,
    scatters,
    products,
    sparse_products,
    convolutions,
    pooling_and_normalising,
    transforms,
    solvers,
    branches,
    loops,
];

/// Checks each function of the `$x`, which have those shapes.
macro_rules! checks {
    ($dev:ident, [$($x:ident: $shape:expr),*] in $range:expr; $($f:expr),* $(,)?) => {
        checks!(@all $dev, [$($x),*], &[$(&$shape),*], $range; $($f),*)
    };
    (@all $dev:ident, $names:tt, $shapes:expr, $range:expr; $($f:expr),*) => {
        $(check($dev, stringify!($f), $shapes, $range, &|all| {
            let $names = all else { unreachable!("there is one for each shape") };
            $f
        })?;)*
    };
}

type Z<'a> = Expr<'a, Complex<f64>>;

fn parts(z: Z) -> E {
    stack([z.re(), z.im()], 0)
}

fn ints<'a, const N: usize>(dev: &Device, shape: [usize; N], values: &[i64]) -> Result<Expr<'a, i64>> {
    Ok(Array::from_slice(dev, shape, values)?.into_expr())
}

fn real_functions(dev: &Device) -> Result<()> {
    checks!(dev, [x: [3]] in -0.9..0.9;
        x.exp(), x.exp2(), x.exp_m1(), x.ln_1p(), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.sinh(), x.cosh(),
        x.tanh(), x.asinh(), x.atanh(), x.abs(), x.relu(), -x, x.recip(), x.powi(3), x.powi(-2), x.powi(1), x.powi(0) * x, x.cbrt(), x.conj());
    checks!(dev, [x: [3]] in 1.2..4.0; x.ln(), x.log2(), x.log10(), x.sqrt(), x.acosh(), x.fract(),
        x * (x.floor() + x.ceil() + x.trunc() + x.round() + x.round_ties_even() + x.sign() + x.signum()), x.nextafter(9.0),
        x * x.cast::<i32>().cast::<f64>());
    Ok(())
}

fn special_functions(dev: &Device) -> Result<()> {
    checks!(dev, [x: [3]] in 0.2..0.8; x.exp10(), x.rsqrt(), x.sinpi(), x.cospi(), x.erf(), x.erfc(), x.erfinv(),
        (x * 4.0).gamma(), (x - 3.0).lgamma());
    Ok(())
}

fn functions_of_two(dev: &Device) -> Result<()> {
    checks!(dev, [x: [2, 3], y: [3]] in 1.2..3.0; x.powf(y), x.log(y), x.hypot(y), (-x).atan2(y), x.logaddexp(y), (x - y).sigmoid(), (x * 5.0).modulo(-y),
        x * x.floor_divide(y), x.copysign(y - 2.0), x.maximum(y), x.minimum(y), x.maximum(x) * y, x.clamp(y - 0.3, y + 0.3), x.mul_add(y, x));
    Ok(())
}

fn operators(dev: &Device) -> Result<()> {
    checks!(dev, [x: [2, 1, 3], y: [4, 1]] in 0.5..2.0; x + y, x - y, x * y, x / y, (x * 5.0) % y, x.gt(y).select(x * 2.0, y * y));
    Ok(())
}

fn complex_functions(dev: &Device) -> Result<()> {
    let functions: [(_, fn(&Z<'static>) -> Z<'static>); 24] = [
        ("exp", Z::exp),
        ("exp2", Z::exp2),
        ("exp_m1", Z::exp_m1),
        ("ln", Z::ln),
        ("log2", Z::log2),
        ("log10", Z::log10),
        ("ln_1p", Z::ln_1p),
        ("sin", Z::sin),
        ("cos", Z::cos),
        ("tan", Z::tan),
        ("asin", Z::asin),
        ("acos", Z::acos),
        ("atan", Z::atan),
        ("sinh", Z::sinh),
        ("cosh", Z::cosh),
        ("tanh", Z::tanh),
        ("asinh", Z::asinh),
        ("acosh", Z::acosh),
        ("atanh", Z::atanh),
        ("sqrt", Z::sqrt),
        ("recip", Z::recip),
        ("sign", Z::sign),
        ("powi", |z| z.powi(3)),
        ("powf", |z| z.powf(z.conj())),
    ];
    for (name, f) in functions {
        check(dev, name, &[&[2, 4]], -0.8..0.8, &|x| {
            parts(f(&complex(x[0].slice(s![0]), x[0].slice(s![1]))))
        })?;
    }
    Ok(())
}

fn complex_parts(dev: &Device) -> Result<()> {
    checks!(dev, [x: [3], y: [2, 3]] in -2.0..2.0; complex(x, y).abs(), complex(x, y).arg(), complex(x, y).norm_sqr(),
        parts(complex(x, y) * complex(y, 1.0) / complex(0.5, x) - x.cast::<Complex<f64>>()), parts(-complex(x, y).conj() * 3.0),
        complex(x, y).exp().cast::<f64>(), parts(complex(x, y).mean_axis(0)), parts(complex(x, y).product_axis(1)), parts(complex(x, y).cumprod(1)));
    Ok(())
}

fn views(dev: &Device) -> Result<()> {
    checks!(dev, [x: [4, 5, 5]] in -1.0..1.0;
        x.t(), x.permute([1, 2, 0]), x.flip([0, 2]), x.slice(s![1..3, 2, ..]), x.slice(s![..;3, ..;-2, 1..;2]), x.slice(s![-1, NewAxis, 4..5, ..;-1]),
        x.slice(s![2..2]).sum() + x.slice(s![0, 0, 0]), x.slice(s![.., ..1]).broadcast_to([2, 4, 3, 5]), x.reshape([10, REST]).t().reshape(REST),
        x.diagonal(1), x.flip(1).diagonal(-2).slice(s![.., ..;2]), x.tril(0), x.slice(s![..;9, ..;9]));
    Ok(())
}

fn joins(dev: &Device) -> Result<()> {
    checks!(dev, [x: [2, 3], y: [2, 3]] in -1.0..1.0; concat([x, y, x], 1), stack([x, y], -1), concat([x, y].repeat(6), 0), (x * y).roll(1, 1),
        (x * y).pad(&[(1, 0), (2, 2)], Pad::Constant(1.0)), (x * y).pad(&[(1, 2), (2, 4)], Pad::Reflect), (x * y).diff(1));
    Ok(())
}

fn reductions(dev: &Device) -> Result<()> {
    checks!(dev, [x: [2, 3, 3]] in 0.5..1.5; x.sum(), x.sum_axis([0, 2]), x.mean_axis(keep(1)), x.max_axis(1), x.min(), x.max_axis(keep([0, 2])),
        x.product_axis([0, -1]), x.product_axis(keep(1)), concat([x, x], 1).max_axis(1), linalg::norm(x), x.slice(s![..0]).product() * x,
        x.exp() / x.exp().sum_axis(keep(-1)));
    Ok(())
}

fn scans_and_sorts(dev: &Device) -> Result<()> {
    checks!(dev, [x: [3, 5]] in 0.5..1.5; x.cumsum(0), x.cumsum(1), x.cumprod(1), x.sort(0), x.sort_descending(1), x.top_k(2, 1).0,
        parts(complex(x, x * x).sort(1)));
    Ok(())
}

fn lookups(dev: &Device) -> Result<()> {
    let (at, rows) = (ints(dev, [2, 2], &[2, -1, 0, 2])?, ints(dev, [3, 2], &[0, 0, 3, -1, 1, 2])?);
    checks!(dev, [x: [3, 4]] in -1.0..1.0; x.take(&at, 0), x.t().take(&at, 1) * x.take(1, 0).sum(), x.take_along_axis(&rows, 1),
        x.slice(s![..1]).take_along_axis(&rows, 1), x.gather([&at, &at.t()]));
    Ok(())
}

fn scatters(dev: &Device) -> Result<()> {
    let (at, rows) = (ints(dev, [3], &[2, -1, 0])?, ints(dev, [3, 3], &[0, 0, 2, -1, 1, 2, 1, 0, 2])?);
    checks!(dev, [x: [3, 3], v: [3, 3]] in -1.0..1.0; x.scatter_add(&at, 0, v), x.scatter(&at, 1, v), x.scatter(&at, 0, v.sum()),
        x.scatter(1, 0, v.slice(s![0])), x.scatter_along_axis(&rows, 1, v), x.scatter_add_along_axis(&rows, 0, v.slice(s![..1])));
    Ok(())
}

fn products(dev: &Device) -> Result<()> {
    checks!(dev, [a: [2, 3], b: [3]] in -1.0..1.0; a.matmul(b), b.matmul(a.t()), b.matmul(b) * a, linalg::outer(a, b));
    // On a GPU, only large products go to the library.
    let n = if dev.is_gpu() { 72 } else { 16 };
    checks!(dev, [a: [2, n, n + 1], b: [n + 1, n]] in -0.3..0.3; a.matmul(b), b.matmul(a), a.matmul(stack([b, &b.sin()], 0)),
        linalg::einsum("bij,jk->kbi", [a, b]), parts(complex(a, a * a).matmul(complex(b * b, b))));
    Ok(())
}

fn sparse_products(dev: &Device) -> Result<()> {
    let entries =
        [(0, 1, Complex::new(2.0, 1.0)), (1, 0, Complex::new(-1.0, 0.5)), (1, 2, Complex::new(0.0, 3.0))];
    let coo = Coo::from_triplets(dev, [2, 3], &entries)?;
    let (csr, csc) = (coo.to_csr()?, coo.to_csc()?);
    checks!(dev, [x: [3, 2]] in -1.0..1.0; parts(csr.matmul(complex(x, x * x))), parts(csc.matmul(complex(x, x * x))), parts(coo.matmul(complex(x, x * x))));
    Ok(())
}

fn convolutions(dev: &Device) -> Result<()> {
    let conv = nn::Conv::new().stride([2, 1]).padding(1).dilation([1, 2]).groups(2);
    checks!(dev, [x: [2, 4, 5, 5], w: [2, 2, 2, 2]] in -1.0..1.0; conv.forward(x, w));
    checks!(dev, [x: [2, 5, 3], w: [4, 2, 3]] in -1.0..1.0; nn::Conv::new().channels_last().forward(x, w));
    Ok(())
}

fn pooling_and_normalising(dev: &Device) -> Result<()> {
    checks!(dev, [x: [2, 2, 4, 5]] in -1.0..1.0; nn::Pool::max(2).forward(x), nn::Pool::max(3).stride(2).padding(1).forward(x),
        nn::Pool::mean([2, 3]).stride(1).padding(1).forward(x));
    checks!(dev, [x: [3, 2, 4], scale: [2], bias: [2]] in -1.0..1.0; {
        let (y, mean, variance) = nn::BatchNorm::new().forward(x, scale, bias);
        y * (mean + variance).sum()
    });
    Ok(())
}

fn transforms(dev: &Device) -> Result<()> {
    checks!(dev, [x: [3, 4, 5]] in -1.0..1.0; parts(complex(x, x * x).fft([0, 2], Norm::Backward)), parts(x.ifft(0, Norm::Ortho)),
        parts(x.rfft([0, 1], Norm::Backward)), parts(x.rfft(2, Norm::Forward)), complex(x, x * x).irfft([0, 1], 6, Norm::Backward),
        complex(x, x * x).irfft([1, 2], 7, Norm::Ortho));
    Ok(())
}

fn solvers(dev: &Device) -> Result<()> {
    let eye = (Array::<f64>::eye(dev, [3, 3], 0)? * 4.0).eval()?;
    checks!(dev, [a: [2, 3, 3], b: [3, 2]] in -1.0..1.0; (a + &eye).solve(b), (a.slice(s![0]) + &eye).solve(a) * b.sum(), (a + &eye).solve(b.slice(s![.., 0])),
        (a + &eye).solve_triangular(b, Triangle::Lower, Diagonal::Stored), a.solve_triangular(b, Triangle::Upper, Diagonal::Unit),
        (a + &eye).cholesky().matmul(b), parts(complex(a + &eye, a * a).solve(complex(b, 1.0))),
        parts((complex(a, a * a).matmul(complex(a, -(a * a)).matrix_transpose()) + eye.cast::<Complex<f64>>()).cholesky()) * b.sum());
    Ok(())
}

fn branches(dev: &Device) -> Result<()> {
    for limit in [-9.0, 9.0] {
        checks!(dev, [x: [3], y: [3]] in 0.5..1.5; cond(x.sum().gt(limit), || x.ln() * y, || x.exp()), {
            let (a, count) = cond(x.sum().gt(limit), || (cond(y.sum().gt(0.0), || x * y, || -y), 2.into_expr()), || (y.sin(), 3.into_expr()));
            a * count.cast::<f64>()
        });
    }
    Ok(())
}

fn loops(dev: &Device) -> Result<()> {
    checks!(dev, [x: [4, 3], w: [3, 3]] in -1.0..1.0; for_loop(4, w.slice(s![0]), |i, h| (h.matmul(w) + x.take(i, 0)).tanh()), {
        let start = (Expr::zeros([4, 3]), Expr::full(3, 0.5), w.sum());
        for_loop(4, start, |i, (all, h, scale)| (all.scatter(&i, 0, &h * &scale), (h.roll(1, 0) * x.take(i, 0)).sin(), scale)).0
    }, for_loop(3, x, |i, x| for_loop(2, x, |j, x| cond((&i + j).eq(1), || x.matmul(w), || x.sin()))), for_loop(0, x * 2.0, |_, x| x * w.sum()));
    Ok(())
}
