//! Runs a program as plain Rust, one thread after another.

use std::cell::RefCell;
use std::ops::Index;
use std::panic::{self, AssertUnwindSafe};

use random_kernels::generate::Program;
use random_kernels::inputs::Run;
use random_kernels::memory::Pools;
use random_kernels::outcome::{Expected, Failure, Outcome};

use crate::{Native, Number};

thread_local! {
    /// While a program's thread runs, its panic goes here: the file, the line and the message.
    static CAUGHT: RefCell<Option<Option<(String, u32, String)>>> = const { RefCell::new(None) };
}

/// What `cuprous::thread` and `cuprous::block` would say, and the phase.
#[allow(missing_docs, reason = "the names are cuprous's")]
pub struct Thread {
    pub global_x: usize,
    pub global_y: usize,
    pub local_x: usize,
    pub local_y: usize,
    pub count_x: usize,
    pub count_y: usize,
    pub size_x: usize,
    pub round: usize,
    /// Whether this is the phase that fills the tile.
    pub fills: bool,
}

/// The kernel's parameters, and then the tile. Each method takes the next.
pub struct Words<'a>(std::slice::Iter<'a, u64>);

impl<'a> Words<'a> {
    fn word(&mut self) -> usize {
        *self.0.next().expect("the program takes what its signature says") as usize
    }

    /// A number.
    pub fn scalar<T: Number>(&mut self) -> T {
        T::from_word(self.word() as u64)
    }

    /// # Safety
    /// The next parameter is a slice of `T`.
    pub unsafe fn slice<T>(&mut self) -> &'a [T] {
        // SAFETY: the caller vouches for the type, and `run` keeps the memory.
        unsafe { std::slice::from_raw_parts(self.word() as *const T, self.word()) }
    }

    /// # Safety
    /// The next parameter is a mutable slice of `T`.
    pub unsafe fn output<T>(&mut self) -> &'a mut [T] {
        // SAFETY: the caller vouches for the type, and `run` keeps the memory for one thread at a time.
        unsafe { std::slice::from_raw_parts_mut(self.word() as *mut T, self.word()) }
    }

    /// # Safety
    /// The next parameter is a view of `T`.
    pub unsafe fn view<T>(&mut self) -> Matrix<T> {
        let first = self.word() as *const T;
        Matrix {
            first,
            shape: [self.word(), self.word()],
            strides: [self.word() as isize, self.word() as isize],
        }
    }
}

/// Stands in for `NdRef`, which the host cannot index.
pub struct Matrix<T> {
    first: *const T,
    shape: [usize; 2],
    strides: [isize; 2],
}

impl<T> Matrix<T> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// Apart from `index`, so that the panic does not claim a line of the program.
    fn offset(&self, at: [usize; 2]) -> isize {
        let shape = self.shape;
        assert!(
            at[0] < shape[0] && at[1] < shape[1],
            "index out of bounds: the shape is {shape:?} but the index is {at:?}"
        );
        at[0] as isize * self.strides[0] + at[1] as isize * self.strides[1]
    }
}

impl<T> Index<[usize; 2]> for Matrix<T> {
    type Output = T;
    fn index(&self, at: [usize; 2]) -> &T {
        // SAFETY: the view lies in its pool, and the coordinates in the view.
        unsafe { &*self.first.offset(self.offset(at)) }
    }
}

/// Keeps programs' panics off the screen.
pub(crate) fn catch_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        CAUGHT.with_borrow_mut(|caught| match (caught, info.location()) {
            (Some(caught), Some(at)) => {
                let payload = info.payload();
                let text = payload
                    .downcast_ref::<String>()
                    .map(|text| &**text)
                    .or(payload.downcast_ref::<&str>().copied());
                *caught = Some((at.file().to_owned(), at.line(), text.unwrap_or_default().to_owned()));
            }
            _ => usual(info),
        });
    }));
}

/// A program as rustc compiled it.
pub(crate) struct Reference<'a> {
    pub(crate) native: Native,
    pub(crate) pools: &'a Pools<'a>,
}

impl Reference<'_> {
    pub(crate) fn panics(&self, run: &Run) -> bool {
        !self.run(run, self.pools.outputs(run).bytes_mut(), 1).is_empty()
    }

    /// With the outputs, if no thread panics.
    pub(crate) fn expected(&self, run: &Run) -> (Expected, Option<Outcome>) {
        let mut outputs = self.pools.outputs(run);
        let panics = self.run(run, outputs.bytes_mut(), usize::MAX);
        let results = self.pools.results(run, outputs.bytes());
        (Expected::new(&results, &panics), panics.is_empty().then_some(Outcome::Finished(results)))
    }

    /// Gives the first `most` panics. A block stops after a phase that had one.
    fn run(&self, run: &Run, outputs: &mut [u8], most: usize) -> Vec<Failure> {
        let signature = self.pools.signature;
        let ([size_x, size_y], [across, down]) =
            (signature.threads.map(|n| n as usize), run.blocks.map(|n| n as usize));
        let mut tile = vec![0u64; size_x * size_y];
        let mut words =
            self.pools.words(run, self.pools.memory.bytes().as_ptr() as u64, outputs.as_mut_ptr() as u64);
        words.extend([tile.as_mut_ptr() as u64, tile.len() as u64]);

        let (mut panics, own_file) = (Vec::new(), format!("{}.rs", Program::name(signature.seed)));
        for block in 0..across * down {
            let earlier = panics.len();
            for phase in 0..(2 * signature.rounds).max(1) {
                for local in 0..tile.len() {
                    let (local_x, local_y) = (local % size_x, local / size_x);
                    let thread = Thread {
                        global_x: block % across * size_x + local_x,
                        global_y: block / across * size_y + local_y,
                        local_x,
                        local_y,
                        count_x: across * size_x,
                        count_y: down * size_y,
                        size_x,
                        round: phase / 2,
                        fills: phase % 2 == 0,
                    };
                    CAUGHT.set(Some(None));
                    // SAFETY: the words were laid out from the signature that the program was written for.
                    let _ = panic::catch_unwind(AssertUnwindSafe(|| unsafe {
                        (self.native)(&thread, Words(words.iter()))
                    }));
                    if let Some((file, line, message)) = CAUGHT.take().flatten() {
                        let line = (file == own_file).then_some(line);
                        panics.push(Failure { thread: block * tile.len() + local, line, message });
                        if panics.len() == most {
                            return panics;
                        }
                    }
                }
                if panics.len() > earlier {
                    break;
                }
            }
        }
        panics
    }
}
