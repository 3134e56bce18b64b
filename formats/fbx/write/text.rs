//! Edits an FBX that is text. Every line that is not an added or a removed record stays as it is.

use fbxcel::low::v7400::AttributeValue as Value;
use forge_asset::{Result, require};

use super::STAMP;
use super::record::{CLASS_SEPARATOR, Edit, Record};

pub fn edited(source: &str, edit: &Edit) -> Result<Vec<u8>> {
    let stamp = format!("; {STAMP}");
    let mut output = String::with_capacity(source.len());
    let (mut section, mut depth, mut is_removed, mut sections_done) = ("", 0, false, 0);
    for line in source.split_inclusive('\n').filter(|line| line.trim() != stamp) {
        let code = without_texts_and_comment(line);
        if depth == 0 && code.contains('{') {
            section = line.split(':').next().unwrap_or_default().trim();
        }
        let added = match section {
            "Objects" => Some(&edit.objects),
            "Connections" => Some(&edit.connections),
            _ => None,
        };
        if depth <= 1 {
            let mut ids = code.split([':', ',', '{']).filter_map(|it| it.trim().parse().ok());
            is_removed = added.is_some() && ids.any(|id| edit.removed.contains(&id));
        }
        let was_inside = depth > 0;
        depth += code.matches('{').count() as i64 - code.matches('}').count() as i64;
        if let Some(added) = added.filter(|_| was_inside && depth == 0) {
            added.iter().for_each(|record| write(record, 1, &mut output));
            sections_done += 1;
        }
        if !is_removed {
            output += line;
        }
    }
    require!(
        sections_done == 2,
        "its objects and connections are not laid out as the FBX SDK has them; export it as binary"
    );
    let line_end = if output.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{output}{line_end}{stamp}\n").into_bytes())
}

fn without_texts_and_comment(line: &str) -> String {
    let code = String::from_iter(line.split('"').step_by(2));
    code.split(';').next().unwrap_or_default().into()
}

fn write(record: &Record, depth: usize, output: &mut String) {
    let indent = "\t".repeat(depth);
    let values = Vec::from_iter(record.values.iter().map(|it| written(it, &indent))).join(", ");
    *output += &format!("{indent}{}: {values}", record.name);
    if !record.children.is_empty() {
        *output += " {\n";
        record.children.iter().for_each(|child| write(child, depth + 1, output));
        *output += &format!("{indent}}}");
    }
    output.push('\n');
}

fn written(value: &Value, indent: &str) -> String {
    let array = |numbers: Vec<String>| {
        format!("*{} {{\n{indent}\ta: {}\n{indent}}}", numbers.len(), numbers.join(","))
    };
    match value {
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::F64(number) => number.to_string(),
        Value::ArrI32(numbers) => array(numbers.iter().map(i32::to_string).collect()),
        Value::ArrF64(numbers) => array(numbers.iter().map(f64::to_string).collect()),
        Value::String(text) => {
            let text = text.replace('"', "&quot;").replace('\n', "&lf;").replace('\r', "&cr;");
            match text.split_once(CLASS_SEPARATOR) {
                Some((name, class)) => format!("\"{class}::{name}\""),
                None => format!("\"{text}\""),
            }
        }
        _ => unreachable!("a collider's records hold no other kind of value"),
    }
}
