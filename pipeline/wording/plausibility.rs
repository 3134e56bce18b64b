//! Says when a model's size is unlikely for what it is cooked as, which is nearly always a wrong unit.

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, readable};
use forge_cook::Cooked;

use crate::config::Settings;

// In metres, by judgement.
/// A bus is 12 m long. Of a file that states no unit, a part of 12 mm is the likelier reading.
const LARGEST_BODY_OF_ASSUMED_UNIT: f64 = 10.0;
/// Past a lorry or a small ship.
const LARGEST_BODY: f64 = 50.0;
/// STL comes from CAD and from printing, which work in millimetres.
const LARGEST_STL: f64 = 10.0;
/// A table that is drawn in centimetres is longer, and most levels are shorter.
const LARGEST_OF_ASSUMED_UNIT: f64 = 100.0;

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
pub fn of_cook(
    asset: &Asset,
    format: &str,
    settings: &Settings,
    cooked: &Cooked,
) -> Option<String> {
    if of_import(asset).is_some() {
        return None;
    }
    let is_assumed = !asset.states_unit && settings.unit.is_none();
    let has_moving_body = cooked.bodies.contains(&BodyKind::Dynamic);
    let (size, what) = match cooked.largest_dynamic_body {
        size if has_moving_body
            && size > if is_assumed { LARGEST_BODY_OF_ASSUMED_UNIT } else { LARGEST_BODY } =>
        {
            (size, "a dynamic body")
        }
        _ if is_assumed && format == "STL" => (
            Some(asset.bounds().size().max_element()).filter(|&size| size > LARGEST_STL)?,
            "an STL file",
        ),
        _ if is_assumed && asset.converted_unit.is_some() => (
            Some(asset.bounds().size().max_element())
                .filter(|&size| size > LARGEST_OF_ASSUMED_UNIT)?,
            "a file that states no unit",
        ),
        _ => return None,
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
