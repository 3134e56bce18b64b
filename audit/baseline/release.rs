//! The release that made a record, and what such a record cannot be expected to hold.

use std::collections::BTreeSet;

use super::physics;
use super::record::{Entry, Record};
use crate::check::Release;
use crate::checks;

/// The one release whose records do not name it.
pub const FIRST_RELEASE: &str = "0.1";

/// The release that brought the section `physics`.
const PHYSICS_SINCE: Release = Release(0, 3);

impl Record {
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
    use super::super::record::{THIS_RELEASE, Value};
    use super::*;

    fn record(release: &str, quantities: &[&str]) -> Record {
        let mut record = Record { release: release.into(), ..Record::new("a.glb".into()) };
        for quantity in quantities {
            record.push("audit", "Crate", quantity, Value::Numbers(vec![1.0]));
        }
        record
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
