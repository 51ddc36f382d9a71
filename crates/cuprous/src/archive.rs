//! Files that hold several arrays, each with a name and a type of its own.
//!
//! [`npz`](crate::npz) opens an [`Archive`] and writes [`Contents`], and so does `safetensors`, with the Cargo
//! feature of that name.
//!
//! ```
//! use cuprous::archive::Contents;
//! use cuprous::npz;
//! use cuprous::prelude::*;
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("model.npz");
//! let dev = Device::auto()?;
//! let (weights, steps) = (Array::<f32>::ones(&dev, [2, 3])?, Array::full(&dev, [], 7i64)?);
//! npz::write(&path, &Contents::new().with("weights", 2.0 * &weights)?.with("steps", &steps)?)?;
//!
//! let mut saved = npz::open(&path)?;
//! assert_eq!(saved.names(), ["steps", "weights"]);
//! assert_eq!(saved.read::<f32>(&dev, "weights")?.to_vec()?, [2.0; 6]);
//! # Ok::<(), cuprous::Error>(())
//! ```

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use cuprous_compiler::build::Layout;

use crate::array::Strided;
use crate::graph::{self, Edge};
use crate::npy::{Casting, Elements, Reader, malformed};
use crate::tree::{Flat, visit};
use crate::{Array, ArrayTree, Device, Error, ErrorKind, IntoExpr, Result, Scalar};

/// How many of a file's names an error lists.
const NAMES_SHOWN: usize = 12;

/// An open file of arrays. Only those that are asked for are read.
///
/// ```
/// use cuprous::npz;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("data.npz");
/// # npz::write(&path, &cuprous::archive::Contents::new().with("counts", Array::full(&dev, 2, 7i64)?)?)?;
/// let mut saved = npz::open(&path)?; // It has "counts", which is two sevens of `i64`.
/// assert_eq!(saved.read::<i64>(&dev, "counts")?.to_vec()?, [7, 7]);
/// assert!(saved.read::<f32>(&dev, "counts").is_err());
/// assert_eq!(saved.read_as::<f32>(&dev, "counts")?.to_vec()?, [7.0, 7.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Archive {
    path: PathBuf,
    /// Sorted.
    names: Vec<String>,
    format: Box<dyn Format>,
}

pub(crate) trait Format: Send + Sync {
    /// `name` is one of the file's.
    fn reader(&mut self, name: &str) -> Result<Reader<'_>>;
}

impl Archive {
    pub(crate) fn new(path: &Path, mut names: Vec<String>, format: impl Format + 'static) -> Self {
        names.sort();
        Self { path: path.into(), names, format: Box::new(format) }
    }

    /// The names of its arrays, sorted.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The array called `name`, whose elements must be of type `T`.
    ///
    /// # Errors
    /// [`ErrorKind::Format`] if there is none, or it is damaged or holds another type.
    pub fn read<T: Scalar>(&mut self, dev: &Device, name: &str) -> Result<Array<T>> {
        self.load(name, |reader| reader.load(dev, Casting::Refused, ""))
    }

    /// As [`read`](Self::read), with each element [cast](Array::cast) to `T`. Complex numbers stay complex.
    pub fn read_as<T: Scalar>(&mut self, dev: &Device, name: &str) -> Result<Array<T>> {
        self.load(name, |reader| reader.load(dev, Casting::Allowed, ""))
    }

