//! The properties that an artist has added to a node.

use serde_json::Value;
use ufbx::{PropFlags, PropType};

/// 3ds Max keeps all of them in this one text, a line for each.
const MAX_BUFFER: &str = "UDP3DSMAX";
/// How it writes the end of a line there.
const MAX_LINE_END: &str = "&cr;&lf;";

pub fn of(node: &ufbx::Node) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for property in
        node.element.props.props.iter().filter(|it| it.flags.has_any(PropFlags::USER_DEFINED))
    {
        let value = match property.type_ {
            PropType::String if &*property.name == MAX_BUFFER => {
                found.extend(assignments(&property.value_str));
                continue;
            }
            PropType::String => property.value_str.to_string().into(),
            PropType::Boolean => (property.value_int != 0).into(),
            PropType::Integer => property.value_int.into(),
            PropType::Number => property.value_vec4.x.into(),
            _ => continue,
        };
        found.push((property.name.to_string(), value));
    }
    found
}

fn assignments(text: &str) -> impl Iterator<Item = (String, Value)> {
    let pairs =
        text.split(MAX_LINE_END).flat_map(str::lines).filter_map(|line| line.split_once('='));
    pairs.map(|(key, value)| (key.trim().into(), value.trim().into()))
}
