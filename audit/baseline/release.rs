//! The release that made a record, and what such a record cannot be expected to hold.

use std::collections::BTreeSet;

use super::physics;
use super::record::{Entry, Record, Value};
use crate::check::{Check, Release};
use crate::checks;

/// The one release whose records do not name it.
pub const FIRST_RELEASE: &str = "0.1";

/// The release that brought the section `physics`.
const PHYSICS_SINCE: Release = Release(0, 3);

/// The checks whose value is a bound from branch and bound.
const BOUNDED: [Check; 4] = [Check::PHANTOM, Check::MISSING, Check::FILLED, Check::CONVEXITY];
/// A bound is promised to within this share of the truth, or a hundredth of its budget. That is taken as this many metres, for
/// the widest default budget.
const BOUND_SHARE: f64 = 0.02;
const BOUND_METRES: f64 = 1e-4;

impl Record {
    /// Whether two releases have bounded the same distance. Its last digits depend on the order of the search, which a release
    /// may change.
    pub(super) fn bounds_alike(&self, old: &Entry, new: &Entry, newer: &Self) -> bool {
        let is_bound =
            new.section == "audit" && BOUNDED.iter().any(|check| check.name() == new.quantity);
        let (Value::Lengths(old), Value::Lengths(new)) = (&old.value, &new.value) else {
            return false;
        };
        let is_near =
            |(a, b): (&f64, &f64)| (a - b).abs() <= (BOUND_SHARE * a.max(*b)).max(BOUND_METRES);
        is_bound && self.release != newer.release && old.iter().zip(new).all(is_near)
    }

    /// The checks and sections that have rows in `newer`, and that this record's release did not have.
    pub fn rows_added_in<'a>(&self, newer: &'a Self) -> Vec<&'a str> {
        let added = newer.entries.iter().filter(|entry| self.predates(entry));
        Vec::from_iter(BTreeSet::from_iter(added.map(Entry::topic)))
    }

    /// Whether the entry is of a check or a section that this record's release did not have.
    pub(super) fn predates(&self, entry: &Entry) -> bool {
        let since = match entry.section.as_str() {
            physics::SECTION => Some(PHYSICS_SINCE),
            "audit" => {
                checks::all().find(|check| check.name() == entry.topic()).map(|check| check.since)
            }
            _ => None,
        };
        major_and_minor(&self.release).zip(since).is_some_and(|(release, since)| release < since)
    }
}

impl Entry {
    /// Its check, or else its section.
    fn topic(&self) -> &str {
        self.quantity.split(' ').next().filter(|_| self.section == "audit").unwrap_or(&self.section)
    }
}

fn major_and_minor(release: &str) -> Option<Release> {
    let mut numbers = release.split('.').map(|number| number.parse().ok());
    Some(Release(numbers.next()??, numbers.next()??))
}

#[cfg(test)]
mod tests {
    use super::super::record::THIS_RELEASE;
    use super::*;

    fn record(release: &str, quantities: &[&str]) -> Record {
        let mut record = Record { release: release.into(), ..Record::new("a.glb".into()) };
        for quantity in quantities {
            record.push("audit", "Crate", quantity, Value::Numbers(vec![1.0]));
        }
        record
    }

    #[test]
    fn only_another_release_may_bound_a_distance_a_little_otherwise() {
        let bound = |release: &str, quantity: &str, metres: f64| {
            let mut record = record(release, &[]);
            record.push("audit", "Crate", quantity, Value::Lengths(vec![metres]));
            record
        };
        let differs = |release, quantity, metres| {
            bound(release, quantity, 0.1)
                .difference(&bound(THIS_RELEASE, quantity, metres), None)
                .is_some()
        };
        assert!(!differs("0.2.0", "phantom", 0.101));
        assert!(differs("0.2.0", "phantom", 0.103) && differs("0.2.0", "drop", 0.101));
        assert!(differs(THIS_RELEASE, "phantom", 0.100_000_1));
    }

    #[test]
    fn a_record_may_lack_only_the_checks_that_its_release_lacked() {
        let newer = record(THIS_RELEASE, &["phantom", "filled", "filled verdict"]);
        let first = record(FIRST_RELEASE, &["phantom"]);
        assert!(first.difference(&newer, None).is_none());
        assert_eq!(first.rows_added_in(&newer), ["filled"]);
        assert!(record(FIRST_RELEASE, &[]).difference(&newer, None).is_some());
        assert!(record("0.2.0", &["phantom"]).difference(&newer, None).is_some());
    }
}
