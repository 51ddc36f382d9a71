//! CUPTI, which tells when the GPU itself started and ended each kernel and copy.

pub(super) mod sys;

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{LazyLock, Mutex};

use sys::*;

use super::handles::Owned;
use crate::error::report_from_drop;
use crate::sys::Context;
use crate::toolkit::{self, IfAbsent, Library};
use crate::{Error, Result, lock};

const BUFFER_WORDS: usize = 1 << 18;
const MAX_ACTIVITIES: usize = 1 << 22;
/// PyTorch's profiler takes the other two.
const OUR_LABELS: CUpti_ExternalCorrelationKind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2;

/// Labels are only recorded along with the calls of the driver and the runtime.
const KINDS: [CUpti_ActivityKind; 7] = [
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_DRIVER,
    CUPTI_ACTIVITY_KIND_RUNTIME,
    CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
];

/// Something that a GPU did.
#[derive(Debug)]
pub struct Activity {
    /// The name of the kernel, or `copy` or `fill`.
    pub name: String,
    /// Of a copy or a fill.
    pub bytes: Option<u64>,
    /// Its GPU's ordinal.
    pub gpu: usize,
    /// CUPTI's number for its stream.
    pub stream: u32,
    /// In nanoseconds from the start of the tracer.
    pub time: Range<u64>,
    /// What its thread had [pushed](push_label) when it was queued.
    pub label: Option<u64>,
}

/// CUPTI's numbers for calls tie the activities to the labels.
#[derive(Default)]
struct Collected {
    activities: Vec<(u32, Activity)>,
    labels: HashMap<u32, u64>,
    lost: usize,
}

static COLLECTED: LazyLock<Mutex<Collected>> = LazyLock::new(Mutex::default);
/// The buffers that CUPTI has.
static LENT: Mutex<Vec<Vec<u64>>> = Mutex::new(Vec::new());

/// Records the activities of the whole process until it is dropped. There must be only one at a time.
pub struct Tracer {
    start: u64,
    /// CUPTI has only one, which tells us and other profilers that it is taken.
    _subscriber: Owned<CUpti_SubscriberHandle>,
}

impl Tracer {
    /// `None` if this machine has no CUPTI. It is not downloaded.
    pub fn start() -> Result<Option<Self>> {
        let loaded = toolkit::load(Library::Cupti, IfAbsent::Leave)
            .map_err(|finding| Error::Toolkit(finding.into()))?;
        if loaded.is_none() {
            return Ok(None);
        }
        *lock(&COLLECTED) = Collected::default();
        // SAFETY: the callbacks have the header's types, and the output is a live field.
        unsafe {
            let subscriber = Owned::new(|new| cuptiSubscribe(new, ignore, null_mut()), cuptiUnsubscribe)?;
            cuptiActivityRegisterCallbacks(lend, take_back)?;
            let mut tracer = Self { start: 0, _subscriber: subscriber };
            KINDS.into_iter().try_for_each(|kind| cuptiActivityEnable(kind))?;
            cuptiGetTimestamp(&mut tracer.start).map(|()| Some(tracer))
        }
    }

    /// The activities that have ended, and how many records were lost.
    pub fn finish(self) -> Result<(Vec<Activity>, usize)> {
        let mut dropped = 0;
        // SAFETY: the output is a live local, and null stands for the queue of all records.
        unsafe {
            cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)?;
            cuptiActivityGetNumDroppedRecords(Context::NULL, 0, &mut dropped)?;
        }
        let Collected { activities, labels, lost } = std::mem::take(&mut *lock(&COLLECTED));
        // One that has not ended has no times.
        let whole = activities.into_iter().filter(|(_, own)| own.time.end >= self.start.max(own.time.start));
        let finish = |(call, own): (u32, Activity)| Activity {
            time: own.time.start.saturating_sub(self.start)..own.time.end - self.start,
            label: labels.get(&call).copied(),
            ..own
        };
        Ok((whole.map(finish).collect(), lost + dropped))
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        // SAFETY: these take only constants.
        let stopped = unsafe {
            let disabled = KINDS.map(|kind| cuptiActivityDisable(kind));
            disabled
                .into_iter()
                .collect::<Result<()>>()
                .and(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        };
        // It also comes here if CUPTI never started.
        report_from_drop("stop CUPTI", if self.start == 0 { Ok(()) } else { stopped });
    }
}

