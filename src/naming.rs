//! What names say of a node: Godot's suffixes and Unreal's prefixes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Mesh,
    Hull,
    /// Each connected part is meant as a hull, as Unreal's older FBX importer takes it.
    HullPerIsland,
    Sphere,
    Capsule,
}

/// An import hint of Godot's editor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    NoImport,
    ColliderOnly(Form),
    Rigid,
    Collider(Form),
    NavigationMesh,
    Occluder,
    OccluderOnly,
    Vehicle,
}

/// In the order in which `ResourceImporterScene::_pre_fix_node` tries them.
const HINTS: [(&str, Hint); 10] = [
    ("noimp", Hint::NoImport),
    ("colonly", Hint::ColliderOnly(Form::Mesh)),
    ("convcolonly", Hint::ColliderOnly(Form::Hull)),
    ("rigid", Hint::Rigid),
    ("col", Hint::Collider(Form::Mesh)),
    ("convcol", Hint::Collider(Form::Hull)),
    ("navmesh", Hint::NavigationMesh),
    ("occ", Hint::Occluder),
    ("occonly", Hint::OccluderOnly),
    ("vehicle", Hint::Vehicle),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suffix<'a> {
    pub hint: Hint,
    /// What stands before and after it, such as `Wall` and `.001`.
    stem: &'a str,
    tail: &'a str,
    /// It follows an underscore, as in `Stone_Col_01`, and may be no more than part of a name.
    pub is_incidental: bool,
}

impl<'a> Suffix<'a> {
    /// As Godot's `_teststr`: in any case, after `-` or `_` at the end or after `$` anywhere. The number
    /// that marks a duplicate may follow.
    pub fn of_node(name: &'a str) -> Option<Self> {
        // Godot has turned these into underscores by then.
        let is_underscore = |c: char| "_.:@/\"%".contains(c);
        let bare =
            name.trim_end_matches(|c: char| c.is_ascii_digit() || c <= ' ' || is_underscore(c));
        let lower = bare.to_ascii_lowercase();
        HINTS.into_iter().find_map(|(word, hint)| {
            let at_end = || {
                let before = lower.strip_suffix(word)?;
                Some(before.strip_suffix(|c| c == '-' || is_underscore(c))?.len())
            };
            let after_dollar = lower.match_indices('$').map(|(at, _)| at);
            let start = after_dollar
                .into_iter()
                .find(|&at| lower[at + 1..].starts_with(word))
                .or_else(at_end)?;
            Some(Self {
                hint,
                stem: &name[..start],
                tail: &name[start + 1 + word.len()..],
                is_incidental: name[start..].starts_with(is_underscore),
            })
        })
    }

    /// The hint of a mesh node. Without one of its own, that of its mesh counts, if it is for a collider.
    pub fn of_mesh_node(name: &'a str, mesh_name: &'a str) -> Option<Self> {
        Self::of_node(name).or_else(|| Self::of_mesh(mesh_name))
    }

    pub fn of_mesh(name: &'a str) -> Option<Self> {
        // Godot puts the scene's name and an underscore in front, so `Col` alone is a hint too.
        let prefixed = format!("_{name}");
        let Suffix { hint, is_incidental, .. } = Suffix::of_node(&prefixed)?;
        matches!(hint, Hint::Collider(_)).then_some(Self {
            hint,
            stem: name,
            tail: "",
            is_incidental,
        })
    }

    /// Whether Godot's editor gives the node a body, beside its mesh.
    pub fn makes_body(&self) -> bool {
        matches!(self.hint, Hint::Rigid | Hint::Collider(_) | Hint::Vehicle)
    }
}

/// The name with an ending that Godot takes no hint from.
pub fn without_hint(name: &str) -> String {
    format!("{}_art", name.replace('$', "_"))
}

/// Of a name such as `Rock_LOD1.002`: what its levels have in common, in lower case, and its level.
pub fn level_of_detail(name: &str) -> Option<(String, u32)> {
    let name = without_number(name, '.').unwrap_or(name).to_lowercase();
    let (before, numbered) = name.rsplit_once("lod")?;
    let numbered = numbered.strip_prefix('_').unwrap_or(numbered);
    let after = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let level = numbered[..numbered.len() - after.len()].parse().ok()?;
    let is_word = !before.ends_with(char::is_alphanumeric);
    is_word.then(|| (format!("{before}{after}"), level))
}

/// Ends the name of a mesh that is to be another's Complex Collision Mesh in Unreal.
pub const COMPLEX_COLLISION: &str = "_ComplexCollision";

