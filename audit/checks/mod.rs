//! The checks. Each is one function from an asset to findings.
//!
//! To add one, write a file like `drop.rs`, with its [`Check`] constant and its function, and list the
//! two in [`ALL`]. Budgets and waivers in forge.toml, every report and the baselines then know it.

mod copies;
mod drop;
mod engine;
mod fit;
mod hitboxes;
mod hulls;
mod opening;
mod springs;
mod stale;
mod track;
mod travel;
mod walk;

use std::cmp::Ordering;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use hulls::fold_into_phantom;

use crate::check::Check;
use crate::finding::Finding;
use crate::inspection::Inspection;

/// A function, and the checks that it brings. Checks that share costly work share a function.
type Measurer = (fn(&Inspection) -> Vec<Finding>, &'static [Check]);

/// In the order of a report's rows.
const ALL: &[Measurer] = &[
    (fit::check, &[Check::PHANTOM, Check::MISSING, Check::FILLED]),
    (hitboxes::check, &[]),
    (opening::check, &[Check::OPENING]),
    (track::check, &[Check::FLOOR, Check::WALL, Check::RIM, Check::ROOF, Check::SEAM, Check::ROLL]),
    (walk::check, &[Check::WALK, Check::LEAK]),
    (travel::check, &[Check::TRAVEL]),
    (drop::check, &[Check::DROP]),
    (hulls::check, &[Check::CONVEXITY, Check::HULL_SIZE]),
    (
        springs::check,
        &[
            Check::SUNK_AREA,
            Check::CLIPPING,
            Check::ARM_CLIPPING,
            Check::COLLIDER_SIZE,
            Check::REST_DRIFT,
        ],
    ),
    (engine::check, &[Check::ENGINE]),
    (stale::check, &[Check::STALE]),
];

pub fn run(inspection: &Inspection) -> Vec<Finding> {
    let findings: Vec<Finding> = ALL.iter().flat_map(|(run, _)| run(inspection)).collect();
    for Finding { check, .. } in &findings {
        debug_assert!(check.rank().is_some(), "list `{}` in checks/mod.rs", check.name);
    }
    findings
}

pub fn all() -> impl Iterator<Item = Check> {
    ALL.iter().flat_map(|(_, checks)| checks.iter().copied())
}

impl Check {
    fn rank(&self) -> Option<usize> {
        all().position(|listed| listed.name == self.name)
    }
}

/// As they are listed.
impl Ord for Check {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.rank(), self.name).cmp(&(other.rank(), other.name))
    }
}

impl PartialOrd for Check {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The one check whose name does not tell its unit goes by this between the machines of a cluster.
const OF_SLIDE: &str = "travel of a slide";

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_slide = *self == Check::TRAVEL_OF_SLIDE;
        serializer.serialize_str(if is_slide { OF_SLIDE } else { self.name })
    }
}

/// From its name.
impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| all().map(Check::name).collect());
        let name = String::deserialize(deserializer)?;
        let of_slide = (name == OF_SLIDE).then_some(Check::TRAVEL_OF_SLIDE);
        let check = of_slide.or_else(|| all().find(|check| check.name == name));
        check.ok_or_else(|| de::Error::unknown_variant(&name, NAMES.as_slice()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_check_has_a_name_of_its_own_that_reads_back() {
        for (index, check) in all().enumerate() {
            assert_eq!(check.rank(), Some(index), "`{}` is listed twice", check.name);
            // A baseline takes the first word of a quantity for its check.
            assert!(check.name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_'));
            assert_eq!(serde_json::from_value::<Check>(check.name.into()).unwrap(), check);
        }
        for check in [Check::TRAVEL, Check::TRAVEL_OF_SLIDE] {
            let sent = serde_json::to_value(check).unwrap();
            assert_eq!(serde_json::from_value::<Check>(sent).unwrap().unit, check.unit);
        }
        let error = serde_json::from_value::<Check>("fantom".into()).unwrap_err().to_string();
        assert!(
            error.starts_with("unknown variant `fantom`, expected one of `phantom`"),
            "{error}"
        );
    }
}
