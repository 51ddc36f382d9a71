//! Profiles, traces and spans.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuprous::Result;
use cuprous::prelude::*;
use cuprous::profile::{self, Profile, Row, Timer};
use serde_json::Value;
use tracing::span::{Attributes, Id, Record};

use crate::message;
use crate::support::count_down;

crate::cases![
    rows_have_names_lines_calls_and_bytes,
    libraries_graphs_and_other_threads_show,
    a_trace_keeps_any_name,
    a_profile_that_fails_leaves_room_for_the_next,
    work_and_ranges_are_spans,
];

fn row<'p>(profile: &'p Profile, name: &str) -> &'p Row {
    profile
        .rows()
        .iter()
        .find(|row| row.name().starts_with(name))
        .unwrap_or_else(|| panic!("no {name} in\n{profile}"))
}

pub(crate) fn rows_have_names_lines_calls_and_bytes(dev: &Device) -> Result<()> {
    let (line, profile) = Profile::record(dev, || {
        let mut x = Array::from_slice(dev, 1000, &[9; 1000])?;
        for _ in 0..3 {
            count_down(Grid::cover(100), &mut x.slice_mut(s![..100])?)?;
        }
        for _ in 0..2 {
            (x.slice(s![1..])? * x.slice(s![..-1])? + x.slice(s![0])?).eval()?;
        }
        x.abs().sum().item().map(|_| line!())
    })?;
    let figures = |name| (row(&profile, name).calls(), row(&profile, name).bytes());
    assert_eq!(
        ["copy to device", "count_down", "elementwise(mul, add)", "sum(abs)", "copy to host"].map(figures),
        [(1, 4000), (3, 1200), (2, 2 * (4000 + 3996)), (1, 4004), (1, 4)],
        "{profile}"
    );
    let place = row(&profile, "sum").location().unwrap();
    assert_eq!((place.file(), place.line()), (file!(), line));
    assert!(
        profile.rows().is_sorted_by(|a, b| a.time() >= b.time())
            && row(&profile, "count_down").time() > Duration::ZERO
    );
    assert_eq!(profile.timer() == Timer::Clock, !dev.is_gpu());
    assert!(profile.to_string().contains(&format!("sum(abs)  at {}:{line}", file!())), "{profile}");
    Ok(())
}

fn libraries_graphs_and_other_threads_show(dev: &Device) -> Result<()> {
    let (mut x, other) = (Array::<f32>::ones(dev, [128, 128])?, dev.new_stream()?);
    let mut graph = dev.capture(&mut x, |x| x.update(|x| x + 1.0))?;
    let ((), profile) = Profile::record(dev, || {
        x.matmul(&x).eval().and_then(|_| graph.replay(&mut x))?;
        std::thread::scope(|scope| scope.spawn(|| x.sqrt().eval_on(&other).map(drop)).join().unwrap())
    })?;
    assert_eq!(
        ["matmul", "replay", "elementwise(sqrt)"].map(|name| row(&profile, name).calls()),
        [1; 3],
        "{profile}"
    );
    Ok(())
}

fn a_trace_keeps_any_name(dev: &Device) -> Result<()> {
    const NAME: &str = "\"}]\\ \n\0 Çağrı 🦀";
    let ((), profile) = Profile::record(dev, || {
        let _range = profile::range(NAME);
        count_down(Grid::cover(1), &mut Array::from_slice(dev, 1, &[1])?).and_then(|()| dev.sync())
    })?;
    let folder = tempfile::tempdir().unwrap();
    profile.write_trace(folder.path().join("trace.json"))?;
    assert!(message(profile.write_trace(folder.path())).contains("cannot write a trace to"));
    let trace: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let span = |name: &str, process: u64| {
        let own = events
            .iter()
            .find(|own| own["name"] == name && own["pid"] == process && own["ph"] == "X")
            .unwrap();
        assert!(events.iter().any(|title| title["name"] == "thread_name" && title["tid"] == own["tid"]));
        let start = own["ts"].as_f64().unwrap();
        start..start + own["dur"].as_f64().unwrap()
    };
    let (range, launch, kernel) = (span(NAME, 1), span("count_down", 1), span("count_down", 2));
    assert!(range.start <= launch.start && launch.end <= range.end && !kernel.is_empty());
    Ok(())
}

fn a_profile_that_fails_leaves_room_for_the_next(dev: &Device) -> Result<()> {
    assert!(message(dev.profile(|| dev.profile(|| Ok(())))).contains("while another is being recorded"));
    assert!(
        message(dev.profile(|| count_down(Grid::cover(1), &mut Array::zeros(dev, 1)?))).contains("is spent")
    );
    let ((), empty) = Profile::record(dev, || Ok(()))?;
    assert!(empty.rows().is_empty() && empty.to_string().lines().count() == 2, "{empty}");
    Ok(())
}

/// Notes each span's name, and that of its field `name`.
#[derive(Clone, Default)]
struct Listener(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Listener {
    fn enabled(&self, metadata: &tracing::Metadata) -> bool {
        metadata.target().starts_with("cuprous")
    }

    fn new_span(&self, span: &Attributes) -> Id {
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            self.0
                .lock()
                .unwrap()
                .extend((field.name() == "name").then(|| format!("{} {value:?}", span.metadata().name())));
        });
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[kernel]
fn seen_only_here(x: &mut [i32]) {
    x[0] = 1;
}

fn work_and_ranges_are_spans(dev: &Device) -> Result<()> {
    let (listener, mut x) = (Listener::default(), Array::zeros(dev, 1)?);
    tracing::subscriber::with_default(listener.clone(), || {
        let _range = profile::range("step");
        seen_only_here(Grid::new(1, 1), &mut x)
    })?;
    assert_eq!(
        *listener.0.lock().unwrap(),
        ["range \"step\"", "compile \"seen_only_here\"", "work \"seen_only_here\""]
    );
    Ok(())
}
