//! The settings of `<compiler>` that decide where shapes and files are, and what weighs.

use std::ops::RangeInclusive;

use forge_asset::{Locate, OrInvalid, Result, decline, reject, require};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::paths::{folder_of, joined};
use crate::xml::{Attributes, Element, Tree};

pub struct Compiler {
    /// In radians.
    pub angle_unit: f64,
    /// The groups whose geoms weigh.
    pub weighing_groups: RangeInclusive<f64>,
    /// In kg, if all masses are scaled to add up to it.
    pub total_mass: Option<f64>,
    /// Of a body: `boundmass` and `boundinertia`.
    pub least_mass: [f64; 2],
    /// Those of all the `<compiler>` elements. A later one wins.
    settings: Attributes,
}

impl Compiler {
    pub fn read(tree: &Tree) -> Result<Self> {
        let mut settings = Attributes::default();
        let mut compiler = Self::of(settings.clone())?;
        for element in tree.tagged(Tree::ROOT, "compiler") {
            let own = &tree[element].attributes;
            if let Some(folder) = own.get("assetdir") {
                settings = settings.with("meshdir", folder).with("texturedir", folder);
            }
            own.iter().for_each(|(name, value)| settings.set(name, value));
            compiler = Self::of(settings.clone()).at(|| tree.place(element))?;
        }
        Ok(compiler)
    }

    fn of(settings: Attributes) -> Result<Self> {
        if settings.get("coordinate") == Some("global") {
            decline!(
                "`coordinate=\"global\"` is no longer MJCF; load and save it with MuJoCo 2.3.3"
            );
        }
        let angle_unit = match settings.get("angle") {
            None | Some("degree") => 1_f64.to_radians(),
            Some("radian") => 1.0,
            Some(other) => reject!("`angle` is `{other}`, and must be `degree` or `radian`"),
        };
        let sequence = settings.get("eulerseq").unwrap_or("xyz");
        require!(
            sequence.len() == 3 && sequence.chars().all(|axis| "xyzXYZ".contains(axis)),
            "`eulerseq` is `{sequence}`, and must be three of x, y, z, X, Y and Z"
        );
        let [first, last] = settings.leading("inertiagrouprange", [0.0, 5.0])?;
        let total_mass = settings.number("settotalmass")?.filter(|mass| *mass > 0.0);
        let least_mass = [settings.number("boundmass")?, settings.number("boundinertia")?];
        let least_mass = least_mass.map(Option::unwrap_or_default);
        Ok(Self { angle_unit, weighing_groups: first..=last, total_mass, least_mass, settings })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.settings.get(name)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// Where the file of an asset may be: from the model's folder, or else from that of the file which names it.
    pub fn paths(&self, asset: &Element, written: &str) -> Vec<String> {
        let written = written.replace('\\', "/");
        let bare = written.rsplit('/').next().filter(|_| self.is_on("strippath"));
        let name = bare.unwrap_or(&written);
        let key = if asset.tag == "texture" { "texturedir" } else { "meshdir" };
        let folder = self.get(key).filter(|_| asset.tag != "model");
        let in_folder = joined(&folder.unwrap_or_default().replace('\\', "/"), name);
        let beside = folder_of(&asset.file);
        let mut paths = vec![in_folder.clone(), joined(beside, &in_folder), joined(beside, name)];
        paths.dedup();
        paths
    }

    /// From `pos`, and any of the five ways to give an orientation.
    pub fn placement(&self, settings: &Attributes) -> Result<DAffine3> {
        let position = settings.vector("pos")?.unwrap_or_default();
        Ok(DAffine3::from_rotation_translation(self.orientation(settings)?, position))
    }

    fn orientation(&self, settings: &Attributes) -> Result<DQuat> {
        let unit = |name: &str, vector: DVec3| {
            vector.try_normalize().or_invalid(|| format!("`{name}` gives no direction"))
        };
        if let Some([x, y, z, angle]) = settings.numbers("axisangle")? {
            let axis = unit("axisangle", DVec3::new(x, y, z))?;
            return Ok(DQuat::from_axis_angle(axis, angle * self.angle_unit));
        }
        if let Some(axes) = settings.numbers::<6>("xyaxes")? {
            let x = unit("xyaxes", DVec3::from_slice(&axes))?;
            let y = unit("xyaxes", DVec3::from_slice(&axes[3..]).reject_from(x))?;
            return Ok(DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))));
        }
        if let Some(z) = settings.vector("zaxis")? {
            return Ok(turning_z_to(unit("zaxis", z)?));
        }
        match settings.vector("euler")? {
            Some(angles) => Ok(self.euler(angles)),
            None => quaternion(settings, "quat"),
        }
    }

    /// An axis in lower case turns with the body, and one in upper case stays.
    pub fn euler(&self, angles: DVec3) -> DQuat {
        let sequence = self.get("eulerseq").unwrap_or("xyz").bytes();
        sequence.zip(angles.to_array()).fold(DQuat::IDENTITY, |so_far, (letter, angle)| {
            let axis = DVec3::AXES[usize::from(letter.to_ascii_lowercase() - b'x')];
            let turn = DQuat::from_axis_angle(axis, angle * self.angle_unit);
            if letter.is_ascii_lowercase() { so_far * turn } else { turn * so_far }
        })
    }
}

pub fn quaternion(settings: &Attributes, name: &str) -> Result<DQuat> {
    let [w, x, y, z] = settings.numbers(name)?.unwrap_or([1.0, 0.0, 0.0, 0.0]);
    let rotation = DQuat::from_xyzw(x, y, z, w).normalize();
    require!(rotation.is_finite(), "`{name}` is zero, which is no rotation");
    Ok(rotation)
}

/// The least rotation. Half a turn is about X.
pub fn turning_z_to(direction: DVec3) -> DQuat {
    let (axis, sine) = DVec3::Z.cross(direction).normalize_and_length();
    let axis = if sine < 1e-10 { DVec3::X } else { axis };
    DQuat::from_axis_angle(axis, libm::atan2(sine, direction.z))
}
