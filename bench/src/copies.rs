//! Our side of the workloads that copy between the host and the device.

use anyhow::{Result, ensure};
use cuprous::prelude::*;

use crate::cases::Data;
use crate::timing::{Timed, median};
use crate::workloads::Workload;

pub(crate) const WORKLOADS: &[Workload] = &[
    Workload::standard("upload", |shapes| shapes.flat.into(), upload),
    Workload::standard("upload_pinned", |shapes| shapes.flat.into(), upload_pinned),
    Workload::standard("download", |shapes| shapes.flat.into(), download),
];

fn upload(data: &Data<f32>) -> Result<f64> {
    let [x] = data.operands()?;
    let host = x.view()?.to_vec()?;
    median(data.dev(), || Array::from_slice(data.dev(), host.len(), &host))?
        .check(data.shape(), |at| x.at(at))
}

fn upload_pinned(data: &Data<f32>) -> Result<f64> {
    let ([x], mut host) = (data.operands()?, Array::pinned(data.dev(), data.len())?);
    host.copy_from(x.view()?)?;
    median(data.dev(), || host.copy_to(data.dev()))?.check(data.shape(), |at| x.at(at))
}

fn download(data: &Data<f32>) -> Result<f64> {
    let [x] = data.operands()?;
    let view = x.view()?;
    let Timed { micros, result } = median(data.dev(), || view.to_vec())?;
    ensure!((0..data.len()).rev().step_by(4099).all(|at| f64::from(result[at]) == x.at(at)), "wrong result");
    Ok(micros)
}
