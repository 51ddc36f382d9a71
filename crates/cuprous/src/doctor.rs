//! Checks the set-up from the PCI bus up to a launched kernel, as `cuprous doctor` does.
//!
//! ```
//! use cuprous::doctor::{self, Finding, Report};
//!
//! let report: Report = doctor::examine();
//! assert_eq!(report.gpu_usable(), report.to_string().contains("A GPU works."));
//! if !report.gpu_usable() {
//!     let first: &Finding = &report.findings()[0];
//!     eprintln!("{}: {}; {}", first.code(), first.cause(), first.fix());
//! }
//! ```

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, thread};

use cuprous_cuda::{Driver, diagnosis, toolkit};

use crate::__command::{Interruption, Progress, Stage};
use crate::Device;
use crate::device::{choice, support};
use crate::error::driver;
use crate::info::driver_summary;

/// Many GPUs without the persistence daemon take a while to start.
const PATIENCE: Duration = Duration::from_secs(30);

/// What [`examine`] found. It prints as the command does.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was looked at, and what was seen there.
    facts: Vec<(String, String)>,
    gpu_usable: bool,
    findings: Vec<Finding>,
}

/// Something that is wrong with the set-up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding(pub(crate) cuprous_cuda::Finding);

impl Finding {
    /// A name for its kind, such as `stub-library`. Codes keep their meaning, and later versions may add more.
    pub fn code(&self) -> &str {
        self.0.code
    }

    /// What is wrong, for people.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it, for people.
    pub fn fix(&self) -> &str {
        &self.0.fix
    }
}

/// The cause, and then the fix.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Report {
    /// Whether a kernel ran on any GPU.
    pub fn gpu_usable(&self) -> bool {
        self.gpu_usable
    }

    /// If no GPU is usable, the first is the cause. Otherwise they are warnings.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn step(&self, activity: String) -> Progress {
        Progress::Step(Stage { activity, facts: self.facts.clone(), gpu_usable: self.gpu_usable })
    }

    fn note(&mut self, findings: impl IntoIterator<Item = cuprous_cuda::Finding>) {
        for finding in findings.into_iter().map(Finding) {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }

    fn examine_gpus(&mut self, tell: &mut dyn FnMut(Progress)) -> cuprous_cuda::Result<()> {
        let loaded = Driver::get()?;
        self.facts.push(("driver".into(), driver_summary(loaded)));
        let count = loaded.gpu_count()?;
        for ordinal in 0..count {
            tell(self.step(format!("running a kernel on cuda:{ordinal}")));
            let outcome = Device::quiet_cuda(ordinal).and_then(|device| device.try_kernel().map(|()| device));
            let name = loaded.properties(ordinal).map_or_else(|_| "unknown".into(), |gpu| gpu.name);
            let verdict = if outcome.is_ok() { "ran a kernel" } else { "FAILED" };
            self.facts.push((format!("cuda:{ordinal}"), format!("{name}, {verdict}")));
            self.gpu_usable |= outcome.is_ok();
            self.note(
                outcome.map_or_else(|error| Some(error.diagnosis()), |device| support::limits(&device)),
            );
        }
        if self.gpu_usable {
            self.note(choice::diversion(count).into_iter().chain(toolkit::warning()));
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (subject, fact) in &self.facts {
            writeln!(f, "{subject:8} {fact}")?;
        }
        let (gap, verdict) =
            (if self.facts.is_empty() { "" } else { "\n" }, if self.gpu_usable { "A" } else { "No" });
        write!(f, "{gap}{verdict} GPU works.")?;
        let heading = if self.gpu_usable { "Warning:" } else { "Cause:" };
        self.findings.iter().try_for_each(|Finding(cuprous_cuda::Finding { code, cause, fix })| {
            write!(f, "\n\n{heading:8} {cause} [{code}]\nFix:     {fix}")
        })
    }
}

/// Tries every GPU, in this process, which keeps a context on each.
///
/// A driver that is silent for 30 s becomes a finding. One that crashes takes the process along: only the command,
/// which examines in another process, survives that.
pub fn examine() -> Report {
    within(PATIENCE, examine_in_steps)
}

/// Runs `work` on a thread of its own, which is left behind if a step takes too long.
fn within(patience: Duration, work: fn(&mut dyn FnMut(Progress)) -> Report) -> Report {
    let ((sender, receiver), mut stage) = (mpsc::channel(), Stage::new("starting"));
    let worker = thread::spawn(move || work(&mut |progress| _ = sender.send(progress)));
    loop {
        match receiver.recv_timeout(patience) {
            Ok(Progress::Step(next)) => stage = next,
            Ok(Progress::Line(_)) => {}
            Err(RecvTimeoutError::Timeout) => return interrupted(stage, &Interruption::Hang(patience)),
            Err(RecvTimeoutError::Disconnected) => {
                return worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        }
    }
}

/// [`examine`], for as long as it takes.
pub(crate) fn examine_in_steps(tell: &mut dyn FnMut(Progress)) -> Report {
    let mut report = Report { facts: Vec::new(), gpu_usable: false, findings: Vec::new() };
    let cards = diagnosis::count_cards().filter(|&count| count > 0);
    report.facts.extend(cards.map(|count| ("PCI bus".into(), format!("{count} from NVIDIA"))));
    report.facts.extend(
        diagnosis::module_release().map(|release| ("kernel".into(), format!("NVIDIA's module {release}"))),
    );
    tell(report.step("starting the driver".into()));
    if let Err(error) = report.examine_gpus(tell) {
        report.note([driver(error).diagnosis()]);
    }
    report
}

/// The report of an examination that got no further than that stage.
pub(crate) fn interrupted(Stage { activity: step, facts, gpu_usable }: Stage, how: &Interruption) -> Report {
    let (code, cause, fix) = match how {
        Interruption::Crash(status) => (
            "driver-crashed",
            format!("NVIDIA's code crashed while {step} ({status})"),
            "reboot; if it happens again, reinstall the driver, as its files may be of different releases",
        ),
        Interruption::Hang(patience) => (
            "driver-hung",
            format!("NVIDIA's code gave no answer for {} s while {step}", patience.as_secs_f64()),
            "if `nvidia-smi` hangs too, reboot; if it is only slow, start nvidia-persistenced",
        ),
    };
    Report { findings: vec![Finding(cuprous_cuda::Finding::new(code, cause, fix))], facts, gpu_usable }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hang_in_this_process_is_a_finding() {
        let report = within(Duration::from_millis(50), |_| {
            loop {
                thread::park();
            }
        });
        assert_eq!((report.gpu_usable(), report.findings()[0].code()), (false, "driver-hung"));
    }
}
