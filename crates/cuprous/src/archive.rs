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

use crate::npy::{Casting, Elements, Reader, malformed};
use crate::{Array, Device, Error, ErrorKind, IntoExpr, Result, Scalar};

/// How many of a file's names an error lists.
const NAMES_SHOWN: usize = 12;

/// An open file of arrays. Only those that are asked for are read.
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
        self.load(dev, name, Casting::Refused)
    }

    /// As [`read`](Self::read), with each element [cast](Array::cast) to `T`. Complex numbers stay complex.
    pub fn read_as<T: Scalar>(&mut self, dev: &Device, name: &str) -> Result<Array<T>> {
        self.load(dev, name, Casting::Allowed)
    }

    fn load<T: Scalar>(&mut self, dev: &Device, name: &str, casting: Casting) -> Result<Array<T>> {
        let array = match self.names.binary_search_by(|own| own.as_str().cmp(name)) {
            Ok(_) => self.format.reader(name).and_then(|reader| reader.load(dev, casting, "")),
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
        mut self,
        name: impl Into<String>,
        x: impl IntoExpr<'a, Elem = T>,
    ) -> Result<Self> {
        let name = name.into();
        if self.0.contains_key(&name) {
            return Err(Error::new(
                ErrorKind::InvalidSetting,
                format!("two arrays cannot both be called {name:?}"),
            ));
        }
        self.0.insert(name, Elements::of(&x.into_expr())?);
        Ok(self)
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.0.iter().map(|(name, elements)| (name, &elements.shape))).finish()
    }
}
