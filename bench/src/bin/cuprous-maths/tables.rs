//! NumPy's accuracy tables, whose rows are `np.float32,INPUT,OUTPUT,TOLERANCE`, with floats as hexadecimal bits.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cuprous::{Array, Device};

use crate::catalogue::{Function, Width};
use crate::report;
use crate::ulp::distance;

struct Row<T> {
    input: T,
    output: T,
    tolerance: u64,
}

pub(crate) fn run(dev: &Device, functions: &[&Function], folder: &Path) -> Result<usize> {
    let (mut total, mut misses) = (0, 0);
    for function in functions {
        let name =
            function.c_name.strip_prefix('a').map_or(function.c_name.into(), |rest| format!("arc{rest}"));
        let path = folder.join(format!("umath-validation-set-{name}.csv"));
        if !path.exists() {
            continue;
        }
        let context = || format!("cannot read {}", path.display());
        let text = std::fs::read_to_string(&path).with_context(context)?;
        let singles = rows::<f32>(&text, "np.float32,").with_context(context)?;
        let doubles = rows::<f64>(&text, "np.float64,").with_context(context)?;
        total += singles.len() + doubles.len();
        misses += check(dev, function, &singles)? + check(dev, function, &doubles)?;
    }
    ensure!(total > 0, "{} has no umath-validation-set-*.csv for these functions", folder.display());
    println!("{} of {total} rows pass", total - misses);
    Ok(misses)
}

fn rows<T: Width>(text: &str, start: &str) -> Result<Vec<Row<T>>> {
    let float =
        |field: &str| u64::from_str_radix(field.trim().trim_start_matches("0x"), 16).map(T::from_word);
    let row = |line: &str| {
        let [input, output, tolerance] = line.split(',').collect::<Vec<_>>()[..] else {
            bail!("it needs four fields")
        };
        Ok(Row { input: float(input)?, output: float(output)?, tolerance: tolerance.trim().parse()? })
    };
    let lines = text.lines().filter_map(|line| line.strip_prefix(start));
    lines.map(|line| row(line).with_context(|| format!("bad row `{start}{line}`"))).collect()
}

/// How many rows fail.
fn check<T: Width>(dev: &Device, function: &Function, rows: &[Row<T>]) -> Result<usize> {
    let inputs = Array::from_slice(dev, rows.len(), &rows.iter().map(|row| row.input).collect::<Vec<_>>())?;
    let found = (T::form(function).of_arrays)(inputs.expr(), inputs.expr()).to_vec()?;
    let (mut farthest, mut misses) = (0, 0);
    for (Row { input, output, tolerance }, found) in rows.iter().zip(found) {
        let distance = distance(found, *output);
        farthest = farthest.max(distance);
        if distance > *tolerance {
            misses +=
                report(format_args!("{}({input:?}) is {found:?}, not {output:?}", function.name), false);
        }
    }
    println!("{:8} {} {:4} rows, distance {farthest}", function.name, T::NAME, rows.len());
    Ok(misses)
}
