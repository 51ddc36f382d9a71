//! Wakes tasks when the GPU has passed their events.
//!
//! One thread polls them all. A callback from the driver would hold its stream up, and may not use CUDA.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::task::Waker;
use std::time::Duration;

use cuprous_cuda::Event;

use super::lock;
use crate::{Error, ErrorKind, Result};

/// The pause between polls doubles from the first to the second, until there is a new alarm.
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];
/// The thread ends after this long without an alarm.
const PATIENCE: Duration = Duration::from_secs(1);

/// Dropping it calls it off.
pub(super) struct Alarm {
    event: Arc<Event>,
    waker: Waker,
    has_rung: AtomicBool,
}

struct Watcher {
    alarms: Vec<Weak<Alarm>>,
    thread: Option<std::thread::Thread>,
    has_news: bool,
}

static WATCHER: Mutex<Watcher> = Mutex::new(Watcher { alarms: Vec::new(), thread: None, has_news: false });

impl Alarm {
    pub(super) fn set(event: Arc<Event>, waker: Waker) -> Result<Arc<Self>> {
        let (alarm, mut watcher) = (Arc::new(Self { event, waker, has_rung: false.into() }), lock(&WATCHER));
        match &watcher.thread {
            Some(thread) => thread.unpark(),
            None => {
                let started = std::thread::Builder::new().name("cuprous-events".into()).spawn(watch);
                let refused = |cause| {
                    Error::new(ErrorKind::Io, format!("cannot start the thread that watches events: {cause}"))
                };
                watcher.thread = Some(started.map_err(refused)?.thread().clone());
            }
        }
        watcher.alarms.push(Arc::downgrade(&alarm));
        watcher.has_news = true;
        Ok(alarm)
    }

    pub(super) fn will_wake(&self, waker: &Waker) -> bool {
        !self.has_rung.load(Ordering::Acquire) && self.waker.will_wake(waker)
    }
}

fn watch() {
    let (mut alarms, mut pause) = (Vec::<Weak<Alarm>>::new(), PAUSES[0]);
    loop {
        std::thread::park_timeout(if alarms.is_empty() && pause > PAUSES[0] { PATIENCE } else { pause });
        let mut watcher = lock(&WATCHER);
        let was_idle = alarms.is_empty() && pause > PAUSES[0];
        pause = if std::mem::take(&mut watcher.has_news) { PAUSES[0] } else { PAUSES[1].min(2 * pause) };
        alarms.append(&mut watcher.alarms);
        if was_idle && alarms.is_empty() {
            watcher.thread = None;
            return;
        }
        // A waker may set another alarm at once.
        drop(watcher);
        let stays = |alarm: Arc<Alarm>| {
            // The task meets any error again when it polls.
            let is_pending = matches!(alarm.event.is_done(), Ok(false));
            if !is_pending {
                alarm.has_rung.store(true, Ordering::Release);
                alarm.waker.wake_by_ref();
            }
            is_pending
        };
        // One task's panic must not leave the others asleep.
        alarms.retain(|alarm| {
            catch_unwind(AssertUnwindSafe(|| alarm.upgrade().is_some_and(stays))).unwrap_or(false)
        });
    }
}
