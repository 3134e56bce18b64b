//! Where two records part.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use forge_asset::readable;

use super::record::{Entry, Record, Value};

/// The first divergence, and how many more there are.
pub struct Difference {
    old: Option<Entry>,
    new: Option<Entry>,
    more: usize,
    /// Of the old record and the new one, if they are not the same.
    releases: Option<(String, String)>,
}

/// In metres: a smaller gap would be printed as nothing, so it is given with an exponent.
const LEAST_READABLE: f64 = 1e-8;

impl Record {
    /// Against a newer record. Lengths within `envelope` metres agree; without one, bits must.
    pub fn difference(&self, newer: &Self, envelope: Option<f64>) -> Option<Difference> {
        // Entries of one name are paired in their order.
        let key =
            |entry: &Entry| (entry.section.clone(), entry.subject.clone(), entry.quantity.clone());
        let mut unmatched = BTreeMap::<_, VecDeque<&Entry>>::new();
        for entry in &self.entries {
            unmatched.entry(key(entry)).or_default().push_back(entry);
        }
        let mut divergences = Vec::new();
        for new in &newer.entries {
            let old = unmatched.get_mut(&key(new)).and_then(VecDeque::pop_front);
            let agrees = match old {
                Some(old) => {
                    agree(&old.value, &new.value, envelope) || self.bounds_alike(old, new, newer)
                }
                None => self.predates(new),
            };
            if !agrees {
                divergences.push((old, Some(new)));
            }
        }
        divergences.extend(unmatched.into_values().flatten().map(|old| (Some(old), None)));
        let &(old, new) = divergences.first()?;
        let releases =
            (self.release != newer.release).then(|| (self.release.clone(), newer.release.clone()));
        Some(Difference {
            old: old.cloned(),
            new: new.cloned(),
            more: divergences.len() - 1,
            releases,
        })
    }
}

fn agree(old: &Value, new: &Value, envelope: Option<f64>) -> bool {
    match (old, new, envelope) {
        // A hash cannot say by how much it differs.
        (Value::Digest(_), Value::Digest(_), Some(_)) => true,
        (Value::Lengths(a), Value::Lengths(b), Some(envelope))
            if a.len() == b.len() && gap(a, b) <= envelope =>
        {
            true
        }
        (Value::Lengths(a), Value::Lengths(b), _) | (Value::Numbers(a), Value::Numbers(b), _) => {
            a.iter().map(|x| x.to_bits()).eq(b.iter().map(|x| x.to_bits()))
        }
        _ => old == new,
    }
}

/// Euclidean.
fn gap(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(entry) = self.new.as_ref().or(self.old.as_ref()) else { return Ok(()) };
        let [old, new] =
            [&self.old, &self.new].map(|entry| entry.as_ref().map(|entry| &entry.value));
        let text = |value: Option<&Value>| value.map_or("absent".into(), Value::to_string);
        let Entry { section, subject, quantity, .. } = entry;
        write!(f, "{section} {subject}: {quantity} was {}, now {}", text(old), text(new))?;
        match (old, new) {
            (Some(Value::Lengths(a)), Some(Value::Lengths(b))) if gap(a, b) >= LEAST_READABLE => {
                write!(f, " ({} apart)", readable(gap(a, b)))?;
            }
            (Some(Value::Lengths(a)), Some(Value::Lengths(b))) => {
                write!(f, " ({:.1e} m apart)", gap(a, b))?
            }
            (Some(Value::Numbers(a)), Some(Value::Numbers(b))) => {
                write!(f, " ({} apart)", gap(a, b))?
            }
            _ => {}
        }
        write!(f, "; {} more", self.more)?;
        if let Some((old, new)) = &self.releases {
            write!(f, "; another release recorded it: forge {old}, and this is {new}")?;
        }
        Ok(())
    }
}
