//! What a launch did, and whether that is what native Rust did.

use std::fmt;

use cuprous_compiler::ir::Constant;
use serde::{Deserialize, Serialize};

/// The messages whose numbers std and cuprous share. Of the others, only the line is compared.
const WITH_VALUES: [&str; 5] = ["index out of bounds", "range ", "slice index", "assertion `left", "check "];

/// How a launch ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The name and the items of each output.
    Finished(Vec<(String, Vec<Constant>)>),
    /// The failure that it reported.
    Failed(Failure),
}

/// A thread's panic or failed check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// See [`Run::rank`](crate::inputs::Run::rank).
    pub thread: usize,
    /// In the program's file. A panic inside a library has none.
    pub line: Option<u32>,
    /// What it said.
    pub message: String,
}

/// The native outcome, in digests, so that thousands of programs take little room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Expected {
    /// No thread panicked.
    Finished(u32),
    /// A device may report any thread that panicked.
    Failed {
        /// For the report.
        first: Failure,
        /// For each thread from the first that panicked to the last, the digest of its panic, or 0.
        digests: Vec<u8>,
    },
}

/// A hash of our own, since records outlive any one release of std's hasher.
pub fn digest(words: impl IntoIterator<Item = u64>) -> u32 {
    let step = |state: u64, word: u64| {
        let state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 29)
    };
    (step(words.into_iter().fold(1, step), 0) >> 32) as u32
}

fn results_digest(results: &[(String, Vec<Constant>)]) -> u32 {
    digest(results.iter().flat_map(|(_, items)| items).map(|item| item.bits()))
}

impl Failure {
    fn digest(&self, line: Option<u32>) -> u8 {
        let has_values = WITH_VALUES.iter().any(|opening| self.message.starts_with(opening));
        let words = self.message.split(|c: char| !c.is_ascii_digit() && c != '-');
        let values = words.filter_map(|word| word.parse::<i128>().ok()).filter(|_| has_values);
        (digest(values.map(|value| value as u64).chain(line.map(u64::from))) % 255 + 1) as u8
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = self.line.map_or("in a library".to_owned(), |line| format!("at line {line}"));
        write!(f, "thread {} fails {place} with {:?}", self.thread, self.message)
    }
}

impl Expected {
    /// From what native threads wrote, and their panics in order of rank.
    pub fn new(results: &[(String, Vec<Constant>)], panics: &[Failure]) -> Self {
        let Some(first) = panics.first() else { return Self::Finished(results_digest(results)) };
        let mut digests = Vec::new();
        for panic in panics {
            digests.resize(panic.thread - first.thread, 0);
            digests.push(panic.digest(panic.line));
        }
        Self::Failed { first: first.clone(), digests }
    }

    /// How `found` differs, if it does. `good` is an outcome known to be right, which has the details that
    /// digests lack.
    pub fn difference(&self, found: &Outcome, good: Option<&Outcome>) -> Option<String> {
        match (self, found, good) {
            (Self::Finished(digest), Outcome::Finished(results), _) if *digest == results_digest(results) => {
                None
            }
            (Self::Finished(_), Outcome::Finished(results), Some(Outcome::Finished(good))) => {
                results.iter().zip(good).find_map(|((name, items), (_, good))| {
                    let (at, (item, good)) = items.iter().zip(good).enumerate().find(|(_, (a, b))| a != b)?;
                    Some(format!("item {at} of the allocation of `{name}` is {item}, not {good}"))
                })
            }
            (Self::Finished(_), Outcome::Finished(_), _) => Some("the outputs differ".to_owned()),
            (Self::Finished(_), Outcome::Failed(failure), _) => {
                Some(format!("{failure}, but natively none does"))
            }
            (Self::Failed { first, .. }, Outcome::Finished(_), _) => {
                Some(format!("no thread fails, but natively {first}"))
            }
            (_, Outcome::Failed(failure), Some(Outcome::Failed(good))) if failure.thread == good.thread => {
                (failure != good).then(|| format!("{failure}, but it should be that {good}"))
            }
            (Self::Failed { first, digests }, Outcome::Failed(failure), _) => {
                let native = failure.thread.checked_sub(first.thread).and_then(|later| digests.get(later));
                let agrees = [failure.line, None].iter().any(|&line| native == Some(&failure.digest(line)));
                (!agrees).then(|| {
                    format!("{failure}, which natively it does not; there the first is that {first}")
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(thread: usize, line: u32, index: u64) -> Failure {
        let message = format!("index out of bounds: the len is 4 but the index is {index}");
        Failure { thread, line: Some(line), message }
    }

    #[test]
    fn a_failure_must_be_that_threads_own() {
        let expected = Expected::new(&[], &[failure(2, 7, 4), failure(5, 8, 9)]);
        let agrees = |found| expected.difference(&Outcome::Failed(found), None).is_none();
        assert!(agrees(failure(2, 7, 4)) && agrees(failure(5, 8, 9)));
        for wrong in [failure(1, 7, 4), failure(3, 7, 4), failure(5, 7, 9), failure(5, 8, 9 + (1 << 32))] {
            assert!(!agrees(wrong));
        }
        assert!(expected.difference(&Outcome::Finished(Vec::new()), None).is_some());
    }

    #[test]
    fn outputs_must_have_the_same_bits() {
        let results = |item: f32| vec![("out".to_owned(), vec![Constant::from(item)])];
        let (expected, good) = (Expected::new(&results(0.0), &[]), Outcome::Finished(results(0.0)));
        assert_eq!(expected.difference(&good, None), None);
        for good in [None, Some(&good)] {
            assert!(expected.difference(&Outcome::Finished(results(-0.0)), good).is_some());
            assert!(expected.difference(&Outcome::Failed(failure(0, 1, 4)), good).is_some());
        }
    }
}
