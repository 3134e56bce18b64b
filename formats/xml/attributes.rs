//! The attributes of an XML element, and the numbers in them.

use forge_asset::{OrInvalid, Result, decline, limits, require};
use glam::{DQuat, DVec3};

/// In the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(Vec<(String, String)>);

impl Attributes {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.get(name).or_invalid(|| format!("`{name}` is missing"))
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.set(name, value);
        self
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
    }

    /// Refuses the first that is not among `known`, which has spaces between its names.
    pub fn require_known(&self, tag: &str, known: &str) -> Result<()> {
        let is_known = |name: &str| name.contains(':') || known.split(' ').any(|it| it == name);
        if let Some((name, _)) = self.iter().find(|(name, _)| !is_known(name)) {
            decline!("forge does not read `{name}` on <{tag}>; check its spelling, or remove it");
        }
        Ok(())
    }

    /// Empty if there is no such attribute.
    pub fn list(&self, name: &str) -> Result<Vec<f64>> {
        let number = |word: &str| {
            let value = word.parse().ok().filter(|it: &f64| it.abs() <= limits::COORDINATE);
            value.or_invalid(|| {
                format!(
                    "`{name}` holds `{word}`, which is not a number within the limit of {:e}",
                    limits::COORDINATE
                )
            })
        };
        self.get(name).unwrap_or_default().split_whitespace().map(number).collect()
    }

    pub fn numbers<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        let list = self.list(name)?;
        let count = list.len();
        require!(count == 0 || count == N, "`{name}` holds {count} numbers, and needs {N}");
        Ok(list.try_into().ok())
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        Ok(self.numbers(name)?.map(|[value]| value))
    }

    pub fn vector(&self, name: &str) -> Result<Option<DVec3>> {
        Ok(self.numbers(name)?.map(DVec3::from))
    }

    /// Those that are left out keep their defaults.
    pub fn leading<const N: usize>(&self, name: &str, mut values: [f64; N]) -> Result<[f64; N]> {
        values.iter_mut().zip(self.list(name)?).for_each(|(value, given)| *value = given);
        Ok(values)
    }
}

impl<const N: usize> From<[(&str, String); N]> for Attributes {
    fn from(pairs: [(&str, String); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl<Name: Into<String>, Value: Into<String>> FromIterator<(Name, Value)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

/// They read back to the same bits.
pub fn numbers_text(values: &[f64]) -> String {
    let text = |value: &f64| match value.abs() {
        0.0 => "0".into(),
        ..1e-9 => format!("{value:e}"),
        _ => value.to_string(),
    };
    values.iter().map(text).collect::<Vec<_>>().join(" ")
}

pub fn vector_text(vector: DVec3) -> String {
    numbers_text(&vector.to_array())
}

/// With W first.
pub fn quaternion_text(rotation: DQuat) -> String {
    numbers_text(&[rotation.w, rotation.x, rotation.y, rotation.z])
}

/// With a space for each character that an XML attribute cannot hold.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
