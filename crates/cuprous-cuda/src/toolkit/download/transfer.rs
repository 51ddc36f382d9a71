//! Downloads a wheel, going on from where an earlier try or process stopped, and checks its hash.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
#[cfg(windows)]
use sha2::Digest;

use super::index::{Index, Link};
use crate::toolkit::INDEX_VARIABLE;
use crate::toolkit::cache::unwritable;
use crate::toolkit::wheel::Wheel;
use crate::{Finding, notify};

/// How many tries in a row may get no further. The pause between them doubles.
const TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// The largest pinned wheel has a third of this.
const MAX_BYTES: u64 = 2 << 30;

enum Failure {
    Network(ureq::Error),
    Disk(io::Error),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        Self::Network(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

/// Gives the file in `scratch`. Messages name the `destination`.
pub(super) fn download(
    index: &Index,
    wheel: &Wheel,
    destination: &Path,
    scratch: &Path,
) -> Result<PathBuf, Finding> {
    let (title, version) = (wheel.library.title(), wheel.version);
    notify(format_args!("downloading {title} {version} from {} to {}", index.shown(), destination.display()));
    let explain = |failure| match failure {
        Failure::Network(error) => index.failure(wheel, &error.to_string()),
        Failure::Disk(error) => unwritable(scratch)(error),
    };
    let link = persist(|| 0, || Ok(index.link(wheel)?)).map_err(explain)?;
    let link =
        link.ok_or_else(|| index.failure(wheel, &format!("its page does not list {}", wheel.files[0].0)))?;

    let path = scratch.join(link.name);
    let len = || path.metadata().map_or(0, |file| file.len());
    let mut is_resumed = len() > 0;
    loop {
        persist(len, || append(index, &link, &path, title)).map_err(explain)?;
        let found = sha256(&path).map_err(unwritable(scratch))?;
        if link.hashes.contains(&found.as_str()) {
            return Ok(path);
        }
        fs::remove_file(&path).map_err(unwritable(scratch))?;
        // The fault may lie in what an earlier process left.
        if !std::mem::take(&mut is_resumed) {
            let cause = format!(
                "{} from {} has the SHA-256 {found}, and not {}",
                link.name,
                index.shown(),
                link.hashes[0]
            );
            let fix = format!("try again, or name another index in {INDEX_VARIABLE}; nothing was installed");
            return Err(Finding::new("wrong-hash", cause, fix));
        }
    }
}

/// Repeats `attempt` while the network may be at fault. One that takes `progress` further than ever does not count.
fn persist<T>(progress: impl Fn() -> u64, attempt: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
    let (mut furthest, mut failures) = (progress(), 0);
    loop {
        match attempt() {
            Err(Failure::Network(error)) if may_pass(&error) => {
                failures = if progress() > furthest { 0 } else { failures + 1 };
                furthest = furthest.max(progress());
                if failures == TRIES {
                    return Err(Failure::Network(error));
                }
                std::thread::sleep(FIRST_PAUSE * (1 << failures) / 2);
            }
            outcome => return outcome,
        }
    }
}

fn may_pass(error: &ureq::Error) -> bool {
    use ureq::Error::*;
    match error {
        StatusCode(status) => matches!(status, 408 | 429 | 500..),
        // TLS reports a bad certificate so.
        Io(error) => error.kind() != io::ErrorKind::InvalidData,
        _ => matches!(error, Timeout(_) | HostNotFound | ConnectionFailed | Protocol(_)),
    }
}

/// Adds the rest of the file to what `path` has of it.
fn append(index: &Index, link: &Link, path: &Path, title: &'static str) -> Result<(), Failure> {
    let mut file = File::options().create(true).truncate(false).write(true).open(path)?;
    let had = file.seek(io::SeekFrom::End(0))?;
    let request = index.agent.get(&link.url);
    let response =
        match if had > 0 { request.header("Range", format!("bytes={had}-")) } else { request }.call() {
            // There is no more.
            Err(ureq::Error::StatusCode(416)) if had > 0 => return Ok(()),
            response => response?,
        };
    // A server may ignore the range. One that sends another part than was asked for is caught by the hash.
    let start = if response.status() == 206 { had } else { 0 };
    file.set_len(start)?;
    file.seek(io::SeekFrom::Start(start))?;

    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
    );
    let bar = response
        .body()
        .content_length()
        .map_or_else(ProgressBar::no_length, |rest| ProgressBar::new(start.saturating_add(rest)));
    let bar = bar
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(title)
        .with_position(start);
    let body = response.into_body().into_with_config().limit(MAX_BYTES.saturating_sub(start)).reader();
    let (mut body, mut buffer) =
        (bar.with_finish(ProgressFinish::AndClear).wrap_read(body), vec![0; 1 << 18]);
    loop {
        match body.read(&mut buffer).map_err(ureq::Error::from)? {
            0 => return Ok(()),
            len => file.write_all(&buffer[..len])?,
        }
    }
}

fn sha256(path: &Path) -> io::Result<String> {
    // TLS brings `ring` along, whose assembly is quick even in a debug build.
    #[cfg(unix)]
    let mut hasher = ring::digest::Context::new(&ring::digest::SHA256);
    #[cfg(windows)]
    let mut hasher = sha2::Sha256::new();
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 1 << 18]);
    while let len @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..len]);
    }
    #[cfg(unix)]
    let digest = hasher.finish().as_ref().to_vec();
    #[cfg(windows)]
    let digest = hasher.finalize();
    Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}
