//! Says when a model's size or place is unlikely, which nearly always means a wrong unit or a wrong up axis.

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, readable};
use forge_cook::Cooked;
use forge_formats::UpAxis;

use crate::config::{ModelSettings, Settings};

// In metres, by judgement.
/// A bus is 12 m long. Of a file that states no unit, a part of 12 mm is the likelier reading.
const LARGEST_BODY_OF_ASSUMED_UNIT: f64 = 10.0;
/// Past a lorry or a small ship.
const LARGEST_BODY: f64 = 50.0;
/// STL comes from CAD and from printing, which work in millimetres.
const LARGEST_STL: f64 = 10.0;
/// A table that is drawn in centimetres is longer, and most levels are shorter.
const LARGEST_OF_ASSUMED_UNIT: f64 = 100.0;

// How far a model's lowest point is from a plane, in its own heights over that plane. By judgement.
/// A floor's slab may lie under the ground.
const ON_THE_GROUND: f64 = 0.1;
/// A model that is centred on the plane has twice this.
const OFF_THE_GROUND: f64 = 0.25;

/// A model whose longest side is outside this range probably has the wrong unit.
const LIKELY_SIZES: std::ops::RangeInclusive<f64> = 1e-3..=1e3;

/// For a format that does not fix its unit.
pub fn of_import(asset: &Asset) -> Option<String> {
    let unit = asset.converted_unit?;
    let size = Some(asset.bounds().size().max_element())
        .filter(|size| *size > 0.0 && !LIKELY_SIZES.contains(size))?;
    let advice = match asset.states_unit {
        false => "say how long one unit of the file is, as in `--unit 1mm` or `--unit 1m`".into(),
        true => format!(
            "export it with another unit: the file gives its own, {}, which `--unit` does not override",
            readable(unit)
        ),
    };
    Some(format!("the model measures {}; if that is wrong, {advice}", readable(size)))
}

/// `settings` are those of the whole file. Nothing is said twice of a model that [`of_import`] warns of.
pub fn of_size(
    asset: &Asset,
    format: &str,
    settings: &Settings,
    cooked: &Cooked,
) -> Option<String> {
    if of_import(asset).is_some() {
        return None;
    }
    let is_assumed = !asset.states_unit && settings.unit.is_none();
    let largest_body = if is_assumed { LARGEST_BODY_OF_ASSUMED_UNIT } else { LARGEST_BODY };
    let has_moving_body = cooked.bodies.contains(&BodyKind::Dynamic);
    let whole = asset.bounds().size().max_element();
    let (size, what) = if has_moving_body && cooked.largest_dynamic_body > largest_body {
        (cooked.largest_dynamic_body, "a dynamic body")
    } else if is_assumed && format == "STL" && whole > LARGEST_STL {
        (whole, "an STL file")
    } else if is_assumed && asset.converted_unit.is_some() && whole > LARGEST_OF_ASSUMED_UNIT {
        (whole, "a file that states no unit")
    } else {
        return None;
    };
    let advice = match asset.states_unit {
        true => "export it again at its true scale",
        false => "say how long one unit of the file is, as in `--unit 1mm` or `--unit 1cm`",
    };
    Some(format!(
        "it measures {}, which is large for {what}; if that is wrong, {advice}",
        readable(size)
    ))
}

/// Artists stand a model on the ground plane. So one that starts at z = 0, and not at y = 0, was probably made with Z up.
pub fn of_up_axis(asset: &Asset, settings: &ModelSettings) -> Option<String> {
    let is_assumed = !asset.states_up && settings.of_whole_file().up.is_none();
    let bounds = asset.bounds();
    let offset = bounds.min.abs() / bounds.size();
    let stands_on_z = offset.z <= ON_THE_GROUND && offset.y >= OFF_THE_GROUND;
    (is_assumed && settings.assumptions().up == UpAxis::Y && stands_on_z).then(|| {
        "it stands on the plane z = 0, but was read with Y up; pass `--up z` if it lies on its side, or `--up y` if it is right".into()
    })
}