/// Labels the work that this thread queues until [`pop_label`]. A tracer must have started.
pub fn push_label(label: u64) -> Result<()> {
    // SAFETY: it takes only numbers.
    unsafe { cuptiActivityPushExternalCorrelationId(OUR_LABELS, label) }
}

/// Undoes this thread's last [`push_label`].
pub fn pop_label() -> Result<()> {
    // SAFETY: the output is a live temporary.
    unsafe { cuptiActivityPopExternalCorrelationId(OUR_LABELS, &mut 0) }
}

extern "system" fn ignore(_: *mut c_void, _: c_int, _: u32, _: *const c_void) {}

/// # Safety
/// The outputs are writable.
unsafe extern "system" fn lend(buffer: *mut *mut u8, bytes: *mut usize, most_records: *mut usize) {
    let mut own = vec![0u64; BUFFER_WORDS];
    let words = own.as_mut_ptr();
    lock(&LENT).push(own);
    // SAFETY: CUPTI vouches for the outputs. Zero records stands for as many as fit.
    unsafe { (*buffer, *bytes, *most_records) = (words.cast(), 8 * BUFFER_WORDS, 0) };
}

/// # Safety
/// The first `used` bytes of `buffer` are records.
unsafe extern "system" fn take_back(_: Context, _: u32, buffer: *mut u8, _: usize, used: usize) {
    let (mut collected, mut record) = (lock(&COLLECTED), null_mut());
    // SAFETY: CUPTI vouches for the buffer, and gives an error after its last record.
    unsafe {
        while cuptiActivityGetNextRecord(buffer, used, &mut record).is_ok() {
            collected.add(record);
        }
    }
    // It may be one that an earlier profiler lent.
    lock(&LENT).retain(|own| own.as_ptr().cast() != buffer.cast_const());
}

impl Collected {
    /// # Safety
    /// `record` is one of CUPTI's.
    unsafe fn add(&mut self, record: *const CUpti_Activity) {
        macro_rules! activity {
            ($type:ident, |$own:ident| $name:expr, $bytes:expr) => {{
                let $own = $type::read(record);
                let (gpu, stream, time) = ($own.deviceId as usize, $own.streamId, $own.start..$own.end);
                (
                    $own.correlationId,
                    Activity { name: $name.into(), bytes: $bytes, gpu, stream, time, label: None },
                )
            }};
        }
        if self.activities.len().max(self.labels.len()) >= MAX_ACTIVITIES {
            self.lost += 1;
            return;
        }
        // SAFETY: each record is read as its kind, and a kernel's name is null or terminated.
        let activity = unsafe {
            let text = |name: *const c_char| {
                if name.is_null() { c"kernel" } else { CStr::from_ptr(name) }.to_string_lossy()
            };
            match *record {
                CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL => activity!(Kernel, |own| text(own.name), None),
                CUPTI_ACTIVITY_KIND_MEMCPY => activity!(Memcpy, |own| "copy", Some(own.bytes)),
                CUPTI_ACTIVITY_KIND_MEMCPY2 => activity!(PeerCopy, |own| "copy", Some(own.bytes)),
                CUPTI_ACTIVITY_KIND_MEMSET => activity!(Memset, |own| "fill", Some(own.bytes)),
                CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION => {
                    let own = Correlation::read(record);
                    return self.labels.extend(
                        (own.externalKind == OUR_LABELS).then_some((own.correlationId, own.externalId)),
                    );
                }
                _ => return,
            }
        };
        self.activities.push(activity);
    }
}
