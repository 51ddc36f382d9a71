//! A profile, as people read it.

use std::fmt;
use std::time::Duration;

use super::{Profile, Row, Timer};

const MAX_ROWS: usize = 30;
/// C++ names can fill a screen.
const MAX_NAME_CHARS: usize = 60;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let total = |rows: &[Row]| rows.iter().map(Row::time).sum::<Duration>();
        let (work, (shown, rest)) = (total(&self.rows), self.rows.split_at(self.rows.len().min(MAX_ROWS)));
        let share = |time: Duration| 100.0 * time.as_secs_f64() / work.as_secs_f64().max(f64::MIN_POSITIVE);
        let timer = match self.timer {
            Timer::Cupti => "CUPTI",
            Timer::Events => "events",
            Timer::Clock => "the host's clock",
        };
        writeln!(f, "{}: {work:.2?} of work in {:.2?}, timed by {timer}", self.device, self.elapsed)?;
        write!(f, " share       time    calls       each     GB/s  name")?;
        for Row { name, location, calls, time, bytes } in shown {
            let rate = (*bytes > 0 && !time.is_zero())
                .then(|| format!("{:.1}", *bytes as f64 / time.as_nanos() as f64));
            let (each, rate) = (time.div_f64((*calls).max(1) as f64), rate.unwrap_or_default());
            let cut = if name.chars().count() > MAX_NAME_CHARS { "…" } else { "" };
            write!(
                f,
                "\n{:5.1}% {time:>10.2?} {calls:8} {each:>10.2?} {rate:>8}  {name:.MAX_NAME_CHARS$}{cut}",
                share(*time)
            )?;
            location.map_or(Ok(()), |location| write!(f, "  at {}:{}", location.file(), location.line()))?;
        }
        if !rest.is_empty() {
            write!(f, "\n{:5.1}% {:>10.2?} in {} more rows", share(total(rest)), total(rest), rest.len())?;
        }
        if self.lost > 0 {
            write!(f, "\nThe profile was full, and lacks {} records: profile a shorter stretch.", self.lost)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_its_share_and_its_rate() {
        let row = |name: &str, calls, micros, bytes| Row {
            name: name.into(),
            location: None,
            calls,
            time: Duration::from_micros(micros),
            bytes,
        };
        let rows = vec![row("saxpy", 4, 1500, 3_000_000_000), row("replay", 1, 500, 0)];
        let (device, elapsed) = ("cpu".into(), Duration::from_millis(3));
        assert_eq!(
            Profile { device, timer: Timer::Clock, elapsed, rows, spans: Vec::new(), lost: 0 }
                .to_string()
                .lines()
                .collect::<Vec<_>>(),
            [
                "cpu: 2.00ms of work in 3.00ms, timed by the host's clock",
                " share       time    calls       each     GB/s  name",
                " 75.0%     1.50ms        4   375.00µs   2000.0  saxpy",
                " 25.0%   500.00µs        1   500.00µs           replay",
            ]
        );
    }
}
