//! `VRMC_node_constraint`, in dependency order.

use std::collections::BTreeMap;

use forge_asset::avatar::{Constraint, ConstraintKind};
use forge_asset::lineage;
use glam::DVec3;

use super::VrmReader;

pub fn read(reader: &mut VrmReader) -> Vec<Constraint> {
    let all = (0..reader.nodes.len()).filter_map(|node| Some((node, constraint(reader, node)?)));
    let mut waiting: BTreeMap<usize, Constraint> = all.collect();
    let (mut ordered, mut path) = (Vec::new(), Vec::new());
    while let Some(node) = path.last().or(waiting.keys().next()).copied() {
        if path.is_empty() {
            path.push(node);
        }
        match inputs(reader, &waiting[&node]).into_iter().find(|input| waiting.contains_key(input))
        {
            None => ordered.extend(path.pop().and_then(|node| waiting.remove(&node))),
            Some(input) => match path.iter().position(|&earlier| earlier == input) {
                None => path.push(input),
                Some(start) => {
                    let cycle = path.split_off(start);
                    cycle.iter().for_each(|node| _ = waiting.remove(node));
                    let name =
                        |node: &usize| format!("`{}` (/nodes/{node})", reader.nodes[*node].name);
                    let names: Vec<String> = cycle.iter().chain([&input]).map(name).collect();
                    reader.warnings.push(format!(
                        "a cycle of constraints is skipped: {}",
                        names.join(" follows ")
                    ));
                }
            },
        }
    }
    ordered
}

/// The nodes whose rotations the constraint reads.
fn inputs(reader: &VrmReader, constraint: &Constraint) -> Vec<usize> {
    let above = |node: usize| lineage(reader.nodes, node).skip(1);
    match constraint.kind {
        ConstraintKind::Aim(_) => above(constraint.node).chain(above(constraint.source)).collect(),
        _ => vec![constraint.source],
    }
}

fn constraint(reader: &mut VrmReader, node: usize) -> Option<Constraint> {
    let written =
        &reader.document.json["nodes"][node]["extensions"]["VRMC_node_constraint"]["constraint"];
    let name = ["roll", "aim", "rotation"].into_iter().find(|name| written[name].is_object())?;
    let pointer = format!("/nodes/{node}/extensions/VRMC_node_constraint/constraint/{name}");
    let axis = written[name][format!("{name}Axis")].as_str().and_then(|text| {
        let (sign, letter) =
            text.strip_prefix("Negative").map_or((1.0, text), |letter| (-1.0, letter));
        let index = ["X", "Y", "Z"]
            .iter()
            .position(|known| *known == letter.trim_start_matches("Positive"))?;
        Some(DVec3::AXES[index] * sign)
    });
    let kind = match (name, axis) {
        ("rotation", _) => ConstraintKind::Rotation,
        ("roll", Some(axis)) => ConstraintKind::Roll(axis),
        (_, Some(axis)) => ConstraintKind::Aim(axis),
        (_, None) => return reader.skip(&pointer, "it names no axis"),
    };
    let weight = written[name]["weight"].as_f64().unwrap_or(1.0).clamp(0.0, 1.0);
    Some(Constraint { node, source: reader.node(&format!("{pointer}/source"))?, kind, weight })
}
