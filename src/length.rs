//! Lengths as users write them: `5mm`, `0.2`, `0.5%`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A track's default tolerance, in radii of the ball. By judgement: it trades bumps against triangles.
const TRACK_SHARE: f64 = 0.02;
const METRES_IN_AN_INCH: f64 = 0.0254;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Metres(f64),
    /// Of a mesh's diagonal.
    Percent(f64),
}

impl Length {
    /// Metres, for a length that belongs to no mesh.
    pub fn absolute(self) -> Result<f64, String> {
        match self {
            Self::Metres(metres) => Ok(metres),
            Self::Percent(_) => {
                Err(format!("`{self}` has no mesh to be a share of; write it like 5mm"))
            }
        }
    }

    pub fn metres(self, diagonal: f64) -> f64 {
        match self {
            Self::Metres(metres) => metres,
            Self::Percent(percent) => percent / 100.0 * diagonal,
        }
    }
}

/// A tolerance that was asked for, or the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance(pub Option<Length>);

impl Tolerance {
    /// With the default of a track in place of the usual one, where there is a `ball`.
    pub fn for_track(self, ball: Option<f64>) -> Self {
        Self(self.0.or(ball.map(|radius| Length::Metres(TRACK_SHARE * radius))))
    }

    pub fn metres(self, diagonal: f64) -> f64 {
        let default = || Length::Percent(0.25).metres(diagonal).min(0.01);
        self.0.map_or_else(default, |length| length.metres(diagonal))
    }
}

impl FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let written = text.trim().to_lowercase();
        let number = written.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        let unit = &written[number.len()..];
        let advice = "write a positive length such as 5mm, 2cm, 0.2m or 0.5%";
        let value = match number.trim().parse::<f64>() {
            Ok(value) if (1e-12..1e12).contains(&value) => value,
            Err(_) if number.contains(',') => {
                return Err(format!("`{text}` has a comma; {advice}"));
            }
            _ => return Err(format!("`{text}` is not a length; {advice}")),
        };
        match unit {
            "" | "m" => Ok(Self::Metres(value)),
            "cm" => Ok(Self::Metres(value / 100.0)),
            "mm" => Ok(Self::Metres(value / 1000.0)),
            "in" | "inch" | "inches" => Ok(Self::Metres(value * METRES_IN_AN_INCH)),
            "ft" | "foot" | "feet" => Ok(Self::Metres(value * 12.0 * METRES_IN_AN_INCH)),
            "%" => Ok(Self::Percent(value)),
            _ => Err(format!("`{text}` has the unknown unit `{unit}`; {advice}")),
        }
    }
}

/// Reads back to the same bits.
impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Metres(metres) => write!(f, "{metres}m"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for Length {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a length such as \"5mm\" or \"0.5%\"")]
        enum Written {
            Metres(f64),
            Text(String),
        }
        let text = match Written::deserialize(deserializer)? {
            Written::Metres(metres) => metres.to_string(),
            Written::Text(text) => text,
        };
        text.parse().map_err(de::Error::custom)
    }
}

/// A length for people: three figures, in millimetres or metres.
pub fn readable(metres: f64) -> String {
    let (value, unit) = if metres.abs() < 1.0 { (metres * 1000.0, "mm") } else { (metres, "m") };
    three_figures(value, unit)
}

/// An area for people: three figures, in square centimetres.
pub fn readable_area(square_metres: f64) -> String {
    three_figures(square_metres * 1e4, "cm²")
}

/// A mass for people: three figures, in grams, kilograms or tonnes.
pub fn readable_mass(kilograms: f64) -> String {
    match kilograms {
        ..0.1 => three_figures(kilograms * 1000.0, "g"),
        10_000.0.. => three_figures(kilograms / 1000.0, "tonnes"),
        _ => three_figures(kilograms, "kg"),
    }
}

fn three_figures(value: f64, unit: &str) -> String {
    if value.abs() < 5e-7 {
        return format!("0 {unit}");
    }
    let decimals = (2.0 - libm::log10(value.abs()).floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_noise_has_no_sign() {
        assert_eq!([readable(-1e-16), readable(-0.002)], ["0 mm", "-2.00 mm"]);
    }

    #[test]
    fn lengths_read_as_people_type_them() {
        for text in ["5mm", " 5 MM ", "0.5cm", "0.005m", ".005", "5e-3", "5\u{a0}mm"] {
            assert_eq!(text.parse(), Ok(Length::Metres(0.005)), "{text}");
        }
        assert_eq!("2 inches".parse(), Ok(Length::Metres(0.0508)));
        assert_eq!("0.5 %".parse(), Ok(Length::Percent(0.5)));
        for text in ["", "0", "-1mm", "5yd", "nan", "inf", "0,5mm"] {
            assert!(text.parse::<Length>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_default_tolerance_is_capped_at_a_centimetre() {
        assert_eq!([2.0, 100.0].map(|size| Tolerance(None).metres(size)), [0.005, 0.01]);
    }
}
