//! A profile's timeline, in Chrome's trace event format.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tinyjson::JsonValue;

use super::Profile;

#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) name: String,
    pub(super) track: Track,
    /// From the start of the profile.
    pub(super) time: Range<Duration>,
    /// The name that the GPU has for it.
    pub(super) kernel: Option<String>,
    pub(super) location: Option<&'static Location<'static>>,
    pub(super) bytes: u64,
}

/// A line of the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Track {
    Thread(u64),
    Queue(u64),
    /// By CUPTI's numbers.
    Stream(u32),
}

/// The format has only processes and their threads.
const HOST: f64 = 1.0;
const DEVICE: f64 = 2.0;

impl Track {
    pub(super) fn this_thread() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        thread_local!(static NUMBER: u64 = COUNT.fetch_add(1, Ordering::Relaxed));
        Self::Thread(NUMBER.with(|number| *number))
    }

    fn process_and_name(self) -> (f64, String) {
        match self {
            Self::Thread(n) => (HOST, format!("thread {n}")),
            Self::Queue(n) => (DEVICE, format!("queue {n}")),
            Self::Stream(n) => (DEVICE, format!("stream {n}")),
        }
    }
}

/// Perfetto drops a span that overlaps another on its line, unless one holds the other as on a thread. A GPU may start a
/// kernel just before the last has ended.
pub(super) fn part_overlaps(spans: &mut [Span]) {
    spans.sort_by_key(|span| (span.track, span.time.start));
    for n in 1..spans.len() {
        let (track, start, earlier) = (spans[n].track, spans[n].time.start, &mut spans[n - 1]);
        if earlier.track == track && !matches!(track, Track::Thread(_)) {
            earlier.time.end = earlier.time.end.min(start);
        }
    }
}

fn object<'k>(members: impl IntoIterator<Item = (&'k str, JsonValue)>) -> JsonValue {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<HashMap<_, _>>().into()
}

fn text(text: &str) -> JsonValue {
    text.to_owned().into()
}

pub(super) fn write(profile: &Profile, file: impl Write) -> io::Result<()> {
    let tracks = Vec::from_iter(profile.spans.iter().map(|span| span.track).collect::<BTreeSet<_>>());
    // Perfetto takes the threads' numbers to be unique among all processes, and apart from theirs.
    let thread = |track: Track| 10.0 + tracks.partition_point(|&other| other < track) as f64;
    let title = |kind, process: f64, thread: f64, name: &str| {
        let args = object([("name", text(name))]);
        object([
            ("ph", text("M")),
            ("name", text(kind)),
            ("pid", process.into()),
            ("tid", thread.into()),
            ("args", args),
        ])
    };
    let processes =
        [(HOST, "host"), (DEVICE, &profile.device)].map(|(own, name)| title("process_name", own, own, name));
    let threads = tracks.iter().map(|&track| {
        let (process, name) = track.process_and_name();
        title("thread_name", process, thread(track), &name)
    });
    let spans = profile.spans.iter().map(|Span { name, track, time, kernel, location, bytes }| {
        let microseconds = |time: Duration| JsonValue::from(time.as_nanos() as f64 / 1e3);
        let args = [
            kernel.as_deref().map(|kernel| ("kernel", text(kernel))),
            location.map(|location| ("at", location.to_string().into())),
            (*bytes > 0).then(|| ("bytes", (*bytes as f64).into())),
        ];
        object([
            ("ph", text("X")),
            ("name", text(name)),
            ("pid", track.process_and_name().0.into()),
            ("tid", thread(*track).into()),
            ("ts", microseconds(time.start)),
            ("dur", microseconds(time.end - time.start)),
            ("args", object(args.into_iter().flatten())),
        ])
    });
    let mut file = BufWriter::new(file);
    for (n, event) in processes.into_iter().chain(threads).chain(spans).enumerate() {
        file.write_all(if n == 0 { b"{\"traceEvents\":[\n" } else { b",\n" })?;
        event.write_to(&mut file)?;
    }
    file.write_all(b"\n]}\n").and_then(|()| file.flush())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_threads_spans_stay_overlapping() {
        let given = [
            (Track::Stream(1), 5, 9),
            (Track::Thread(0), 0, 9),
            (Track::Stream(1), 0, 6),
            (Track::Thread(0), 2, 3),
            (Track::Stream(2), 1, 2),
        ];
        let mut spans = given.map(|(track, start, end)| {
            let time = Duration::from_secs(start)..Duration::from_secs(end);
            Span { name: String::new(), track, time, kernel: None, location: None, bytes: 0 }
        });
        part_overlaps(&mut spans);
        assert_eq!(spans.map(|span| span.time.end.as_secs()), [9, 3, 5, 9, 2]);
    }
}