    /// Overwrites each array of `tree` with the one of its name: see [`Contents::with_tree`]. After an error in the file,
    /// none has changed.
    ///
    /// ```
    /// use cuprous::archive::Contents;
    /// use cuprous::npz;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("checkpoint.npz");
    /// let mut state = (Array::<f32>::ones(&dev, 2)?, Array::full(&dev, [], 7i64)?);
    /// npz::write(&path, &Contents::new().with_tree(&state)?)?;
    /// state.0.assign(f32::NAN)?;
    /// npz::open(&path)?.read_into(&mut state)?;
    /// assert_eq!(state.0.to_vec()?, [1.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::Format`] if one is missing or damaged, or has another type or shape.
    pub fn read_into(&mut self, tree: &mut impl ArrayTree) -> Result<()> {
        let (names, mut targets) = (names_in(tree), Vec::new());
        visit(tree, &mut |array, element| targets.push((array.clone(), element)));
        let read = |(name, (target, element)): (&String, &(Strided, &'static Layout))| {
            let wanted = Edge::read(target.clone(), element);
            self.load(name, |reader| match reader.load_untyped(target.buffer.device())? {
                found if found.is_like(&wanted) => Ok(found),
                found => Err(malformed(format_args!(
                    "it is {}, not {}",
                    found.description(),
                    wanted.description()
                ))),
            })
        };
        let found = names.iter().zip(&targets).map(read).collect::<Result<Vec<_>>>()?;
        targets
            .iter()
            .zip(found)
            .try_for_each(|((target, _), found)| graph::assign(&[(target.storage(), found)]))
    }

    fn load<R>(&mut self, name: &str, load: impl FnOnce(Reader) -> Result<R>) -> Result<R> {
        let array = match self.names.binary_search_by(|own| own.as_str().cmp(name)) {
            Ok(_) => self.format.reader(name).and_then(load),
            Err(_) => {
                let (shown, rest) = self.names.split_at(self.names.len().min(NAMES_SHOWN));
                let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
                Err(malformed(format_args!("it has only {shown:?}{more}")))
            }
        };
        let path = self.path.display();
        array.map_err(|cause| Error::new(cause.kind(), format!("cannot read {name:?} from {path}: {cause}")))
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Archive").field("path", &self.path).field("names", &self.names).finish()
    }
}

/// Named arrays that have been copied to the host, to be written as one file.
#[derive(Default)]
pub struct Contents(pub(crate) BTreeMap<String, Elements>);

impl Contents {
    /// No arrays yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Waits for an array, a view or an expression, and adds a copy of it.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidSetting`] if the name is taken, and any error in computing `x`.
    #[track_caller]
    pub fn with<'a, T: Scalar>(
        self,
        name: impl Into<String>,
        x: impl IntoExpr<'a, Elem = T>,
    ) -> Result<Self> {
        self.with_elements(name.into(), Elements::of(&x.into_expr())?)
    }

    /// Adds each array of `tree` under the names of its fields and positions, as in `layers.0.bias`.
    ///
    /// ```
    /// use cuprous::archive::Contents;
    /// use cuprous::npz;
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("model.npz");
    /// #[derive(Tree)]
    /// struct Layer<A> {
    ///     weight: A,
    ///     bias: A,
    /// }
    ///
    /// let layers = vec![Layer { weight: Array::<f32>::ones(&dev, [2, 2])?, bias: Array::zeros(&dev, 2)? }];
    /// npz::write(&path, &Contents::new().with_tree(&layers)?)?;
    /// assert_eq!(npz::open(&path)?.names(), ["0.bias", "0.weight"]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn with_tree(self, tree: &impl ArrayTree) -> Result<Self> {
        let mut arrays = names_in(tree).into_iter().zip(Flat::of(&tree.exprs()).edges()?);
        arrays.try_fold(self, |all, (name, array)| all.with_elements(name, Elements::of_any(&array)?))
    }

    fn with_elements(mut self, name: String, elements: Elements) -> Result<Self> {
        if self.0.contains_key(&name) {
            return Err(Error::new(
                ErrorKind::InvalidSetting,
                format!("two arrays cannot both be called {name:?}"),
            ));
        }
        self.0.insert(name, elements);
        Ok(self)
    }
}

fn names_in(tree: &impl ArrayTree) -> Vec<String> {
    let mut names = Vec::new();
    tree.__names("", &mut names);
    names
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.0.iter().map(|(name, elements)| (name, &elements.shape))).finish()
    }
}
