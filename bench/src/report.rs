//! The table and `bench.csv`.

use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::OURS;

/// Microseconds, or why there is no time.
pub(crate) type Outcome = Result<f64, String>;

/// A system's outcome for each workload that it has.
pub(crate) type Column = Vec<(&'static str, Outcome)>;

pub(crate) struct Report {
    workloads: Vec<&'static str>,
    columns: Vec<(&'static str, Column)>,
    csv: File,
}

impl Report {
    pub(crate) fn create(folder: &Path, workloads: &[&'static str]) -> Result<Self> {
        let path = folder.join("bench.csv");
        let mut csv = fs::create_dir_all(folder)
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        writeln!(csv, "workload,system,median_us")?;
        Ok(Self { workloads: workloads.to_vec(), columns: Vec::new(), csv })
    }

    /// Writes the system's rows at once, so that a run that is cut short keeps them.
    pub(crate) fn add(&mut self, system: &'static str, outcomes: Column) -> Result<()> {
        for (workload, outcome) in &outcomes {
            if let Ok(micros) = outcome {
                writeln!(self.csv, "{workload},{system},{micros:.2}")?;
            }
        }
        self.columns.push((system, outcomes));
        Ok(())
    }

    pub(crate) fn has_failure(&self, system: &str) -> bool {
        self.columns
            .iter()
            .any(|(name, outcomes)| *name == system && outcomes.iter().any(|(_, outcome)| outcome.is_err()))
    }

    /// Our time over that of the fastest peer, and its name.
    fn ratio(&self, workload: &str) -> Option<(f64, &str)> {
        let times =
            self.columns.iter().filter_map(|(name, outcomes)| Some((micros(outcomes, workload)?, *name)));
        let (ours, _) = times.clone().find(|&(_, name)| name == OURS)?;
        let (best, peer) = times.filter(|&(_, name)| name != OURS).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((ours / best, peer))
    }

    fn write_failures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (system, outcomes) in &self.columns {
            match outcomes.as_slice() {
                [(_, first @ Err(cause)), rest @ ..] if rest.iter().all(|(_, other)| other == first) => {
                    writeln!(f, "{system}: {cause}")?;
                }
                _ => {
                    for (workload, outcome) in outcomes {
                        if let Err(cause) = outcome {
                            writeln!(f, "{system}, {workload}: {cause}")?;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn micros(column: &Column, workload: &str) -> Option<f64> {
    column.iter().find(|(name, _)| *name == workload)?.1.clone().ok()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:22}", "median, us")?;
        self.columns.iter().try_for_each(|(system, _)| write!(f, "{system:>15}"))?;
        writeln!(f, "   ours / best peer")?;
        for workload in &self.workloads {
            write!(f, "{workload:22}")?;
            for (_, outcomes) in &self.columns {
                match micros(outcomes, workload) {
                    Some(micros) => write!(f, "{micros:15.1}")?,
                    None => write!(f, "{:>15}", "-")?,
                }
            }
            match self.ratio(workload) {
                Some((ratio, peer)) => writeln!(f, "   {ratio:.2} ({peer})")?,
                None => writeln!(f, "   -")?,
            }
        }
        let logarithms: Vec<f64> =
            self.workloads.iter().filter_map(|workload| Some(self.ratio(workload)?.0.ln())).collect();
        if logarithms.len() > 1 {
            let (sum, count) = (logarithms.iter().sum::<f64>(), logarithms.len());
            writeln!(f, "geometric mean of {count} ratios: {:.2}", (sum / count as f64).exp())?;
        }
        self.write_failures(f)
    }
}
