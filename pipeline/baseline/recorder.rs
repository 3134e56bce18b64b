//! Works out the record of one model.

use forge_asset::clip::Clip;
use forge_audit::baseline::Record;
use forge_formats::{Imported, Standing};
use forge_sim::spring::Backend;

use crate::config::{ModelSettings, Project, Settings};
use crate::cook::{self, CacheKey};
use crate::error::Result;
use crate::findings::{Method, findings};
use crate::inputs::Input;
use crate::measure;
use crate::progress::Meter;
use crate::source::Source;

pub struct Recorder<'a> {
    pub project: &'a Project,
    pub overrides: &'a Settings,
    pub clips: &'a [Clip],
    pub backend: &'a Backend,
    pub key: CacheKey,
}

impl Recorder<'_> {
    /// A source is cooked first. Either way, every figure of a collider comes from the bytes of a cooked file.
    /// Returns whether it was a source.
    pub fn fill(
        &self,
        record: &mut Record,
        model: &Input,
        source: &Source,
        bytes: Vec<u8>,
        meter: Meter,
    ) -> Result<bool> {
        let Self { project, clips, backend, .. } = *self;
        let settings = ModelSettings::new(project, model, self.overrides);
        let half = |share: f64| meter(share / 2.0);

        let mut robot =
            (model.standing() == Standing::Robot).then(|| source.describe(&bytes)).transpose()?;
        let mut asset = source.import_from(&bytes, &settings.assumptions())?;
        drop(bytes);
        record.add_measurements(&measure::of_asset(&asset, &settings, |point| point)?);
        let is_source = !asset.is_cooked();
        match &mut robot {
            _ if !is_source => {}
            Some(robot) => {
                *robot = cook::robot::and_read_back(robot, source, &settings, &half)?;
                asset = robot.import()?;
            }
            None => {
                let cook = || {
                    cook::with_settings(&asset, source, &settings, clips, &half).map(|it| it.bytes)
                };
                let cooked = cook::up_to_date_copy(model, project, &settings, &self.key)
                    .map_or_else(cook, Ok)?;
                asset = Imported::from_gltf(&cooked, source)?;
            }
        }

        record.add_colliders(&[asset.colliders.as_slice(), &asset.triggers].concat());
        match &robot {
            Some(robot) => record.add_robot(robot),
            None => record.add_physics(&asset),
        }
        let method = Method { clips, measures_each_copy: true, ..Method::default() };
        record.add_findings(&findings(&asset, &settings, method, &half));
        record.add_traces(&asset, backend)?;
        if project.records_crowds && asset.avatar.is_some() {
            record.add_crowd_traces(&asset, project.crowd, backend)?;
        }
        Ok(is_source)
    }
}
