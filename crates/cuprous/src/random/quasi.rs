//! Sobol's sequence.

use std::fmt;

use cuprous_cuda::libraries::rand;
use sobol::params::JoeKuoD6;

use super::Rng;
use super::generator::drawn;
use crate::array::{checked_len, positions};
use crate::error::driver;
use crate::{Array, Device, Error, Expr, Float, IntoExpr, Result, s};

/// As many as cuRAND has direction numbers for.
const MAX_DIMENSIONS: usize = 20_000;

/// Points that fill the unit cube more evenly than random ones: Sobol's sequence, with the direction numbers of Joe
/// and Kuo. They are the same on every device, and those of SciPy's `qmc.Sobol` without scrambling. Take them in
/// powers of two.
///
/// ```
/// use cuprous::{prelude::*, random::Sobol};
///
/// let points = Sobol::new(&Device::auto()?, 2)?.uniform::<f64>(4)?;
/// assert_eq!(points.to_vec()?, [0.0, 0.0, 0.5, 0.5, 0.75, 0.25, 0.25, 0.75]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Sobol {
    /// It is dropped before its queue.
    source: Source,
    /// The bits that are flipped in each dimension.
    shift: Array<u64>,
    next: u64,
}

enum Source {
    Gpu(rand::Generator),
    /// For each dimension, what each bit of a point's Gray code adds.
    Cpu(Array<u64>),
}

impl Sobol {
    /// The sequence from its first point, which is the origin. It has 1 to 20,000 `dimensions`.
    #[track_caller]
    pub fn new(dev: &Device, dimensions: usize) -> Result<Self> {
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            return Err(Error::setting(format_args!(
                "Sobol's sequence has 1 to {MAX_DIMENSIONS} dimensions, not {dimensions}"
            )));
        }
        let source = match dev.stream() {
            Some(stream) => Source::Gpu(rand::Generator::sobol(stream, dimensions).map_err(driver)?),
            None => {
                let table = if dimensions <= 1000 { JoeKuoD6::standard() } else { JoeKuoD6::extended() };
                let directions =
                    sobol::Sobol::<u64>::init_direction_vals::<u32>(dimensions, 64, &table).concat();
                Source::Cpu(Array::from_slice(dev, [dimensions, 64], &directions)?)
            }
        };
        Ok(Self { source, shift: Array::zeros(dev, dimensions)?, next: 0 })
    }

    /// As [`new`](Self::new), with a random digital shift. The points stay as even, and means over them are unbiased,
    /// so several seeds give an estimate of the error.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::Sobol;
    ///
    /// # let dev = Device::auto()?;
    /// // Each quarter still gets one of four points, but none is the origin.
    /// let points = Sobol::shifted(&dev, 1, 7)?.uniform::<f64>(4)?;
    /// let mut quarters = (4.0 * &points).cast::<i32>().to_vec()?;
    /// quarters.sort();
    /// assert_eq!(quarters, [0, 1, 2, 3]);
    /// assert!(points.min().item()? > 0.0);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn shifted(dev: &Device, dimensions: usize, seed: u64) -> Result<Self> {
        let plain = Self::new(dev, dimensions)?;
        Ok(Self { shift: Rng::seed(seed).integers(dev, dimensions, ..)?, ..plain })
    }

    /// Passes over that many points.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::Sobol;
    ///
    /// # let dev = Device::auto()?;
    /// let mut sobol = Sobol::new(&dev, 2)?;
    /// sobol.skip(2);
    /// assert_eq!(sobol.uniform::<f64>(2)?.to_vec()?, [0.75, 0.25, 0.25, 0.75]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn skip(&mut self, points: u64) {
        self.next = self.next.wrapping_add(points);
    }

    /// The next `points`, one in each row, with coordinates from 0 to below 1.
    #[track_caller]
    pub fn uniform<T: Float>(&mut self, points: usize) -> Result<Array<T>> {
        // Rounding, unlike dropping bits, could give 1.
        let digits = (1..).find(|&bits| T::of(1.0 + 0.5f64.powi(bits)) == T::of(1.0)).unwrap_or(1);
        ((self.fractions(points)? >> (64 - digits) as u64).cast::<f64>() * 0.5f64.powi(digits)).cast().eval()
    }

    /// The next `points`, with each coordinate taken to the standard normal distribution. The origin gives -8.2,
    /// which would spoil a mean: use [`shifted`](Self::shifted), or [`skip`](Self::skip) it.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::Sobol;
    ///
    /// # let dev = Device::auto()?;
    /// let x = Sobol::shifted(&dev, 1, 7)?.normal::<f64>(1024)?;
    /// assert!(x.mean().item()?.abs() < 0.01 && (x.std(0.0).item()? - 1.0).abs() < 0.01);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn normal<T: Float>(&mut self, points: usize) -> Result<Array<T>> {
        let centred = ((self.fractions(points)? >> 12).cast::<f64>() + 0.5) * 0.5f64.powi(51) - 1.0;
        (centred.erfinv() * std::f64::consts::SQRT_2).cast().eval()
    }

    /// The next `points`, with 64 bits after the point.
    #[track_caller]
    fn fractions(&mut self, points: usize) -> Result<Expr<'_, u64>> {
        let (dev, first, shape) = (self.shift.device(), self.next, [self.shift.len(), points]);
        checked_len(&shape)?;
        crate::device::capture::refuse(&"a draw of Sobol's points")?;
        let by_dimension = match &mut self.source {
            Source::Gpu(generator) => {
                // SAFETY: the generator is this queue's, and the array has room.
                drawn::<u64>(&dev, &shape, |start, len| unsafe { generator.points(first, start, len) })?
                    .into_expr()
            }
            Source::Cpu(directions) => {
                let index = positions(points).cast::<u64>() + first;
                let code = &index ^ (&index >> 1);
                let bits =
                    first.checked_add(points as u64).map_or(u64::BITS, |end| u64::BITS - end.leading_zeros());
                let term =
                    |bit: usize| (&code >> bit as u64 & 1) * directions.expr().slice(s![.., bit..bit + 1]);
                (1..bits as usize).fold(term(0), |sum, bit| sum ^ term(bit))
            }
        };
        self.next = first.wrapping_add(points as u64);
        Ok(by_dimension.t() ^ &self.shift)
    }
}

impl fmt::Debug for Sobol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Sobol({} dimensions from point {} on {})",
            self.shift.len(),
            self.next,
            self.shift.device()
        )
    }
}
