//! Reads [StableHLO](https://openxla.org/stablehlo), as JAX and Reactant print it, in short or generic syntax, and
//! writes it with [`export()`].
//!
//! A [`Module`] turns into the same expressions as Rust code does, so they fuse with it, and can be compiled and
//! differentiated. `docs/stablehlo.md` lists the operations and the limits.
//!
//! ```
//! use cuprous::prelude::*;
//! use cuprous::stablehlo::Module;
//!
//! let module: Module = "
//!     func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
//!       %0 = stablehlo.multiply %x, %x : tensor<3xf32>
//!       return %0 : tensor<3xf32>
//!     }"
//! .parse()?;
//!
//! let dev = Device::auto()?;
//! let x = Array::from_slice(&dev, 3, &[1.0f32, 2.0, 3.0])?;
//! let squares: Expr<f32> = module.call(&dev, x.expr())?;
//! assert_eq!(squares.sum().item()?, 14.0);
//! # Ok::<(), cuprous::Error>(())
//! ```

mod check;
mod export;
mod limits;
mod lower;
mod parse;
mod run;
mod syntax;
mod tensor;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use export::export;
use limits::MAX_TEXT_BYTES;
use syntax::{Functions, TensorType, ValueType, listed};

use crate::graph::Edge;
use crate::npy::{self, io_error, malformed};
use crate::tree::Flat;
use crate::{ArrayTree, Device, Error, ErrorKind, Result, Tree};

/// What the command needs.
pub(crate) mod command {
    pub use super::check::Verdict;
    pub use super::run::{Outcome, run_module};
    pub use super::tensor::Tensor;
}

/// Functions, one of which is `main`. It comes from [`read`], or from [`str::parse`].
///
/// Each constant goes to a device when it is first used there, and stays for as long as the module does.
pub struct Module {
    functions: Functions,
    path: Option<PathBuf>,
}

/// The module in the text file at `path`.
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("negate.mlir");
/// let text = "
///     func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
///       %0 = stablehlo.negate %x : tensor<2xf32>
///       return %0 : tensor<2xf32>
///     }";
/// std::fs::write(&path, text).unwrap();
/// let x = Array::from_slice(&dev, 2, &[1.0f32, -2.0])?;
/// let y: Expr<f32> = cuprous::stablehlo::read(&path)?.call(&dev, x.expr())?;
/// assert_eq!(y.to_vec()?, [-1.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Io`] if the file cannot be read. [`ErrorKind::Format`], with a line and a column, for a syntax error, an
/// operation or a type that is not supported, or a module beyond the limits.
pub fn read(path: impl AsRef<Path>) -> Result<Module> {
    let path = path.as_ref();
    let functions = functions_in(path).map_err(|cause| npy::failure("read", path, cause))?;
    Ok(Module { functions, path: Some(path.into()) })
}

fn functions_in(path: &Path) -> Result<Functions> {
    let (metadata, mut bytes) = (path.metadata().map_err(io_error)?, Vec::new());
    npy::require_file(&metadata).map_err(io_error)?;
    if metadata.len() > MAX_TEXT_BYTES {
        return Err(malformed(format_args!("a module has {} GiB at most", MAX_TEXT_BYTES >> 30)));
    }
    File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)).map_err(io_error)?;
    if bytes.starts_with(b"ML\xefR") {
        return Err(malformed(
            "it is MLIR bytecode: save the text instead, such as JAX's `exported.mlir_module()`",
        ));
    }
    parse::parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

impl FromStr for Module {
    type Err = Error;

    /// As [`read`], from the text itself.
    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { functions: parse::parse(text)?, path: None })
    }
}

impl Module {
    /// The results of `main`, as expressions. Nothing runs until they are evaluated.
    ///
    /// The leaves of `inputs` are its arguments, in order, and those of `O` its results. A `Vec` in `O` takes all that
    /// are left. StableHLO's tuples are flattened, and its tokens left out. Constants go to `dev`.
    ///
    /// # Errors
    /// [`ErrorKind::Mismatch`] if the inputs or `O` do not have the types of `main`. [`ErrorKind::Format`], with a line
    /// and a column, for an operation that does not fit its operands or its declared types, and for a `check`, which
    /// only `cuprous run` carries out.
    #[track_caller]
    pub fn call<'a, O>(&self, dev: &Device, inputs: impl Tree<Exprs: 'a>) -> Result<O>
    where
        O: Tree<Exprs = O, Arrays: ArrayTree<Exprs<'a> = O> + 'a>,
    {
        let leaves = self.results(dev, &Flat::of(&inputs))?.into_iter().map(Ok).collect();
        let results = Flat { leaves, lens: Vec::new() }.into_exprs::<O>();
        self.require_results(&Flat::of(&results)).map(|()| results)
    }

    fn results(&self, dev: &Device, inputs: &Flat) -> Result<Vec<Edge>> {
        let inputs = inputs.edges()?;
        self.require_count(inputs.len())?;
        for (n, (input, ty)) in inputs.iter().zip(self.parameters()).enumerate() {
            require_type(n, input, &ty, &"the input")?;
        }
        lower::lower(&self.functions, dev, inputs, None).map_err(|cause| self.failure(cause))
    }

    /// The tensors that `main` takes, and those that it gives.
    fn signature(&self) -> [Vec<TensorType>; 2] {
        let main = &self.functions["main"];
        [&main.body.params, &main.body.results]
            .map(|values| ValueType::tensors(&main.types_of(values)).into_iter().cloned().collect())
    }

    fn parameters(&self) -> Vec<TensorType> {
        let [parameters, _] = self.signature();
        parameters
    }

    fn require_count(&self, inputs: usize) -> Result<()> {
        let parameters = self.parameters();
        if inputs == parameters.len() {
            return Ok(());
        }
        let (count, types) = (parameters.len(), listed(&parameters));
        Err(Error::new(
            ErrorKind::Mismatch,
            format!("`main` takes {count} inputs ({types}), but got {inputs}"),
        ))
    }

    #[track_caller]
    fn require_results(&self, taken: &Flat) -> Result<()> {
        let [_, results] = self.signature();
        if taken.leaves.len() == results.len() && taken.leaves.iter().all(Result::is_ok) {
            return Ok(());
        }
        Err(Error::mismatch(format_args!(
            "`main` gives ({}), which is not the type asked for",
            listed(&results)
        )))
    }

    fn failure(&self, cause: Error) -> Error {
        match &self.path {
            Some(path) => npy::failure("run", path, cause),
            None => cause,
        }
    }
}

/// Passes the `input` for the parameter `n`.
fn require_type(n: usize, input: &Edge, wanted: &TensorType, name: &dyn fmt::Display) -> Result<()> {
    let found = TensorType::of(input);
    if found == *wanted {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Mismatch, format!("`main` takes {wanted} as input {n}, but {name} is {found}")))
}

/// Shows the types that `main` takes and gives.
impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [parameters, results] = self.signature();
        write!(f, "Module(({}) -> ({}))", listed(&parameters), listed(&results))
    }
}
