//! Linear algebra, transforms, sparse matrices and Sobol's points, against NumPy and SciPy.

use cuprous::archive::Contents;
use cuprous::fft::Norm;
use cuprous::linalg::{Diagonal, MatrixNorm, Mode, Triangle};
use cuprous::prelude::*;
use cuprous::random::Sobol;
use cuprous::sparse::Csr;
use cuprous::{Result, complex, npz};

use crate::values::results;

const COMPARE: &str = "
import scipy.io, scipy.linalg, scipy.signal, scipy.sparse, scipy.stats
results = dict(np.load('results.npz'))
names = vars(np) | {'scipy': scipy} | {name: results.pop(name) for name in 'abhrsvz'}
assert results
for code, found in results.items():
    np.testing.assert_allclose(found, eval(code, names), rtol=1e-9, atol=1e-11, err_msg=code)
    assert found.shape == np.shape(eval(code, names)), code
scipy.io.mmwrite('theirs.mtx', scipy.sparse.coo_array(names['h'][0]), symmetry='hermitian')
";

pub(crate) fn libraries_give_scipys_values() -> Result<()> {
    let (dev, directory, mut rng) = (Device::auto()?, tempfile::tempdir().unwrap(), Rng::seed(1));
    let mut draw =
        |shape: &[usize]| complex(rng.normal::<f64>(&dev, shape)?, rng.normal::<f64>(&dev, shape)?).eval();
    let (a, b, v, z) = (draw(&[2, 5, 5])?, draw(&[5, 3])?, draw(&[5])?, draw(&[3, 6, 7])?);
    let (root, r) = (a.matmul(a.conj().matrix_transpose()), z.re().eval()?);
    let (h, s) = eval((&root + root.conj().matrix_transpose(), r.gt(0.5).select(&z, 0.0).slice(s![0])))?;
    let sparse = Csr::from_dense(&s)?;
    sparse::mmwrite(directory.path().join("ours.mtx"), &sparse.to_coo()?)?;
    let image = r.expand_dims(0)?;
    let contents = results! { Contents::new();
        "a" &a; "b" &b; "h" &h; "r" &r; "s" &s; "v" &v; "z" &z;
        "a @ b" a.matmul(&b); "dot(b.T, a)" linalg::dot(b.t(), &a); "vdot(z, z[::-1])" linalg::vdot(&z, z.flip(0)?);
        "kron(b, a)" linalg::kron(&b, &a); "outer(b, v)" linalg::outer(&b, &v); "linalg.trace(z, offset=2)" linalg::trace(&z, 2);
        "tensordot(b, a, (0, 1))" linalg::tensordot(&b, &a, 0, 1);
        "einsum('...ij,jk,i->k...', a, b, v)" linalg::einsum("...ij,jk,i->k...", [&a, &b, &v]);
        "einsum('bii,Aj', a, b)" linalg::einsum("bii,Aj", [&a, &b]);
        "linalg.norm(z)" linalg::norm(&z); "linalg.vector_norm(z, ord=3, axis=(0, 2))" linalg::vector_norm(&z, 3.0, [0, 2]);
        "linalg.matrix_norm(z, ord=1)" linalg::matrix_norm(&z, MatrixNorm::One)?;
        "linalg.matrix_norm(z, ord='nuc')" linalg::matrix_norm(&z, MatrixNorm::Nuclear)?;
        "linalg.solve(a, b)" linalg::solve(&a, &b)?; "linalg.solve(a, v)" linalg::solve(&a, &v)?; "linalg.inv(a)" linalg::inv(&a)?;
        "linalg.det(a)" linalg::det(&a)?; "linalg.slogdet(a)[0]" linalg::slogdet(&a)?.0; "linalg.slogdet(a)[1]" linalg::slogdet(&a)?.1;
        "scipy.linalg.lu(b)[2]" linalg::lu_factor(&b)?.u(); "linalg.cholesky(h)" linalg::cholesky(&h)?;
        "abs(linalg.qr(z)[1])" linalg::qr(&z, Mode::Reduced)?.1.abs(); "linalg.svdvals(z)" linalg::svdvals(&z)?;
        "linalg.eigvalsh(a)" linalg::eigvalsh(&a)?; "abs(linalg.eigh(h)[1])" linalg::eigh(&h)?.1.abs();
        "linalg.lstsq(b, v)[0]" linalg::lstsq(&b, &v, None)?.x; "linalg.lstsq(b.T, v[:3])[0]" linalg::lstsq(b.t(), v.slice(s![..3])?, None)?.x;
        "scipy.linalg.solve_triangular(a[0], b)" linalg::solve_triangular(a.slice(s![0])?, &b, Triangle::Upper, Diagonal::Stored)?;
        "fft.fftn(z, axes=(0, 2))" fft::fft(&z, [0, 2])?; "fft.ifft(z, axis=1, norm='ortho')" z.ifft(1, Norm::Ortho);
        "fft.rfftn(r, axes=(2, 1), norm='forward')" r.rfft([2, 1], Norm::Forward);
        "fft.irfftn(z, (3, 6, 12), (0, 1, 2))" fft::irfft(&z, [0, 1, 2], 12)?; "fft.irfft(z, 15, 1)" fft::irfft(&z, 1, 15)?;
        "fft.fftshift(z, (1, 2))" fft::fftshift(&z, [1, 2]); "fft.rfftfreq(7, 0.3)" fft::rfftfreq::<f64>(&dev, 7, 0.3)?;
        "scipy.sparse.csc_array(s).indptr" sparse.to_csc()?.indptr(); "scipy.io.mmread('ours.mtx').toarray()" &s;
        "s @ s.T" sparse.matmul_sparse(&sparse.t().to_csr()?)?.to_dense();
        "scipy.signal.correlate(r, r[:, :2, :3], 'valid')" nn::Conv::new().forward(&image, image.slice(s![.., .., ..2, ..3])?).squeeze(0);
        "scipy.stats.qmc.Sobol(1100, scramble=False).random(64)" Sobol::new(&dev, 1100)?.uniform::<f64>(64)?;
    };
    npz::write(directory.path().join("results.npz"), &contents?)?;
    super::python(COMPARE, directory.path());
    let theirs = sparse::mmread::<cuprous::Complex<f64>>(&dev, directory.path().join("theirs.mtx"))?;
    assert!(theirs.to_dense().isclose(h.slice(s![0])?, 1e-14, 0.0).all().item()?);
    Ok(())
}