/// Starts the name of an empty node that says how its parent moves in Unity: `UBODY_kinematic`, or `UBODY_dynamic_` and its mass, as in `2500000mg`.
pub const UNITY_BODY: &str = "UBODY_";

/// A mesh that is a collider and nothing else.
#[derive(Debug, PartialEq)]
pub struct NamedCollider {
    pub form: Form,
    /// The names that the art it stands for may have, likeliest first.
    pub art_names: Vec<String>,
}

impl NamedCollider {
    pub fn parse(name: &str) -> Option<Self> {
        Self::unreal(name).or_else(|| Self::complex(name)).or_else(|| Self::godot(name))
    }

    pub fn complex(name: &str) -> Option<Self> {
        let stem = name.strip_suffix(COMPLEX_COLLISION)?;
        let stems = without_number(stem, '_').into_iter().chain([stem]);
        Some(Self { form: Form::Mesh, art_names: stems.map(String::from).collect() })
    }

    pub fn unreal(name: &str) -> Option<Self> {
        let (prefix, rest) = name.split_at_checked(4)?;
        let form = match prefix.to_ascii_uppercase().as_str() {
            "UCX_" => Form::HullPerIsland,
            "UBX_" => Form::Hull,
            "UCP_" => Form::Capsule,
            "USP_" => Form::Sphere,
            _ => return None,
        };
        let original = without_number(rest, '.');
        let duplicate = &rest[original.map_or(rest.len(), str::len)..];
        let mut stems: Vec<&str> =
            std::iter::successors(original.or(Some(rest)), |stem| without_number(stem, '_'))
                .collect();
        // `UCX_Wall_01` is the first hull of `Wall` before it is the only hull of `Wall_01`.
        if stems.len() > 1 {
            stems.swap(0, 1);
        }
        let duplicates = stems.iter().map(|stem| format!("{stem}{duplicate}"));
        let originals = stems.iter().filter(|_| !duplicate.is_empty()).map(|&stem| stem.to_owned());
        let numbered_duplicates =
            stems.iter().filter_map(|stem| without_number(stem, '.')).map(String::from);
        // Unreal drops any last part, as in `UCX_Rock_top`.
        let without_last = rest.rsplit_once('_').map(|(stem, _)| stem.to_owned());
        let art_names = duplicates.chain(originals).chain(numbered_duplicates).chain(without_last);
        Some(Self { form, art_names: art_names.collect() })
    }

    fn godot(name: &str) -> Option<Self> {
        let Suffix { hint: Hint::ColliderOnly(form), stem, tail, .. } = Suffix::of_node(name)?
        else {
            return None;
        };
        Some(Self { form, art_names: vec![format!("{stem}{tail}"), stem.into()] })
    }
}

/// What stands before a `separator` and the digits that end the name.
fn without_number(name: &str, separator: char) -> Option<&str> {
    let (stem, number) = name.rsplit_once(separator)?;
    number.bytes().all(|byte| byte.is_ascii_digit()).then_some(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_the_form_and_the_art() {
        for (name, form, art) in [
            ("Wall-ColOnly.001", Form::Mesh, "Wall.001"),
            ("Wall$convcolonly", Form::Hull, "Wall"),
            ("UCX_Wall_02_01", Form::HullPerIsland, "Wall_02"),
            ("UCX_Door_01.002", Form::HullPerIsland, "Door.002"),
            ("UBX_Door.002_01", Form::Hull, "Door.002"),
        ] {
            let named = NamedCollider::parse(name).unwrap();
            assert_eq!((named.form, named.art_names[0].as_str()), (form, art));
        }
        assert_eq!(NamedCollider::parse("椅子の脚"), None);
    }

    #[test]
    fn suffixes_count_where_godot_counts_them() {
        let read = |name| Suffix::of_node(name).map(|suffix| (suffix.hint, suffix.is_incidental));
        assert_eq!(read("Stone_Col_01"), Some((Hint::Collider(Form::Mesh), true)));
        assert_eq!(read("Crate-rigid.003"), Some((Hint::Rigid, false)));
        assert_eq!(read("Floor$navmesh upper"), Some((Hint::NavigationMesh, false)));
        assert_eq!([read("support-color"), read("protocol")], [None, None]);
        assert_eq!(Suffix::of_node(&without_hint("a$col-rigid")), None);
        assert!(Suffix::of_mesh("Col.001").is_some() && Suffix::of_mesh("Rock-colonly").is_none());
    }
}
