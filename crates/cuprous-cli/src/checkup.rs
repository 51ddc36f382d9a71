//! `cuprous info` and `cuprous doctor`.

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cuprous::__command::{self, Progress};
use cuprous::doctor::Report;
use serde::Serialize;

use crate::isolation::{self, Ending};

#[derive(clap::Args)]
pub(crate) struct Patience {
    /// How long the driver may take over one step before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Patience {
    /// Runs `work`, which says whether it succeeded. If it never ends, `explain` makes the last line.
    fn run(
        &self,
        work: impl FnOnce(&mut dyn FnMut(Progress)) -> bool,
        explain: impl FnOnce(Report) -> String,
    ) -> Result<bool> {
        if isolation::is_worker() {
            return Ok(isolation::work(work));
        }
        match isolation::supervise(Duration::from_secs(self.timeout.into()))? {
            Ending::Done(succeeded) => Ok(succeeded),
            Ending::Interrupted { stage, how } => {
                let succeeded = stage.gpu_usable;
                writeln!(stdout(), "{}", explain(__command::interrupted(stage, &how)))?;
                Ok(succeeded)
            }
        }
    }
}

pub(crate) fn info(patience: &Patience) -> Result<ExitCode> {
    let describe = |tell: &mut dyn FnMut(Progress)| {
        __command::describe(tell);
        true
    };
    patience.run(describe, |report| format!("stopped: {}", report.findings()[0])).map(|_| ExitCode::SUCCESS)
}

pub(crate) fn doctor(json: bool, patience: &Patience) -> Result<ExitCode> {
    let text = |report: Report| if json { as_json(&report) } else { report.to_string() };
    let examine = |tell: &mut dyn FnMut(Progress)| {
        let report = __command::examine(tell);
        let gpu_usable = report.gpu_usable();
        tell(Progress::Line(text(report)));
        gpu_usable
    };
    patience.run(examine, text).map(|gpu_usable| ExitCode::from(u8::from(!gpu_usable)))
}

fn as_json(report: &Report) -> String {
    #[derive(Serialize)]
    struct Whole<'a> {
        gpu_usable: bool,
        findings: Vec<Finding<'a>>,
    }
    #[derive(Serialize)]
    struct Finding<'a> {
        code: &'a str,
        cause: &'a str,
        fix: &'a str,
    }
    let findings =
        report.findings().iter().map(|own| Finding { code: own.code(), cause: own.cause(), fix: own.fix() });
    let whole = Whole { gpu_usable: report.gpu_usable(), findings: findings.collect() };
    serde_json::to_string_pretty(&whole).expect("text and truth values are always JSON")
}
