//! Values as flags and forge.toml write them.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use forge_asset::skeleton::BONES;
use forge_asset::{Length, Walker};
use serde::{Deserialize, Deserializer};

/// A value of forge.toml is read as a flag's text is, whether or not it is in quotes.
fn parse_value<T: FromStr>(value: &toml::Value) -> Result<T, T::Err> {
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
}

/// A positive length that belongs to no mesh, and so is no percentage.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Length")]
pub struct Metres(pub f64);

impl FromStr for Metres {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<Length>()?.try_into()
    }
}

impl TryFrom<Length> for Metres {
    type Error = String;

    fn try_from(length: Length) -> Result<Self, String> {
        length.absolute().map(Self)
    }
}

/// A tolerance as it was typed.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct TypedLength {
    pub length: Length,
    /// It had no unit, and so may not be meant in metres.
    pub is_bare: bool,
}

impl FromStr for TypedLength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { length: text.parse()?, is_bare: text.trim().parse::<f64>().is_ok() })
    }
}

impl TryFrom<toml::Value> for TypedLength {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        parse_value(&value)
    }
}

impl From<Length> for TypedLength {
    fn from(length: Length) -> Self {
        Self { length, is_bare: false }
    }
}

/// Receipts hold a hash of this text, and `0.005` is the same setting as `5mm`.
impl fmt::Debug for TypedLength {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.length.fmt(out)
    }
}

/// A standing capsule, written `0.3x1.7`. Both lengths are in metres.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Capsule {
    pub radius: f64,
    /// From sole to crown.
    pub height: f64,
}

impl FromStr for Capsule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (radius, height) = text.split_once(['x', 'X', '×']).ok_or(format!(
            "`{text}` is not a walker; write its radius and its whole height, such as 0.3x1.7"
        ))?;
        let [Metres(radius), Metres(height)] = [radius.parse()?, height.parse()?];
        if height < 2.0 * radius {
            return Err(format!(
                "`{text}` is less tall than wide; write the radius first, and then the whole height"
            ));
        }
        let is_sound = Walker::new(radius, height, None, None).is_sound();
        is_sound
            .then_some(Self { radius, height })
            .ok_or(format!("`{text}` is no size for a walker"))
    }
}

impl TryFrom<String> for Capsule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Declares a number that is parsed from its text.
macro_rules! number {
    ($(#[$doc:meta])* $name:ident, $parse:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Deserialize)]
        #[serde(try_from = "toml::Value")]
        pub struct $name(pub f64);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $parse(text).map(Self)
            }
        }

        impl TryFrom<toml::Value> for $name {
            type Error = String;

            fn try_from(value: toml::Value) -> Result<Self, String> {
                parse_value(&value)
            }
        }
    };
}

number!(
    /// In metres: how long one unit of a file is. It is written as a length, or as the name of a unit.
    FileUnit,
    |text: &str| {
        let is_name = text.trim().chars().all(char::is_alphabetic);
        let length = if is_name { format!("1{}", text.trim()) } else { text.into() };
        length.parse().map(|Metres(metres)| metres)
    }
);
number!(
    /// In m/s.
    Speed,
    |text| within(text, &["m/s"], 1e-6..=1e4, "a speed; write metres a second, such as 2.5")
);
number!(
    /// A slope.
    Degrees,
    |text| within(text, &["°", "deg"], 1.0..=89.0, "a slope; write degrees from 1 to 89")
);
number!(
    /// In metres. It is zero for a character that cannot step.
    StepHeight,
    |text: &str| within(text, &["mm", "cm", "m"], 0.0..=0.0, "").or_else(|_| Ok::<_, String>(text.parse::<Metres>()?.0))
);
number!(Friction, |text| within(text, &[], 0.0..=1e3, "a friction; write 0 or more, such as 0.6"));
number!(Restitution, |text| within(text, &[], 0.0..=1.0, "a restitution; write 0 to 1"));
number!(
    /// A mass or a density.
    Positive,
    |text| within(text, &["kg/m3", "kg/m³", "kg"], 1e-12..=1e15, "a positive number of kg, or of kg/m³")
);

/// A number that may have one of `units` after it. An error says that the text is not `what`.
fn within(
    text: &str,
    units: &[&str],
    range: RangeInclusive<f64>,
    what: &str,
) -> Result<f64, String> {
    let bare = units.iter().find_map(|unit| text.trim().strip_suffix(unit)).unwrap_or(text);
    let number = bare.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or(format!("`{text}` is not {what}"))
}

/// One collision layer or a list of them, by names or, as in Godot and Unity, by numbers.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Layers(pub Vec<String>);

impl TryFrom<toml::Value> for Layers {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let name = |layer: &toml::Value| match layer {
            toml::Value::String(name) if !name.is_empty() => Ok(name.clone()),
            toml::Value::Integer(number) => Ok(number.to_string()),
            _ => {
                Err(format!("`{layer}` is not a layer; write a name in quotes, or a whole number"))
            }
        };
        let layers = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let names: BTreeSet<String> = layers.iter().map(name).collect::<Result<_, _>>()?;
        Ok(Self(names.into_iter().collect()))
    }
}

/// A whole number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const LEAST: usize, const MOST: usize>(pub usize);

/// A tetrahedron is the least hull, and PhysX takes the most vertices.
pub type HullVertices = Count<4, 255>;
/// From a tetrahedron to more than any file may hold.
pub type Triangles = Count<4, 1_000_000_000>;

impl<const LEAST: usize, const MOST: usize> FromStr for Count<LEAST, MOST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.trim().parse().ok().filter(|count| (LEAST..=MOST).contains(count));
        count.map(Self).ok_or(format!("`{text}` is not a whole number from {LEAST} to {MOST}"))
    }
}

impl<const LEAST: usize, const MOST: usize> TryFrom<i64> for Count<LEAST, MOST> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        number.to_string().parse()
    }
}

/// One string, or a list of them.
#[derive(Clone, Debug, Default)]
pub struct Names(pub Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a string in quotes, or a list of them")]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        Ok(Self(match Written::deserialize(deserializer)? {
            Written::One(name) => vec![name],
            Written::Many(names) => names,
        }))
    }
}

/// VRM's name of a bone that a clip may move.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Bone(pub String);

impl<'de> Deserialize<'de> for Bone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        match BONES.contains(&name.as_str()) {
            true => Ok(Self(name)),
            false => Err(serde::de::Error::unknown_field(&name, &BONES)),
        }
    }
}
