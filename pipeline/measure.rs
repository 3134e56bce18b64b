//! The dimensions of models.

use std::path::PathBuf;

use forge_asset::Asset;
use forge_asset::measure::track::track_measurements;
use forge_asset::measure::{Measurement, mean_errors, measurements};
use forge_cook::{Brief, Rules};
use glam::DVec3;

use crate::batch::{self, Outcome};
use crate::config::{ModelSettings, Project, Settings};
use crate::error::{Cause, Error, Result};
use crate::inputs::Input;
use crate::ownership::ReportFile;
use crate::progress::{Meter, Progress};
use crate::source::Source;
use crate::status::Status;

#[derive(Default)]
pub struct Request {
    /// Models and folders. Without any, the project's.
    pub inputs: Vec<PathBuf>,
    pub overrides: Settings,
    /// Also find the error of each body with 1, 2, 4 … 64 convex parts.
    pub curve: bool,
    /// Files that the caller will write. It is an error if one is an input.
    pub reports: Vec<ReportFile>,
}

pub struct Measured {
    pub measurements: Vec<Measurement>,
    pub warnings: Vec<String>,
}

pub fn run(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    mut on_model: impl FnMut(Outcome<Measured>) -> Result<()> + Send,
) -> Result<Status> {
    let inputs = project.find_models(&request.inputs, progress)?;
    project.check_reports(&request.reports, &inputs.models, &[])?;
    let work = |model: &Input, progress: Meter| {
        let settings = ModelSettings::new(project, model, &request.overrides);
        let source = Source::new(model, project);
        let imported = source.import(&settings.assumptions())?;
        let recast = imported.with_colliders_by_role(|node| settings.is_collider(node));
        let asset = recast.as_ref().unwrap_or(&imported);
        let mut measurements = of_asset(asset, &settings, |point| imported.in_file_axes(point))?;
        let brief = Brief { rules: &settings, clips: &[], target: settings.target(), progress };
        if !imported.is_robot && imported.avatar.is_none() {
            measurements.extend(forge_cook::masses(&imported, &brief).map_err(Cause::Cook)?);
        }
        measurements.extend(mean_errors(asset));
        if request.curve {
            // A curve is of the art, and would leave out each link that has shapes.
            let art = imported
                .is_robot
                .then(|| source.describe(&source.bytes()?)?.import_art().map_err(Error::from));
            let art = art.transpose()?;
            let curves =
                forge_cook::error_curves(art.as_ref().unwrap_or(&imported), &source, &brief);
            measurements.extend(curves.map_err(Cause::Cook)?);
        }
        Ok(Measured { measurements, warnings: imported.asset.warnings })
    };
    let finished =
        batch::run("measuring", &inputs, progress, work, |_, outcome| on_model(outcome))?;
    Ok(finished.status)
}

/// With the lanes and bores of each node that has a ball.
pub(crate) fn of_asset(
    asset: &Asset,
    settings: &ModelSettings,
    axes: impl Fn(DVec3) -> DVec3,
) -> Result<Vec<Measurement>> {
    let mut rows = measurements(asset, axes);
    rows.extend(track_measurements(asset, &|node| settings.ball(node))?);
    Ok(rows)
}
