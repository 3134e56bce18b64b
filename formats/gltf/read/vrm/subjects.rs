//! Gives each chain a name that a person can find.
//!
//! VRoid calls every lock `Hair`, all the chains of a 0.x bone group have one name, and many have none.

use std::collections::BTreeMap;

use forge_asset::avatar::{Chain, VrmVersion};
use forge_asset::{Node, lineage};

/// In bytes. A longer name of a joint has a hash in it, and tells nobody anything.
const LONGEST_NAME: usize = 32;
/// Of such a name, this many of its last characters are shown, to search for.
const SHOWN_END: usize = 8;
/// In metres: a chain whose tip is nearer than this to the middle of its bone is on neither side of it.
const MIDDLE: f64 = 0.02;

pub fn give(
    chains: &mut [Chain],
    nodes: &[Node],
    humanoid: &BTreeMap<String, usize>,
    version: VrmVersion,
) {
    let root = |chain: &Chain| chain.joints[0].node;
    let short_name = |chain: &Chain| {
        let name = &nodes[root(chain)].name;
        (1..=LONGEST_NAME).contains(&name.len()).then(|| name.clone())
    };
    let index = |chain: &Chain| root(chain).to_string();

    let by_name_or_index = |chain: &Chain| short_name(chain).unwrap_or_else(|| index(chain));
    let older = told_apart(chains, &|chain| chain.name.clone(), [&by_name_or_index, &index]);

    let place = |chain: &Chain| place(chain, nodes, humanoid, version);
    let is_word = |name: &String| name.parse::<f64>().is_err();
    let title = |chain: &Chain| {
        let own = Some(chain.name.clone()).filter(is_word);
        own.or_else(|| short_name(chain).filter(is_word)).unwrap_or("chain".into())
    };
    let by_name_or_place = |chain: &Chain| {
        short_name(chain).filter(is_word).unwrap_or_else(|| {
            let name = &nodes[root(chain)].name;
            let end = name.char_indices().rev().nth(SHOWN_END - 1).filter(|_| is_word(name));
            end.map_or(place(chain), |(at, _)| format!("{}, …{}", place(chain), &name[at..]))
        })
    };
    let by_node = |chain: &Chain| format!("{}, node {}", place(chain), index(chain));
    let subjects = told_apart(chains, &title, [&by_name_or_place, &by_node]);

    for ((chain, subject), older) in chains.iter_mut().zip(subjects).zip(older) {
        chain.subject =
            if subject == "chain" { format!("chain ({})", by_node(chain)) } else { subject };
        chain.older_subject = older;
    }
}

type Naming<'a> = &'a dyn Fn(&Chain) -> String;

/// Each chain's title, with the first of the `details` that no other chain of that title has. Chains that forge
/// added do not count, so that a cook renames none.
fn told_apart(chains: &[Chain], title: Naming, details: [Naming; 2]) -> Vec<String> {
    let mut subjects = Vec::from_iter(chains.iter().map(title));
    for detail in details {
        let mut counts = BTreeMap::<String, usize>::new();
        for (subject, _) in subjects.iter().zip(chains).filter(|(_, chain)| !chain.is_twin) {
            *counts.entry(subject.clone()).or_default() += 1;
        }
        for (subject, chain) in subjects.iter_mut().zip(chains) {
            if counts.get(subject).is_some_and(|&count| count > 1 || chain.is_twin) {
                *subject = format!("{} ({})", title(chain), detail(chain));
            }
        }
    }
    subjects
}

/// Such as `back left of the head`, as the avatar sees it.
fn place(
    chain: &Chain,
    nodes: &[Node],
    humanoid: &BTreeMap<String, usize>,
    version: VrmVersion,
) -> String {
    let root = chain.joints[0].node;
    let above =
        lineage(nodes, root).find_map(|node| humanoid.iter().find(|(_, bone)| **bone == node));
    let (bone, origin) = above.map_or(("root", glam::DVec3::ZERO), |(name, &node)| {
        (name.as_str(), nodes[node].world.translation)
    });
    let facing = if version == VrmVersion::Zero { -1.0 } else { 1.0 };
    let last = &chain.joints[chain.joints.len() - 1];
    let offset = (nodes[last.node].world.transform_point3(last.tail) - origin) * facing;
    let side = |along: f64, [ahead, behind]: [&'static str; 2]| {
        (along.abs() > MIDDLE).then_some(if along > 0.0 { ahead } else { behind })
    };
    let sides = [side(offset.z, ["front", "back"]), side(offset.x, ["left", "right"])];
    match Vec::from_iter(sides.into_iter().flatten()).join(" ") {
        sides if sides.is_empty() => format!("on the {bone}"),
        sides => format!("{sides} of the {bone}"),
    }
}
